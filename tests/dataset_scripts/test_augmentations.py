import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.augment_mirror import mirror_sentence
from dataset_scripts.augment_paraphrase import Seq2SeqRewriter, paraphrase_rows
from dataset_scripts.augment_points import ObjectBank, add_point_noise, swap_objects
from dataset_scripts.augment_swap import swap_targets_and_anchors
from dataset_scripts.chain import NO_SPAN, Anchor, Chain, Relation
from dataset_scripts.rows import Row
from dataset_scripts.synthetic import example_room, generate_room, generate_sentences
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.nn.point_sampling import sample_object_points
from modeling_cot3dref.scenes.scene import Scene


@pytest.mark.parametrize(
    ("text", "mirrored"),
    [
        ("the chair on the left", "the chair on the right"),
        ("Right pillow, NOT the LEFT one", "Left pillow, NOT the RIGHT one"),
        ("the leftmost of the right-hand desks", "the rightmost of the left-hand desks"),
        ("the lamp right next to the bed, on the right", "the lamp right next to the bed, on the left"),
        ("the bin on the right next to the sink", "the bin on the left next to the sink"),
        ("the shelf right of the door", "the shelf left of the door"),
        ("second one clockwise, first counter-clockwise", "second one counterclockwise, first clockwise"),
        ("the bright upright piano right above it", "the bright upright piano right above it"),
        ("the right one is under the window", None),
        ("the picture at the top right above the bed", None),
        ("the door that was left open", None),
        ("the desk at a right angle to the wall", None),
        ("the table on the east side", None),
        ("the stool at three o'clock", None),
        ("the cup on the rigth", None),
    ],
)
def test_mirroring_swaps_sides_only(text, mirrored):
    result = mirror_sentence(text)
    assert (result and result.text) == mirrored


@given(st.lists(st.sampled_from(["on the left", "rightmost", "Left", "right-hand", "chair", "right by", ","])))
def test_mirrored_spans_keep_their_words(parts):
    text = " ".join(["desk", *parts, "chair"])
    result = mirror_sentence(text)
    if result:
        for match in re.finditer("chair|desk", text):
            assert result.text[slice(*result.map_span(match.span()))] == match[0]
        assert result.map_span(NO_SPAN) == NO_SPAN


def test_a_mirrored_chain_has_moved_spans_and_swapped_relations():
    row = make_row("the lamp left of the desk", 0, "lamp", 1, "desk", "left_of")
    result = mirror_sentence(row.utterance)
    chain = result.map_chain(row.chain)
    assert (chain.target_span, chain.anchors[0].span, chain.relations[0].name) == ((4, 8), (22, 26), "right_of")


def test_generated_sentences_come_back_from_two_mirrorings():
    texts = [sentence.text for sentence in generate_sentences(generate_room(2), 300)]
    once = {text: result.text for text in texts if (result := mirror_sentence(text))}
    assert len(once) > 290 and sum(text != other for text, other in once.items()) > 30
    assert all(back.text == text for text, other in once.items() if (back := mirror_sentence(other)))


def test_object_swap_takes_a_shape_of_the_same_class_and_keeps_the_colour():
    donor, scene = generate_room(1, "kitchen", 64), example_room(64)
    bank = ObjectBank([donor], 64, per_class=2)
    points = sample_object_points(scene, 64)
    before = points.copy()
    swapped = swap_objects(points, scene.labels, bank, np.random.default_rng(0))
    np.testing.assert_array_equal(points, before)
    donors = np.sort(sample_object_points(donor, 64)[..., :3], axis=1)
    assert len(bank.clouds_of("Chair")) == 2
    for label, old, new in zip(scene.labels, points, swapped, strict=True):
        same_shape = np.abs(donors - np.sort(new[:, :3], axis=0)).max((1, 2)) < 1e-4
        assert {donor.labels[n] for n in np.flatnonzero(same_shape)} == {label} & set(donor.labels)
        assert label in donor.labels or np.array_equal(old, new)
        np.testing.assert_allclose(new[:, 3:].mean(0), old[:, 3:].mean(0), atol=1)


def test_point_noise_is_small_and_leaves_empty_objects_empty():
    points = sample_object_points(example_room(64), 64)
    points[3] = 0
    jittered = add_point_noise(points, np.random.default_rng(0), probability=0)
    assert np.std(jittered[..., :3] - points[..., :3]) == pytest.approx(0.01, rel=0.1)
    np.testing.assert_array_equal(jittered[..., 3:], points[..., 3:])
    noisy = add_point_noise(points, np.random.default_rng(0), probability=1)
    assert noisy.dtype == points.dtype and not noisy[3].any()
    assert np.abs(noisy[..., :3] - points[..., :3] * [-1, -1, 1]).max() < 0.2
    assert 10 < np.abs(noisy[..., 3:] - points[..., 3:]).max() <= 25.5


def make_row(text, target_id, target, anchor_id, anchor, relation, candidates=None):
    spans = [re.search(name, text).span() for name in (target, anchor)]
    step = Anchor(anchor, spans[1], anchor_id, candidates or (anchor_id,), "geometry")
    chain = Chain(target, spans[0], (step,), (Relation(1, relation, (0,)),))
    return Row("7", "custom", "room", text, (target_id,), target, chain, "pseudo", is_easy=True)


def desks(last):
    boxes = [[0, 0, 0.95, 0.2, 0.2, 0.4], [0, 0, 0.375, 1, 1, 0.75], [4, 0, 0.375, 1, 1, 0.75]]
    return Scene((0, 1, 2, 3), ("lamp", "desk", "desk", last[0]), np.array([*boxes, last[1]]))


ON_FLOOR, ON_OTHER_DESK = [8, 0, 0.2, 0.2, 0.2, 0.4], [4, 0, 0.95, 0.2, 0.2, 0.4]
LAMP_ROW = make_row("the lamp on the desk", 0, "lamp", 1, "desk", "on")


def test_swap_makes_the_anchor_the_target():
    (row,) = swap_targets_and_anchors([LAMP_ROW], desks(("lamp", ON_FLOOR)))
    assert (row.target_id, row.target_label, row.augmentation, row.is_easy) == (1, "desk", "swap", None)
    assert [anchor.object_id for anchor in row.chain.anchors] == [0]
    assert row.chain.relations == (Relation(1, "supporting", (0,)),)
    assert row.utterance[slice(*row.chain.target_span)].lower().startswith("desk")


def test_swap_is_left_out_where_it_would_be_ambiguous():
    assert swap_targets_and_anchors([LAMP_ROW], desks(("lamp", ON_OTHER_DESK))) == []
    unsure = make_row("the lamp on the desk", 0, "lamp", 1, "desk", "on", candidates=(1, 2))
    assert swap_targets_and_anchors([unsure], desks(("lamp", ON_FLOOR))) == []


def alike(texts):
    return np.ones((len(texts), 1))


@pytest.mark.parametrize(
    ("rewording", "kept"),
    [
        ("Find the small lamp that is on top of the left desk.", True),
        ("The small lamp on the left desk!", False),
        ("the small lamp on the right desk", False),
        ("the small lamp under the left desk", False),
        ("the small lamp that is not on the left desk", False),
        ("the left lamp on the small desk", False),
        ("the small desk on the left lamp", False),
        ("the small lamp on the left desk by the door", False),
        ("the small lamp", False),
        ("", False),
    ],
)
def test_a_paraphrase_must_be_new_and_say_the_same(rewording, kept):
    row = make_row("the small lamp on the left desk", 0, "lamp", 1, "desk", "on")
    added = paraphrase_rows([row], desks(("door", ON_FLOOR)), lambda texts: [[rewording]], alike)
    assert len(added) == kept
    for new in added:
        assert (new.utterance, new.target_id, new.augmentation) == (rewording, 0, "paraphrase") and new.id != row.id
        assert (new.chain.target_span, new.chain.anchors[0].span) == ((15, 19), (47, 51))


def test_a_paraphrase_with_a_distant_embedding_is_dropped():
    arguments = [LAMP_ROW], desks(("door", ON_FLOOR)), lambda texts: [["find the lamp on the desk"]]
    assert len(paraphrase_rows(*arguments, alike)) == 1
    assert paraphrase_rows(*arguments, lambda texts: np.eye(2)) == []


def test_the_rewriter_samples_repeatably_from_a_model_folder(tmp_path):
    from transformers import ByT5Tokenizer, T5Config, T5ForConditionalGeneration

    config = T5Config(vocab_size=384, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=1, decoder_start_token_id=0)
    T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    ByT5Tokenizer().save_pretrained(tmp_path)
    rewrite, texts = Seq2SeqRewriter(str(tmp_path), "{}", samples=3), ["the lamp on the desk", "the other lamp"]
    first = rewrite(texts)
    assert [len(group) for group in first] == [3, 3] and first == rewrite(texts)
    assert first != Seq2SeqRewriter(str(tmp_path), "{}", samples=3, seed=1)(texts)


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(InputError, match="sequence-to-sequence"):
        Seq2SeqRewriter(str(tmp_path))(["the lamp"])
