"""Whatever a file holds, the result is a sound scene or an InputError of one line."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scene, load_scenes
from modeling_cot3dref.scenes.raw_clouds import load_cloud
from tests.modeling_cot3dref.scenes.test_clouds import IDS, RGB, XYZ, npz, ply
from tests.modeling_cot3dref.scenes.test_glb import CHAIR, DESK, glb
from tests.modeling_cot3dref.scenes.test_object_tables import RECORDS, with_column
from tests.modeling_cot3dref.scenes.test_point_formats import POINT_FILES
from tests.modeling_cot3dref.scenes.test_tool_formats import TOOL_FILES

SAMPLES = {
    "room.csv": with_column("id,r,g,b,yaw,score", "4,1,2,3,0.5,0.9", "5,4,5,6,0,0.1").encode(),
    "room.json": json.dumps({"scan_id": "den", "objects": RECORDS}).encode(),
    "text.ply": ply(),
    "binary.ply": ply("binary_little_endian"),
    "faces.ply": ply(face_ids=(1, 2)),
    "binary_faces.ply": ply("binary_big_endian", face_ids=(1, 2)),
    "room.npz": npz(xyz=XYZ, rgb=RGB, object_id=IDS, labels=["desk", "chair"]),
    "room.glb": glb([CHAIR, DESK]),
    **TOOL_FILES,
    **POINT_FILES,
}


def as_one_object(cloud):
    points = load_cloud(cloud)
    return load_scene({"xyz": points.xyz, "object_id": np.zeros(len(points.xyz), int), "labels": ["chair"]}, units="m")


READING = {"classes": "sunrgbd", "segment": as_one_object}
KEYS = ["label", "scan_id", "id", "cx", "sz", "box", "center", "color", "r", "yaw", "xyz", "rgb", "object_id", "labels"]

scraps = st.binary(max_size=3) | st.sampled_from(b'0 9 -1 nan 1e999 , ; " [ ] { } null \0'.split(b" ")) | st.just(b"\n")
edits = st.lists(st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 1, 2, 9, 9999]), scraps), min_size=1, max_size=3)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)


def assert_sound_or_refused(source):
    try:
        scenes = list(load_scenes(source, **READING).values())
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        return
    for scene in scenes:
        assert len(set(scene.object_ids)) == len(scene.labels) == len(scene.boxes) > 0
        assert np.isfinite(scene.boxes).all() and (scene.boxes[:, 3:] >= 0).all()
        assert scene.points is None or np.isfinite(scene.points).all()


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=edits)
def test_damaged_files(tmp_path_factory, name, edits):
    content = bytearray(SAMPLES[name])
    for share, length, scrap in edits:
        start = int(share * len(content))
        content[start : start + length] = scrap
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    assert_sound_or_refused(path)


@given(changes=st.dictionaries(st.sampled_from(KEYS), values, min_size=1, max_size=2))
def test_odd_values_in_memory(changes):
    assert_sound_or_refused([RECORDS[0], RECORDS[1] | changes])
    assert_sound_or_refused({"label": ["chair"], "box": [[0, 0, 0, 1, 1, 1]]} | changes)
    assert_sound_or_refused({"xyz": [[0, 0, 0], [1, 1, 1]], "object_id": [1, 1]} | changes)
