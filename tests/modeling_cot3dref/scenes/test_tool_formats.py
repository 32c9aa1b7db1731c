"""One room, written in each tool's own frame.

Seen from the origin, a bed stands 3 m ahead, turned 30 degrees to the left, and a chair stands 2 m to the right.
"""

import json

import numpy as np
import pytest

from modeling_cot3dref import InputError, load_scene
from modeling_cot3dref.limits import MAX_OBJECTS
from modeling_cot3dref.scenes.box_geometry import rightward

COS, SIN, YAW = 3**0.5 / 2, 0.5, np.pi / 6
BED, CHAIR = [0, 3, 0.3, 2, 1.4, 0.6], [2, 0, 0.45, 0.5, 0.4, 0.9]


def element(name, category, position, dimensions, cos=1, sin=0, **more):
    """ARKit looks along -z, with x to the right."""
    transform = [cos, 0, -sin, 0, 0, 1, 0, 0, sin, 0, cos, 0, *position, 1]
    return {"identifier": name, "category": {category: {}}, "dimensions": dimensions, "transform": transform} | more


def xyz(*values):
    return dict(zip("xyz", values, strict=True))


def thor_object(name, rotation, centre, size, corners=None):
    """Unity looks along z, with x to the right."""
    return {
        "objectId": f"{name}|+01.00",
        "objectType": name,
        "rotation": xyz(0, rotation, 0),
        "axisAlignedBoundingBox": {"center": xyz(*centre), "size": xyz(*size)},
        "objectOrientedBoundingBox": corners and {"cornerPoints": corners},
    }


def arkit_record(uid, label, box, axes):
    aligned = {"centroid": box[:3], "axesLengths": box[3:], "normalizedAxes": axes}
    return {"uid": uid, "objectId": 16, "label": label, "segments": {"obb": {}, "obbAligned": aligned}}


def replica_record(number, name, centre, sizes, rotation):
    box = {"abb": {"center": centre, "sizes": sizes}, "orientation": {"rotation": rotation, "translation": [0, 0, 0]}}
    return {"id": number, "class_name": name, "oriented_bbox": box}


ROOMPLAN = {
    "version": 2,
    "walls": [],
    "objects": [
        element("A1", "bed", [0, 0.3, -3], [2, 0.6, 1.4], COS, SIN),
        element("B2", "chair", [2, 0.45, 0], [0.5, 0.9, 0.4], attributes={"ChairType": "swivel"}),
    ],
}
BED_CORNERS = [[a * COS - b * SIN, y, 3 + a * SIN + b * COS] for a in (-1, 1) for b in (-0.7, 0.7) for y in (0, 0.6)]
THOR = [
    thor_object("Bed", 330, [0, 0.3, 3], [2.43, 0.6, 2.21], BED_CORNERS),
    thor_object("ArmChair", 0, [2, 0.45, 0], [0.5, 0.9, 0.4]),
]
ARKITSCENES = [
    arkit_record("aa", "bed", BED, [COS, SIN, 0, -SIN, COS, 0, 0, 0, 1]),
    arkit_record("bb", "office_chair", CHAIR, [1, 0, 0, 0, 1, 0, 0, 0, 1]),
]
REPLICA = [
    replica_record(9, "bed", [3 * SIN, 3 * COS, 0.3], BED[3:], [0, 0, np.sin(YAW / 2), np.cos(YAW / 2)]),
    replica_record(4, "office-chair", CHAIR[:3], CHAIR[3:], [0, 0, 0, 1]),
]
MMDET3D = {
    "labels_3d": [0, 1, 3],
    "scores_3d": [0.9, 0.01, 0.8],
    "bboxes_3d": [[0, 3, 0, 2, 1.4, 0.6, YAW], [0, 3, 0, 2, 1.4, 0.6, YAW], [2, 0, 0, 0.5, 0.4, 0.9, 0]],
    "box_type_3d": "Depth",
}
# A camera looks along z, with x to the right and y down.
FROM_CAMERA = {"bboxes_3d": [[0, 0, 3, 2, 0.6, 1.4, -YAW]] * 2 + [[2, 0, 0, 0.5, 0.9, 0.4, 0]], "box_type_3d": "Camera"}
SPATIALLM = f"bbox_0=Bbox(bed,0,3,0.3,{YAW},2,1.4,0.6)\nbbox_1=Bbox(dining_chair,2,0,0.45,0,0.5,0.4,0.9)\n"

# name: (the document, the ids, the chair's label)
DOCUMENTS = {
    "roomplan.json": (ROOMPLAN, ("A1", "B2"), "swivel chair"),
    "structure.json": (ROOMPLAN | {"rooms": [ROOMPLAN]}, ("A1", "B2"), "swivel chair"),
    "only_rooms.json": ({"rooms": [ROOMPLAN, ROOMPLAN]}, ("A1", "B2"), "swivel chair"),
    "thor.json": ({"agent": {}, "objects": THOR}, ("Bed|+01.00", "ArmChair|+01.00"), "arm chair"),
    "thor_objects.json": (THOR, ("Bed|+01.00", "ArmChair|+01.00"), "arm chair"),
    "arkitscenes.json": ({"data": ARKITSCENES, "skipped": False}, ("aa", "bb"), "office chair"),
    "replica.json": ({"classes": [{"id": 1}], "objects": REPLICA}, (9, 4), "office chair"),
    "mmdet3d.json": (MMDET3D, (0, 2), "chair"),
    "camera.json": (MMDET3D | FROM_CAMERA, (0, 2), "chair"),
    "spatiallm.txt": (SPATIALLM, ("bbox_0", "bbox_1"), "dining chair"),
}
WALL = "door_0=Door(wall_0,1,2,1,0.8,2)\nwall_0=Wall(1,0,0,1,4,0,2.5,0.0)\n"
TOOL_FILES = {
    **{
        f"{name}.json": json.dumps(DOCUMENTS[f"{name}.json"][0]).encode()
        for name in ("structure", "thor", "arkitscenes", "replica", "mmdet3d")
    },
    "spatiallm.txt": (WALL + SPATIALLM).encode(),
}


def load(tmp_path, name, document, **reading):
    (tmp_path / name).write_text(document if isinstance(document, str) else json.dumps(document))
    return load_scene(tmp_path / name, **{"classes": "sunrgbd"} | reading)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_each_format_gives_the_same_room_with_the_chair_on_the_right(tmp_path, name):
    document, ids, chair = DOCUMENTS[name]
    scenes = [load(tmp_path, name, document), load(tmp_path, name, document, up="y", left_handed=True)]
    scenes += [] if isinstance(document, str) else [load_scene(document, classes="sunrgbd")]
    for scene in scenes:
        assert (scene.object_ids, scene.labels, scene.rooms) == (ids, ("bed", chair), None)
        assert rightward(scene.boxes[1], scene.boxes[0] / 3) == pytest.approx(2)
        np.testing.assert_allclose(scene.boxes, [BED, CHAIR], atol=1e-9)
        np.testing.assert_allclose(scene.yaws, [YAW, 0], atol=1e-9)


def test_a_roomplan_object_is_in_the_room_on_its_side_of_the_wall():
    sections = [("bedroom", [-4, 0, 0]), ("livingRoom", [1.5, 0, 0]), ("bedroom", [9, 0, 0])]
    home = {
        "walls": [element("W", "wall", [1, 1.2, 0], [8, 2.4, 0], cos=0, sin=1)],
        "objects": [*ROOMPLAN["objects"], element("C3", "bed", [0, 3.3, -3], [2, 0.6, 1.4], story=1)],
        "sections": [{"label": label, "center": at, "story": int(at[0] == 9)} for label, at in sections],
    }
    scene = load_scene(home)
    assert scene.rooms == ("bedroom 1", "living room", "bedroom 2", "living room")
    np.testing.assert_allclose(scene.aligned_boxes[3], [1, 0, 1.2, 0.05, 8, 2.4], atol=1e-9)


def test_a_roomplan_floor_is_as_large_as_its_outline():
    lying = [1, 0, 0, 0, 0, 0, -1, 0, 0, 1, 0, 0, 0, -1.4, 0, 1]
    outline = [[0, 0, 0], [4, 0, 0], [4, 3, 0], [0, 3, 0]]
    floor = element("F", "floor", [0, 0, 0], [10, 9, 0], transform=lying, polygonCorners=outline)
    np.testing.assert_allclose(load_scene({"floors": [floor]}).boxes, [[2, 1.5, -1.4, 4, 3, 0.05]])


@pytest.mark.parametrize(("rotation", "yaw"), [(90, -np.pi / 2), (45, 0)])
def test_a_fixed_thor_object_keeps_its_extent(rotation, yaw):
    scene = load_scene([thor_object("TVStand", rotation, [1, 0.3, 2], [2, 0.6, 0.5])])
    assert (scene.labels, scene.yaws[0]) == (("tv stand",), pytest.approx(yaw))
    np.testing.assert_allclose(scene.aligned_boxes, [[1, 2, 0.3, 2, 0.5, 0.6]])


def test_a_box_that_lies_on_its_side_is_stood_up():
    scene = load_scene({"data": [arkit_record("a", "book", [0, 0, 0, 1, 2, 3], [0, 0, 1, 0, 1, 0, -1, 0, 0])]})
    np.testing.assert_allclose(scene.aligned_boxes[0, 3:], [3, 2, 1])


def test_a_spatiallm_door_is_turned_as_its_wall_is(tmp_path):
    scene = load(tmp_path, "layout.txt", WALL.replace("\n", "\r\n\r\n"))
    np.testing.assert_allclose(scene.aligned_boxes, [[1, 2, 1, 0.05, 0.8, 2], [1, 2, 1.25, 0.05, 4, 2.5]])


def test_a_spatiallm_layout_goes_with_its_cloud_though_it_is_named_like_a_scannet_file(tmp_path):
    assert load(tmp_path, "scene0000_00.txt", SPATIALLM).labels == ("bed", "dining chair")
    (tmp_path / "scene0000_00.xyz").write_text("2 0 0.5\n0 3 0.5\n7 7 7")
    assert load_scene(tmp_path).point_objects.tolist() == [1, 0, -1]


def test_the_detectors_threshold_can_be_moved():
    assert load_scene(MMDET3D, classes="sunrgbd", min_score=0).labels == ("bed", "table", "chair")
    assert load_scene(MMDET3D, classes="sunrgbd", min_score=0.85).scores.tolist() == [0.9]


FAULTS = [
    (MMDET3D, {"classes": None}, "not class numbers; .*classes="),
    (MMDET3D, {"min_score": 0.95}, "none of its 3 boxes scores 0.95"),
    (MMDET3D | {"scores_3d": [1]}, {}, "of one length"),
    ([THOR[0], {"objectId": "Cup"}], {}, r"objects\[1\]: has no 'rotation'"),
    ([THOR[0]] * 2, {}, "used twice"),
    ([THOR[1]] * (MAX_OBJECTS + 1), {}, "2,501 objects, but the limit"),
    ({"objects": [element("A", "bed", [0, float("nan"), 0], [1, 1, 1])]}, {}, r"objects\[0\].*16 finite numbers"),
    ({"objects": [element("A", "bed", [0, 0, 0], [1, -1, 1])]}, {}, "a size is negative"),
    (SPATIALLM[:-5], {}, "line 2: .*cut off"),
    (SPATIALLM.replace("0.4,", ""), {}, "line 2: a bbox needs 7 finite numbers"),
    (WALL.replace("wall_0=", "wall_1="), {}, "line 1: the door is in 'wall_0'"),
]


@pytest.mark.parametrize(("document", "reading", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_get_one_line(tmp_path, document, reading, message):
    with pytest.raises(InputError, match=f"room.txt.*{message}"):
        load(tmp_path, "room.txt", document, **reading)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "count", "rooms", "standing"),
    [
        ("roomplan_home.json", 42, 4, "bed"),
        ("thor_kitchen.json", 68, 0, "stool"),
        ("arkitscenes_3dod_annotation.json", 15, 0, "sofa"),
        ("replica_info_semantic.json", 92, 0, "sofa"),
        ("spatiallm_layout.txt", 45, 0, "sofa"),
        ("mmdet3d_result.json", 5, 0, "night stand"),
        ("matterport_home_objects.csv", 411, 19, "kitchen island"),
    ],
)
def test_real_files_open_upright(real_data, name, count, rooms, standing):
    scene = load_scene(real_data / "outside" / name, classes="sunrgbd")
    assert (len(scene), len(set(scene.rooms or ()) - {""})) == (count, rooms)
    boxes = scene.boxes[np.array(scene.labels) == standing]
    assert np.ptp(boxes[:, 2] - boxes[:, 5] / 2) < 0.15 and (boxes[:, 5] < 1.3).all()
