from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.synthetic import generate_room, join_rooms
from modeling_cot3dref import Scene
from modeling_cot3dref.scenes.zones import find_zones


def room_at(x=0.0, z=0.0, side=4.0, floor=True, walls=True):
    """A square room from `x` to `x + side`, with a row of eight chairs from wall to wall."""
    middle = x + side / 2
    things = [("chair", x + at, 0, z + 0.4, 0.4, 0.4, 0.8) for at in np.linspace(0.4, side - 0.4, 8)]
    things += [("floor", middle, 0, z, side, side, 0.05)] * floor
    things += [("wall", at, 0, z + 1.25, 0.1, side, 2.5) for at in (x + 0.05, x + side - 0.05)] * walls
    return things


def scene_of(*rooms):
    labels, *columns = zip(*(thing for room in rooms for thing in room), strict=True)
    return Scene(tuple(range(len(labels))), labels, np.array(columns).T)


def zones_of_chairs(scene):
    """The zones of each eight chairs."""
    zones = find_zones(scene)[np.array(scene.labels) == "chair"]
    return [set(row) for row in zones.reshape(-1, 8).tolist()]


def assert_apart(scene):
    zones = zones_of_chairs(scene)
    assert all(len(own) == 1 for own in zones)
    assert len(set.union(*zones)) == len(zones)


@given(st.integers(0, 500))
def test_one_room_is_one_zone(seed):
    assert not find_zones(generate_room(seed)).any()


def test_floors_divide_a_storey():
    assert_apart(scene_of(room_at(0, walls=False), room_at(4, walls=False)))


def test_a_small_room_inside_a_large_floors_box_is_its_own():
    hall = [("chair", at, 4, 0.4, 0.4, 0.4, 0.8) for at in np.linspace(0.5, 9.5, 8)] + [("floor", 5, 2, 0, 10, 8, 0.1)]
    assert_apart(scene_of(hall, room_at(1, side=3)))


def test_walls_divide_a_large_space_without_floors():
    assert_apart(scene_of(*(room_at(7 * number, side=7, floor=False) for number in range(3))))


@pytest.mark.parametrize("floor", [True, False])
def test_storeys_are_apart(floor):
    assert_apart(scene_of(*(room_at(z=z, floor=floor) for z in (-3, 0, 2.8))))


def test_things_high_on_a_tall_wall_are_no_storey():
    high = [("cabinet", x, 1.5, 2.7, 0.5, 0.4, 0.6) for x in (1, 2, 3)]
    walls = [("wall", 2, y, 2, 4, 0.1, 4) for y in (-2, 2)] + [("wall", x, 0, 2, 0.1, 4, 4) for x in (0, 4)]
    assert not find_zones(scene_of(room_at(walls=False), high, walls)).any()


@pytest.mark.parametrize("place", [(100, 0, 0), (0, 0, 100), (0, 0, -100)])
def test_a_stray_box_is_alone(place):
    zones = find_zones(scene_of(room_at(), [("box", *place, 1, 1, 1)]))
    assert len(set(zones[:-1])) == 1 and zones[-1] != zones[0]


def test_room_names_overrule_floors_and_an_unnamed_object_joins_its_neighbour():
    scene = scene_of(room_at(walls=False, floor=False))
    zones = find_zones(replace(scene, rooms=("", "Kitchen", "kitchen", "kitchen", "den", "den", "den", "")))
    assert (zones == zones[0]).tolist() == [True] * 4 + [False] * 4


def test_two_distant_rooms_of_one_name_are_two_zones():
    scene = scene_of(room_at(0), room_at(12))
    assert_apart(replace(scene, rooms=("bedroom",) * len(scene)))


@given(st.integers(0, 500))
def test_zones_do_not_depend_on_the_order_of_the_objects(seed):
    rng = np.random.default_rng(seed)
    home = join_rooms([generate_room(seed + number) for number in range(3)], rng, storeys=2)
    order = rng.permutation(len(home))
    before, after = find_zones(home)[order], find_zones(home.select(order))
    assert ((before[:, None] == before) == (after[:, None] == after)).all()
