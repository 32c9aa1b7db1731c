from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from dataset_scripts.lexicon import thing_of
from dataset_scripts.synthetic import lived_in_room
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES, color_scores
from dataset_scripts.synthetic.rooms.everyday.clutter import add_things, swap_classes
from dataset_scripts.synthetic.rooms.everyday.colors import SHADES, clean_colors
from dataset_scripts.synthetic.rooms.everyday.plans import PLANS
from dataset_scripts.synthetic.rooms.everyday.room_types import ROOM_TYPES, name_rooms, room_type
from dataset_scripts.synthetic.rooms.everyday.staging import generated_home, variants_of
from dataset_scripts.synthetic.rooms.everyday.thinning import drop_classes
from dataset_scripts.synthetic.rooms.everyday.variants import number_labels
from modeling_cot3dref.scenes.scene import Scene, class_name


def furnished(*labels):
    boxes = np.array([[2.0 * n, 0, 0.5, 1, 1, 1] for n in range(len(labels))])
    return Scene(tuple(range(len(labels))), labels, boxes)


@pytest.mark.parametrize("kind", PLANS)
def test_rooms_follow_their_seed_and_stand_on_their_floor(kind):
    np.testing.assert_array_equal(lived_in_room(1, kind).boxes, lived_in_room(1, kind).boxes)
    for seed in range(8):
        room = lived_in_room(seed, kind)
        floor = room.boxes[room.labels.index("floor")]
        assert 7 <= len(room) <= 45 and (room.boxes[:, 3:] > 0).all()
        assert (np.abs(room.boxes[:, :2] - floor[:2]) < floor[3:5] / 2 + 0.5).all()
        assert (room.boxes[:, 2] > -0.15).all() and (room.boxes[:, 2] < 3.1).all()


@pytest.mark.parametrize("kind", ROOM_TYPES)
def test_a_plan_often_gives_the_type_that_it_is_named_for(kind):
    assert sum(room_type(lived_in_room(seed, kind)) == kind for seed in range(20)) >= 6


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (("Bed_1", "desk", "monitor"), "bedroom"),
        (("sink", "toilet"), "bathroom"),
        (("sink", "stove"), "kitchen"),
        (("sink", "door"), None),
        (("table", *["chair"] * 4), "dining room"),
        (("table", "chair"), None),
    ],
)
def test_furniture_tells_the_type(labels, expected):
    assert room_type(furnished(*labels)) == expected


def test_every_shade_is_plainly_of_its_colour():
    assert set(SHADES) == set(COLOR_NAMES)
    for name, shades in SHADES.items():
        assert color_scores(np.array(shades, dtype=float))[:, COLOR_NAMES.index(name)].min() >= 0.9, name


def test_added_things_lie_in_containers_on_tables_and_on_the_floor():
    boxes = np.array([[0, 0, 0, 6, 6, 0.02], [-2, 0, 0.9, 0.7, 0.7, 1.8], [2, 0, 0.375, 1.5, 1, 0.75]])
    room, rng = Scene((0, 1, 2), ("floor", "refrigerator", "table"), boxes), np.random.default_rng(0)
    added = np.vstack([add_things(room, 6, rng, None, clean_colors).boxes[3:] for _ in range(30)])
    low, high = added[:, :3] - added[:, 3:] / 2, added[:, :3] + added[:, 3:] / 2
    in_fridge = (low > [-2.35, -0.35, 0]).all(1) & (high < [-1.65, 0.35, 1.8]).all(1)
    on_table = np.isclose(low[:, 2], 0.75, atol=0.002) & (np.abs(added[:, :2] - [2, 0]) < [0.75, 0.5]).all(1)
    assert min(in_fridge.sum(), on_table.sum(), np.isclose(low[:, 2], 0, atol=0.002).sum()) >= 10


def test_a_class_is_swapped_whole_for_a_thing_of_the_same_place():
    room = lived_in_room(3, "office")
    pairs = set(zip(room.labels, swap_classes(room, 1.0, np.random.default_rng(0)).labels, strict=True))
    swapped = {(old, new) for old, new in pairs if old != new}
    assert len(pairs) == len(set(room.labels)) and ("floor", "floor") in pairs and len(swapped) > 3
    assert all(thing_of(old).place == thing_of(new).place for old, new in swapped)


def test_classes_are_dropped_whole():
    room = furnished(*["chair"] * 6, *["box"] * 5, "lamp")
    for seed in range(10):
        kept = Counter(drop_classes(room, 8, np.random.default_rng(seed)).labels)
        assert kept in ({"chair": 6, "lamp": 1}, {"box": 5, "lamp": 1})


def test_numbered_labels_differ_and_keep_their_class():
    room = furnished("chair", "chair", "tv", "trash can", "trash can")
    for seed in range(30):
        labels = number_labels(room, np.random.default_rng(seed)).labels
        assert tuple(map(class_name, labels)) == room.labels and len(set(labels)) == 5


def test_variants_are_small_varied_and_carry_no_stale_guesses():
    rooms = [replace(room, predicted_labels=room.labels) for room in map(lived_in_room, range(40))]
    variants = [stage.stored for room in rooms for stage in variants_of(room.scan_id, room, 0)]
    assert all(2 <= len(variant) <= 45 and variant.predicted_labels is None for variant in variants)
    assert 5 < sum(len(variant) <= 12 for variant in variants) < 40
    assert 5 < sum(variant.colors is None for variant in variants) < 40


def test_a_home_stored_without_room_names_has_furniture_that_tells_them():
    homes = [generated_home(f"room{n}", 0) for n in range(30)]
    nameless = [home.described for home in homes if home.stored.rooms is None]
    assert 8 < len(nameless) < 22
    for home in nameless:
        assert 2 <= len(set(home.rooms)) <= 5
        for name in set(home.rooms):
            labels = [label for label, room in zip(home.labels, home.rooms, strict=True) if room == name]
            known = {thing_of(label) for label in labels}
            assert all(known & set(map(thing_of, need)) for need in ROOM_TYPES[name].needs), (name, labels)


def test_no_two_rooms_share_a_name():
    for seed in range(200):
        assert len(set(name_rooms(["bedroom", "bedroom", "office", "bathroom"], np.random.default_rng(seed)))) == 4
