import csv

import numpy as np
import pytest

from cot3dref.cli import main
from dataset_scripts.loading import available_splits, load_manifest, load_rows, open_scenes
from dataset_scripts.splits import is_scannet, room_of
from dataset_scripts.synthetic import generate_room

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def build(out, *options):
    return main(["build", "rooms", "--everyday", "--sentences-per-room", "6", "--out", str(out), *map(str, options)])


def scans_by_split(out):
    return {split: set(load_rows(out, split)["scan_id"]) for split in available_splits(out)}


@pytest.mark.parametrize(
    ("scan_id", "room", "scannet"),
    [
        ("scene0012_01", "scene0012", True),
        ("scene0012_00~2", "scene0012", True),
        ("scene0012_00~home1", "scene0012", True),
        ("office_00003", "office_00003", False),
        ("office_00003~1", "office_00003", False),
    ],
)
def test_a_variant_belongs_to_its_room(scan_id, room, scannet):
    assert (room_of(scan_id), is_scannet(scan_id)) == (room, scannet)


def test_generated_rooms_come_with_variants_and_homes_whatever_the_workers(tmp_path):
    assert build(tmp_path / "a", "--rooms", 6, "--workers", 1) == 0
    assert build(tmp_path / "b", "--rooms", 6, "--workers", 2) == 0
    assert load_manifest(tmp_path / "a") == load_manifest(tmp_path / "b")
    scenes = open_scenes(tmp_path / "a")
    assert (len(scenes), sum("~home" in scan_id for scan_id in scenes)) == (21, 3)
    rooms = [set(map(room_of, scans)) for scans in scans_by_split(tmp_path / "a").values()]
    assert sorted(map(len, rooms)) == [1, 1, 4] and len(set.union(*rooms)) == 6
    rows = load_rows(tmp_path / "a", "train")
    assert all(target in scenes[row["scan_id"]] for row in rows for target in row["target_ids"])
    assert {min(len(ids), 2) for ids in rows["target_ids"]} == {0, 1, 2}


def test_a_home_of_given_scans_holds_no_object_of_another_split(tmp_path):
    """Each scan's split is written into the last digit of its objects' heights."""
    marks = {"validation": 1, "train": 2, "test": 3}
    splits = {f"scene90{n:02}_00": "validation" if n == 0 else "train" if n < 6 else "test" for n in range(10)}
    with (tmp_path / "objects.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["scan_id", "label", "cx", "cy", "cz", "sx", "sy", "sz"])
        for n, (scan_id, split) in enumerate(splits.items()):
            room = generate_room(n, ("kitchen", "bathroom", "bedroom")[n % 3])
            for label, box in zip(room.labels, room.boxes, strict=True):
                writer.writerow([scan_id, label, *box[:5], box[5] + marks[split] / 1e4])
    (tmp_path / "train.txt").write_text("\n".join(list(splits)[:6]))
    (tmp_path / "val.txt").write_text("\n".join(list(splits)[6:]))
    assert build(tmp_path / "out", "--scenes", tmp_path / "objects.csv", "--splits", tmp_path) == 0

    scenes, homes = open_scenes(tmp_path / "out"), []
    for split, scan_ids in scans_by_split(tmp_path / "out").items():
        assert {splits[scan_id.partition("~")[0]] for scan_id in scan_ids} == {split}
        homes += [(split, scenes[scan_id]) for scan_id in scan_ids if "~home" in scan_id]
    assert sorted(split for split, _ in homes) == ["test", "test", "train", "train"]
    for split, home in homes:
        assert set(np.round(home.boxes[:, 5] * 1e4) % 10) == {marks[split]}


def test_everyday_rooms_have_no_points(tmp_path, capsys):
    assert build(tmp_path / "out", "--scanned") == 2
    assert "--everyday rooms have no points" in capsys.readouterr().err
