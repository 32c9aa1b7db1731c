"""What a model with `scene_context` is told, whatever its weights."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.synthetic import generate_room, join_rooms
from modeling_cot3dref import Scene
from modeling_cot3dref.grounding.name_matching import quoted_pieces

QUOTED_LABEL, QUOTED_OWN_NAME = 4, 5


@pytest.fixture(scope="module")
def tiny(make_model):
    return make_model(scene_context=True, verification=True, name_adapter_size=8)


def encode(tiny, *scenes, viewpoints=()):
    model, processor = tiny
    with torch.no_grad():
        return model.encode_scene(**processor.prepare_scenes(scenes, viewpoints=viewpoints))


def cubes(*places, labels=None):
    boxes = np.array([[*place, 0.5, 0.5, 0.5] for place in places], float)
    return Scene(tuple(range(len(places))), labels or ("chair",) * len(places), boxes)


@given(st.integers(0, 200), st.integers(1, 3))
def test_a_room_is_described_in_a_home_as_it_is_alone(tiny, seed, storeys):
    rooms = [replace(generate_room(seed + number), yaws=None) for number in range(3)]
    home = join_rooms(rooms, np.random.default_rng(seed), storeys, names=["a", "b", "c"])
    alone, joined, own = encode(tiny, rooms[0]).layout, encode(tiny, home).layout, slice(len(rooms[0]))
    torch.testing.assert_close(joined.measures[:, own], alone.measures, atol=5e-3, rtol=0)
    # The last feature comes from the classifier, which sees the whole home.
    torch.testing.assert_close(joined.pairs[:, own, own, :-1], alone.pairs[..., :-1], atol=2e-2, rtol=0)


def test_directions_from_the_speaker(tiny):
    scene = cubes((10, 22, 0), (13, 20, 0), (10, 19, 0), (8, 20, 0))
    features = encode(tiny, scene, scene, viewpoints=[(10, 20, np.pi / 2), None]).context.features
    ahead_and_right = (features[0, :, 3:5] / 2).round().tolist()
    assert ahead_and_right == [[1, 0], [0, 1], [-1, 0], [0, -1]]
    assert not features[1, :, 3:14].any()


def test_a_scene_without_a_speaker_is_the_same_beside_one_that_has_one(tiny):
    room = generate_room(3)
    mixed = encode(tiny, room, room, viewpoints=[(0, 0, 1), None])
    torch.testing.assert_close(mixed.objects[1:], encode(tiny, room).objects)


def test_a_label_with_a_score_is_a_guess(tiny):
    scene = cubes((0, 0, 0), (1, 0, 0))
    features = encode(tiny, scene, replace(scene, scores=np.array([1, 0.25]))).context.features
    assert features[..., 14:16].tolist() == [[[0, 0], [0, 0]], [[1, 0], [1, 0.75]]]


def test_a_detection_that_scores_nothing_is_not_there_whatever_the_weights(make_model):
    model, processor = make_model(scene_context=True)
    model.chain_head.presence.output.bias.data.fill_(50)
    presence = [
        model(**processor(replace(cubes((0, 0, 0)), scores=np.array([score])), "the chair")).presence.item()
        for score in (0.0, 0.9)
    ]
    assert presence[0] < 0.001 < 0.99 < presence[1]


def test_numbering_changes_no_answer(tiny):
    model, processor = tiny
    room = generate_room(5)
    numbered = replace(room, labels=tuple(f"{label.title()}_{n:02}" for n, label in enumerate(room.labels)))
    plain, other = (model(**processor(scene, "the chair closest to the table")) for scene in (room, numbered))
    torch.testing.assert_close(other.logits, plain.logits)
    torch.testing.assert_close(other.presence, plain.presence)


@pytest.mark.parametrize("text", ["the chair 3", "the Chair_03", "the chair 03"])
def test_an_object_is_quoted_by_its_own_name(tiny, text):
    model, processor = tiny
    scene = cubes((0, 0, 0), (1, 0, 0), (2, 0, 0), labels=("Chair_02", "Chair_03", "table"))
    inputs = processor(scene, text)
    words, _ = model.fuse(encode(tiny, scene), inputs["input_ids"], inputs["attention_mask"])
    assert words.matches[0, :, :, QUOTED_LABEL].amax(-1).tolist() == [1, 1, 0]
    assert words.matches[0, :, :, QUOTED_OWN_NAME].amax(-1).tolist() == [0, 1, 0]


@given(st.lists(st.integers(1, 3), min_size=1, max_size=8), st.lists(st.integers(1, 3), min_size=1, max_size=4))
def test_quoted_pieces_are_those_of_whole_occurrences(text, name):
    starts = [at for at in range(len(text)) if text[at : at + len(name)] == name]
    expected = [any(start <= at < start + len(name) for start in starts) for at in range(len(text))]
    names = torch.tensor([[[101, *name, 102, -1, -1], [-1] * (len(name) + 4)]])
    quoted = quoted_pieces(torch.tensor([text]), names)[0]
    assert quoted[:, 0].tolist() == expected
    assert not quoted[:, 1].any()
