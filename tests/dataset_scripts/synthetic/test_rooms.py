import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.synthetic import ROOM_KINDS, example_room, generate_room, showcase
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.example import EXAMPLE_ANSWERS, example_scene

rooms = st.builds(generate_room, st.integers(0, 10**6), st.sampled_from(ROOM_KINDS))
HOLDERS = {"bed", "couch", "armchair", "bookshelf", "shelf"}
HUNG = {"picture", "window", "mirror", "whiteboard", "towel", "sink"}


def corners(scene):
    return scene.boxes[:, :3] - scene.boxes[:, 3:] / 2, scene.boxes[:, :3] + scene.boxes[:, 3:] / 2


def gap(scene, first, second):
    low, high = corners(scene)
    return np.linalg.norm(np.maximum(0, np.maximum(low[first] - high[second], low[second] - high[first])))


@given(rooms)
def test_furniture_stays_inside_and_apart_and_does_not_float(scene):
    low, high = corners(scene)
    furniture = [n for n, label in enumerate(scene.labels) if label not in ("floor", "wall")]
    assert "door" in scene.labels
    assert (low[furniture, :2] > low[0, :2] - 0.01).all() and (high[furniture, :2] < high[0, :2] + 0.01).all()
    for first, second in itertools.combinations(furniture, 2):
        shared = np.minimum(high[first], high[second]) - np.maximum(low[first], low[second])
        assert shared.min() < 0.01 or scene.labels[first] in HOLDERS
    for n in furniture:
        holders = range(1, 5) if scene.labels[n] in HUNG else [m for m in (0, *furniture) if low[m, 2] < low[n, 2]]
        assert min(gap(scene, n, holder) for holder in holders) < 0.01


@pytest.mark.parametrize("kind", ROOM_KINDS)
def test_points_fill_their_boxes_in_their_colours(kind):
    scene = generate_room(3, kind, points_per_object=256)
    np.testing.assert_array_equal(scene.boxes, generate_room(3, kind).boxes)
    low, high = corners(scene)
    for n in range(len(scene)):
        points = scene.points[scene.point_objects == n]
        assert len(points) == 256
        assert (points[:, :3] > low[n] - 0.002).all() and (points[:, :3] < high[n] + 0.002).all()
        assert (np.ptp(points[:, :3], axis=0) > 0.35 * scene.boxes[n, 3:]).all()
        np.testing.assert_allclose(points[:, 3:].mean(0), scene.colors[n], atol=3)


def test_seeds_give_different_rooms_and_unknown_kinds_are_refused():
    assert len({generate_room(seed, "office").boxes.tobytes() for seed in range(5)}) == 5
    with pytest.raises(InputError, match=r"'garage'.*office"):
        generate_room(0, "garage")


def test_the_shipped_example_is_the_generated_one():
    shipped, generated = example_scene(), example_room()
    assert (shipped.labels, shipped.scan_id) == (generated.labels, generated.scan_id)
    np.testing.assert_allclose(shipped.boxes, generated.boxes)
    np.testing.assert_allclose(shipped.colors, generated.colors)


def test_the_first_example_sentence_needs_its_whole_chain():
    scene = example_scene()
    boxes, shelves, chairs = (
        [n for n in scene.object_ids if scene.labels[n] == x] for x in ("box", "bookshelf", "chair")
    )
    assert next(iter(EXAMPLE_ANSWERS)) == "the chair closest to the bookshelf with the red boxes"
    assert (scene.colors[boxes, 0] > 3 * scene.colors[boxes, 1:].max(1)).all()
    assert [all(gap(scene, box, shelf) < 0.01 for box in boxes) for shelf in shelves] == [True, False]
    assert [min(chairs, key=lambda chair: gap(scene, chair, shelf)) for shelf in shelves] == [11, 15]


def test_showcase_answers_are_of_the_class_named_and_win_their_distances():
    checked = 0
    for scene, answers in showcase():
        for text, answer in answers.items():
            label = scene.labels[answer]
            assert label in text and scene.labels.count(label) > 1
            for words, sign in ((" closest to the ", 1), (" next to the ", 1), (" farthest from the ", -1)):
                anchor = text.removeprefix(f"the {label}{words}")
                if anchor in scene.labels:
                    rivals = [n for n in scene.object_ids if scene.labels[n] == label and n != answer]
                    own, *others = (sign * gap(scene, n, scene.labels.index(anchor)) for n in (answer, *rivals))
                    assert own + 0.3 < min(others), text
                    checked += 1
    assert checked == 9
