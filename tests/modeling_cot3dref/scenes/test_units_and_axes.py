from dataclasses import replace

import numpy as np
import pytest

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scene, load_scenes
from modeling_cot3dref.scenes.box_geometry import rightward
from modeling_cot3dref.scenes.scene import turn_xy
from modeling_cot3dref.scenes.units_and_axes import TO_Z_UP, Frame

ROOM = load_scene("example")


def table(boxes):
    return {"label": ROOM.labels, "box": boxes}


def y_up(boxes):
    return boxes[:, [0, 2, 1, 3, 5, 4]] * [1, 1, -1, 1, 1, 1]


@pytest.mark.parametrize("up", TO_Z_UP)
def test_each_up_axis_is_turned_onto_z_without_mirroring(up):
    axis = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    np.testing.assert_array_equal(TO_Z_UP[up] @ axis, [0, 0, 1])
    assert np.linalg.det(TO_Z_UP[up]) == pytest.approx(1)


@pytest.mark.parametrize(("units", "per_metre"), [("mm", 1000), ("cm", 100), ("in", 1 / 0.0254), ("ft", 1 / 0.3048)])
def test_other_units_are_recognised_and_converted(units, per_metre):
    with pytest.raises(InputError, match=f'pass units="{units}",'):
        load_scene(table(ROOM.boxes * per_metre))
    np.testing.assert_allclose(load_scene(table(ROOM.boxes * per_metre), units=units).boxes, ROOM.boxes)


def test_millimetres_are_recognised_without_known_labels():
    with pytest.raises(InputError, match="millimetres"):
        load_scene({"label": ["Stuhl"] * len(ROOM), "box": ROOM.boxes * 1000})


def test_a_shrunken_room_is_refused():
    with pytest.raises(InputError, match="times too small"):
        load_scene(table(ROOM.boxes / 100))


@pytest.mark.parametrize(
    ("boxes", "up", "fault"),
    [(y_up(ROOM.boxes), "y", "on its side"), (ROOM.boxes * [1, -1, -1, 1, 1, 1], "-z", "upside down")],
)
def test_a_tipped_room_is_recognised_and_stood_up(boxes, up, fault):
    with pytest.raises(InputError, match=f'{fault}.*pass up="{up}",'):
        load_scene(table(boxes))
    np.testing.assert_allclose(load_scene(table(boxes), up=up).boxes, ROOM.boxes)


def test_a_unity_table_is_told_of_its_handedness_and_is_not_mirrored():
    unity = table(ROOM.boxes[:, [0, 2, 1, 3, 5, 4]])
    with pytest.raises(InputError, match=r'pass up="y",.*add `left_handed` if it comes from Unity'):
        load_scene(unity)
    with pytest.raises(InputError, match=r'pass up="y", or up="z" if it is upright$'):
        load_scene(unity, left_handed=True)
    np.testing.assert_allclose(load_scene(unity, up="y", left_handed=True).boxes, ROOM.boxes)


@pytest.mark.parametrize(
    ("up", "ahead", "right"), [("y", [0, 0, 1], [1, 0, 0]), ("z", [1, 0, 0], [0, 1, 0])], ids=["Unity", "Unreal"]
)
def test_right_stays_right_and_a_left_handed_yaw_turns_that_way(up, ahead, right):
    rows = {"label": ["a", "b"], "center": [ahead, right], "size": [[1, 1, 1]] * 2, "yaw_degrees": [90, 0]}
    scene = load_scene(rows, up=up, left_handed=True)
    assert rightward(scene.boxes[1], scene.boxes[0]) == 1
    np.testing.assert_allclose(turn_xy(scene.boxes[0, :3], scene.yaws[0]), scene.boxes[1, :3], atol=1e-9)


def test_furniture_alone_shows_a_room_on_its_side():
    with pytest.raises(InputError, match='pass up="y",'):
        load_scene({"label": ROOM.labels[5:], "box": y_up(ROOM.boxes[5:])})


def test_what_the_user_states_is_trusted():
    boxes = y_up(ROOM.boxes) * 1000
    np.testing.assert_array_equal(load_scene(table(boxes), up="z", units="m").boxes, boxes)


def test_points_are_converted_with_their_boxes():
    scene = load_scene({"xyz": [[100, 200, 300], [300, 400, 700]], "object_id": [5, 5]}, up="y", units="cm")
    np.testing.assert_allclose(scene.points[:, :3], [[1, -3, 2], [3, -7, 4]], rtol=1e-6)
    np.testing.assert_allclose(scene.boxes, [[2, -5, 3, 2, 4, 2]])


def test_an_unknown_unit_lists_the_choices():
    with pytest.raises(InputError, match="units is 'yards'; expected one of m, cm"):
        load_scene("example", units="yards")


@pytest.mark.real_data
@pytest.mark.parametrize(("name", "count"), [("objects.csv", 1513), ("detections_val.csv", 312)])
def test_no_real_room_raises_an_alarm(real_data, name, count):
    scenes = list(load_scenes(real_data / "scannet" / name).values())
    assert len(scenes) == count
    for scene in scenes:
        Frame().check(replace(scene, labels=("",) * len(scene)), "z", scene.scan_id)
