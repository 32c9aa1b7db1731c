import itertools
from dataclasses import replace

import numpy as np
import pytest

from dataset_scripts.synthetic import example_home, generate_room, join_rooms, showcase


def extent(scene, positions):
    boxes = scene.aligned_boxes[positions]
    return (boxes[:, :3] - boxes[:, 3:] / 2).min(0), (boxes[:, :3] + boxes[:, 3:] / 2).max(0)


@pytest.mark.parametrize("seed", range(12))
def test_rooms_are_moved_whole_onto_their_storeys_and_never_overlap(seed):
    count, storeys = 2 + seed % 6, 1 + seed % 3
    rooms = [generate_room(seed + n).turned(n) for n in range(count)]
    home = join_rooms(rooms, np.random.default_rng(seed), storeys, [f"room {n}" for n in range(count)])
    members = [np.flatnonzero(np.array(home.rooms) == f"room {n}") for n in range(count)]
    assert np.concatenate(members).tolist() == list(home.object_ids) == list(range(len(home)))
    for room, own in zip(rooms, members, strict=True):
        moved = home.select(own)
        assert moved.labels == room.labels
        assert np.ptp(moved.boxes - room.boxes, axis=0).max() < 1e-9
        np.testing.assert_array_equal(moved.boxes[:, 3:], room.boxes[:, 3:])
        np.testing.assert_array_equal(moved.yaws, room.yaws)
    extents = [extent(home, own) for own in members]
    for (low, high), (other_low, other_high) in itertools.combinations(extents, 2):
        assert (np.minimum(high, other_high) - np.maximum(low, other_low)).min() < 1e-9
    levels = np.unique([low[2].round(6) for low, _ in extents])
    assert len(levels) == min(storeys, count)
    assert ((np.diff(levels) >= 2.6) & (np.diff(levels) <= 3.4)).all()


def test_columns_that_only_some_rooms_have_are_filled_in():
    plain = replace(generate_room(1, points_per_object=4).select([0, 1]), colors=None)
    detected = replace(generate_room(2).select([5]), scores=np.array([0.4]), predicted_labels=("wardrobe",))
    home = join_rooms([plain, detected], np.random.default_rng(0))
    assert home.scores.tolist() == [1, 1, 0.4]
    assert home.predicted_labels == ("floor", "wall", "wardrobe")
    assert np.isnan(home.colors).all(1).tolist() == [True, True, False]
    assert home.points is home.rooms is home.yaws is None


def test_the_first_room_ends_up_on_any_storey():
    rooms = [generate_room(seed) for seed in range(3)]
    heights = [join_rooms(rooms, np.random.default_rng(seed), 3).boxes[0, 2] for seed in range(30)]
    assert set(np.digitize(heights, [2, 5])) == {0, 1, 2}


def test_the_example_homes_points_move_with_their_objects():
    home = example_home(16)
    boxes = home.boxes[home.point_objects]
    assert (np.abs(home.points[:, :3] - boxes[:, :3]) < boxes[:, 3:] / 2 + 0.003).all()


def test_the_example_homes_sentences_need_the_room_and_have_one_answer():
    home, answers = showcase()[-1]
    assert len(answers) == 4
    for text, answer in answers.items():
        noun, room = text.removeprefix("the ").split(" in the ")
        fits = [n for n in home.object_ids if noun.endswith(home.labels[n])]
        in_room = [n for n in fits if home.rooms[n] == room]
        if noun.startswith("blue"):
            in_room = [n for n in in_room if home.colors[n].argmax() == 2]
        assert len(fits) > 1 and in_room == [answer]
