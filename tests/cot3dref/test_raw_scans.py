import json

import numpy as np
import pytest

import cot3dref
from cot3dref.cli import main
from cot3dref.raw_scans import evident_up
from dataset_scripts.synthetic.rooms.scans import scan_room
from modeling_cot3dref import InputError, load_scene
from modeling_cot3dref.scenes.notes import collected_notes
from modeling_cot3dref.scenes.units_and_axes import TO_Z_UP


@pytest.fixture(scope="module")
def room():
    return scan_room(4)


def test_ground_segments_a_raw_cloud_by_itself_and_says_so(room, tmp_path, capsys):
    lying = np.vstack([room.points, [500, 0, 0, 9, 9, 9], np.full(6, np.nan)])
    np.save(tmp_path / "scan.npy", np.hstack([lying[:, :3] @ TO_Z_UP["y"], lying[:, 3:]]))
    assert main(["ground", str(tmp_path / "scan.npy"), "the floor", "--json"]) == 0
    printed = capsys.readouterr()
    np.testing.assert_allclose(json.loads(printed.out)["target"]["box"], room.boxes[0], atol=0.3)
    said = ["left out 1 of", "left out 1 stray", "took y as up", "cot3dref-segmenter found"]
    assert all(words in line for words, line in zip(said, printed.err.splitlines(), strict=True))


def test_the_pipeline_segments_a_raw_file_once(room, tmp_path):
    np.save(tmp_path / "scan.npy", room.points * [100, 100, 100, 1, 1, 1])
    ground, query = cot3dref.load_pipeline(), {"scene": tmp_path / "scan.npy", "text": "the floor", "units": "cm"}
    np.testing.assert_allclose(ground(query)["target"]["box"], room.boxes[0], atol=0.3)
    with collected_notes() as notes:
        ground(query)
    assert not notes


def test_the_two_outputs_of_segment_are_one_scene_even_without_colours(room, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("scan.npy", room.points[:, :3])
    assert main(["segment", "scan.npy", "--points", "points.npz"]) == 0
    scene = load_scene(["scan-objects.csv", "points.npz"])
    assert (scene.colors, len(scene.points), len(scene.scores)) == (None, len(room.points), len(scene))


@pytest.mark.parametrize(
    ("scale", "message"),
    [
        (0.1, "too small for a room"),
        (100, 'pass units="cm"'),
        (1000, 'pass units="mm"'),
        ([40, 40, 1], "cot3dref locate"),
    ],
)
def test_what_is_evidently_no_room_is_refused(room, scale, message):
    with pytest.raises(InputError, match=message):
        cot3dref.open_scene({"xyz": room.points[:, :3] * scale})


def test_a_scene_with_objects_of_its_own_is_left_alone(room):
    with collected_notes() as notes:
        scene = cot3dref.open_scene({"xyz": room.points, "object_id": room.point_objects})
    assert (notes, set(scene.labels)) == ([], {""})


@pytest.mark.parametrize(("up", "assumed"), [("z", "z"), ("y", "z"), ("-y", "z"), ("z", "y"), ("y", "y")])
def test_the_up_axis_is_found(room, up, assumed):
    assert evident_up(room.points[:, :3] @ TO_Z_UP[up], assumed) == up


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["tabletop.pcd", "gaussian_splat.ply", "kitti_sweep.bin", "autzen.laz"])
def test_real_clouds_that_are_no_rooms(real_data, name):
    with pytest.raises(InputError, match="for a room"):
        cot3dref.open_scene(real_data / "outside" / name)
