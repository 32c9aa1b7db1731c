import json

import numpy as np
import pandas as pd
import pytest
import trimesh

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scene, load_scenes

SCAN = "scene9000_00"
VERTICES = [[0, 0, 0], [1, 2, 1], [3, 0, 0], [4, 1, 2], [9, 9, 9]]
GROUPS = [{"objectId": 0, "label": "desk", "segments": [40, 41]}, {"objectId": 1, "label": "chair", "segments": [5]}]
QUARTER_TURN_AND_SHIFT = "0 -1 0 10  1 0 0 0  0 0 1 0  0 0 0 1"


def write_scan(root, scan_id=SCAN, groups=GROUPS):
    folder = root / scan_id
    folder.mkdir(parents=True)
    mesh = trimesh.Trimesh(VERTICES, [[0, 1, 2], [2, 3, 4]], vertex_colors=[[10, 20, 30]] * 5, process=False)
    mesh.export(folder / f"{scan_id}_vh_clean_2.ply")
    (folder / f"{scan_id}_vh_clean_2.0.010000.segs.json").write_text(json.dumps({"segIndices": [5, 5, 40, 41, 2]}))
    (folder / f"{scan_id}.aggregation.json").write_text(json.dumps({"segGroups": groups}))
    (folder / f"{scan_id}_vh_clean.aggregation.json").write_text("belongs to the other mesh")
    (folder / f"{scan_id}.txt").write_text(f"colorHeight = 968\naxisAlignment = {QUARTER_TURN_AND_SHIFT}\n")
    return folder


def test_boxes_are_taken_after_alignment(tmp_path):
    scene = load_scene(write_scan(tmp_path))
    assert (scene.scan_id, scene.object_ids, scene.labels) == (SCAN, (0, 1), ("desk", "chair"))
    np.testing.assert_allclose(scene.boxes, [[9.5, 3.5, 1, 1, 1, 2], [9, 0.5, 0.5, 2, 1, 1]])
    np.testing.assert_allclose(scene.colors, [[10, 20, 30]] * 2)
    assert scene.point_objects.tolist() == [1, 1, 0, 0, -1]


def test_a_scan_without_alignment_stays_as_it_is(tmp_path):
    folder = write_scan(tmp_path)
    (folder / f"{SCAN}.txt").write_text("colorHeight = 968\n")
    np.testing.assert_array_equal(load_scene(folder).points[:, :3], VERTICES)


def test_objects_listed_twice_each_keep_their_points(tmp_path):
    scene = load_scene(write_scan(tmp_path, groups=[GROUPS[1] | {"objectId": 2}, *GROUPS]))
    assert scene.labels == ("desk", "chair", "chair")
    assert [len(rows) for rows in scene.object_point_indices] == [2, 2, 2]
    np.testing.assert_array_equal(scene.boxes[1], scene.boxes[2])


def test_every_way_to_point_at_scans(tmp_path):
    folder = write_scan(tmp_path / "scans")
    write_scan(tmp_path / "scans", "scene9001_00", groups=[])
    assert list(load_scenes(tmp_path)) == list(load_scenes(tmp_path / "scans")) == [SCAN, "scene9001_00"]
    assert load_scene(tmp_path, SCAN).labels == load_scene(folder / f"{SCAN}_vh_clean_2.ply").labels
    with pytest.raises(InputError, match="no scan named 'scene9001_00'"):
        load_scene(folder, "scene9001_00")


@pytest.mark.parametrize("mesh_name", [f"{SCAN}_vh_clean_2 (1).ply", f"{SCAN}_vh_clean_2(2).ply", "my room.ply"])
def test_files_that_were_renamed_still_belong_together(tmp_path, mesh_name):
    folder = write_scan(tmp_path)
    boxes = load_scene(folder).boxes
    (folder / f"{SCAN}_vh_clean.aggregation.json").unlink()
    (folder / f"{SCAN}_vh_clean_2.ply").rename(folder / mesh_name)
    (folder / f"{SCAN}.txt").rename(folder / f"{SCAN} (1).txt")
    for files in sorted(folder.iterdir()), sorted(folder.iterdir(), reverse=True):
        scene = load_scene(files, SCAN)
        np.testing.assert_array_equal(scene.boxes, boxes)


def test_any_file_of_a_scan_without_its_mesh_says_so(tmp_path):
    folder = write_scan(tmp_path)
    (folder / f"{SCAN}_vh_clean_2.ply").unlink()
    (folder / f"{SCAN}_vh_clean.aggregation.json").unlink()
    for source in folder, list(folder.iterdir()), *folder.iterdir():
        with pytest.raises(InputError, match=f"no {SCAN}_vh_clean_2.ply; a ScanNet scan needs that mesh"):
            load_scene(source)


def test_a_mesh_without_annotation_is_aligned_and_takes_a_tables_boxes(tmp_path):
    folder = write_scan(tmp_path)
    for path in folder.glob("*.json"):
        path.unlink()
    scene = load_scene([folder, {"label": ["desk"], "box": [[9.5, 3.5, 1, 1, 1, 2]]}])
    assert (scene.scan_id, scene.point_objects.tolist()) == (SCAN, [-1, -1, 0, 0, -1])


@pytest.mark.parametrize(
    ("ending", "content", "message"),
    [
        (".aggregation.json", None, "no scene9000_00.aggregation.json"),
        (".aggregation.json", '{"segGroups": [{"obj', "cut off"),
        (".aggregation.json", '{"segGroups": []}', "no objects"),
        (".aggregation.json", json.dumps({"segGroups": GROUPS * 2}), r"segGroups\[2\]: objectId 0 .* already used"),
        (".aggregation.json", json.dumps({"segGroups": [GROUPS[0] | {"segments": [77]}]}), "none of its segments"),
        ("_vh_clean_2.0.010000.segs.json", '{"segIndices": [5]}', "1 segIndices, but the mesh has 5"),
        (".txt", "axisAlignment = 1 0 0", "line 1: axisAlignment needs 16 numbers"),
    ],
)
def test_faults_get_one_line(tmp_path, ending, content, message):
    path = write_scan(tmp_path) / (SCAN + ending)
    path.unlink()
    if content:
        path.write_text(content)
    with pytest.raises(InputError, match=message):
        load_scene(path.parent)


@pytest.mark.real_data
def test_a_real_scan_yields_the_published_boxes(real_data):
    scene = load_scene(real_data / "scannet/scans")
    published = pd.read_csv(real_data / "scannet/objects.csv").query("scan_id == @scene.scan_id")
    assert len(scene) == 67
    assert (scene.object_ids, scene.labels) == (tuple(published.object_id), tuple(published.label))
    np.testing.assert_allclose(scene.boxes, published.loc[:, "cx":"sz"], atol=1e-3, rtol=0)
