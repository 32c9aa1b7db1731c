import json
import os
import pickle
import sys
from types import ModuleType

import numpy as np
import pytest
from datasets import load_dataset
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from cot3dref.cli import main
from dataset_scripts.cities.building import CityWriter
from dataset_scripts.cities.rows import StoredCells
from dataset_scripts.hints import COLORS, Hint, direction_of
from dataset_scripts.loading import load_rows
from dataset_scripts.sources.kitti360pose import read_cells, read_descriptions
from dataset_scripts.sources.kitti360pose_pickles import Cell, read_records
from dataset_scripts.synthetic.city.points import CLASSES, generate_city
from dataset_scripts.synthetic.city.records import Sight, choose_hints, city_records
from modeling_cot3dref import InputError
from modeling_cot3dref.localization.map_cutting import Tiles

DRIVE = "2013_05_28_drive_0003_sync"


@pytest.fixture
def authors_classes(monkeypatch):
    """Makes plain classes importable under the authors' module names."""

    def install(module="datapreparation.kitti360pose.imports"):
        for name in ("datapreparation", module.rpartition(".")[0], module):
            monkeypatch.setitem(sys.modules, name, ModuleType(name))
        for name in ("Cell", "Object3d", "Pose", "DescriptionBestCell"):
            members = {"__module__": module, "__init__": lambda self, **fields: vars(self).update(fields)}
            setattr(sys.modules[module], name, type(name, (), members))
        return sys.modules[module]

    return install


def write_drive(root, records, protocol=4, cell_id="0003_00012"):
    pole = records.Object3d(xyz=np.asfortranarray([[0.5, 0.5, 0], [0.5, 0.6, 0.1]]), rgb=np.eye(3)[:2], label="pole")
    car = records.Object3d(xyz=np.zeros((1, 3), ">f4"), rgb=np.zeros((1, 3), np.float32), label=np.str_("car"))
    box = np.array([1000, 2000, 100, 1030, 2030, 130.0])
    cell = records.Cell(id="0003_00012", scene_name="0003", objects=[car, pole], cell_size=np.int64(30), bbox_w=box)
    hint = records.DescriptionBestCell(
        direction="east", object_label="pole", object_color_text="black", is_matched=np.True_
    )
    pose = records.Pose(pose_w=np.array([1018.0, 2015, 101]), cell_id=cell_id, descriptions=[hint, hint])
    for folder, record in (("cells", cell), ("poses", pose)):
        (root / folder).mkdir(exist_ok=True)
        (root / folder / f"{DRIVE}.pkl").write_bytes(pickle.dumps([record], protocol))


@pytest.mark.parametrize("module", ["datapreparation.kitti360pose.imports", "datapreparation.kitti360.imports"])
@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_the_authors_files_are_read_in_metres(tmp_path, authors_classes, module, protocol):
    write_drive(tmp_path, authors_classes(module), protocol)
    [(cell, size)], [description] = read_cells(tmp_path, DRIVE), read_descriptions(tmp_path, DRIVE)
    assert (size, cell.corner.tolist(), cell.truth.labels) == (30, [1000, 2000, 100], ("pole",))
    assert cell.points.tolist() == [[0] * 6, [15, 15, 0, 255, 0, 0], [15, 18, 3, 0, 255, 0]]
    assert cell.truth.point_objects.tolist() == [-1, 0, 0]
    assert description.hints[0].text == "The pose is east of a black pole."


def test_kitti360pose_builds_into_its_own_splits(tmp_path, authors_classes):
    (root := tmp_path / "k360").mkdir()
    write_drive(root, authors_classes())
    assert main(["build", "kitti360pose", "--root", str(root), "--out", str(tmp_path / "out")]) == 0
    [row] = load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")["test"]
    assert (row["scan_id"], row["position"]) == ("0003_00012", [1018, 2015, 101])
    assert row["text"] == "The pose is east of a black pole. The pose is east of a black pole."
    assert load_dataset(str(tmp_path / "out"), "cells", cache_dir=tmp_path / "cache")["train"]["split"] == ["test"]
    assert main(["publish", "dataset", "org/k", "--dataset", str(tmp_path / "out"), "--dry-run", str(root / "x")]) == 2


def test_a_pose_in_an_unknown_cell_is_named(tmp_path, authors_classes, capsys):
    (root := tmp_path / "k360").mkdir()
    write_drive(root, authors_classes(), cell_id="0003_99999")
    assert main(["build", "kitti360pose", "--root", str(root), "--out", str(tmp_path / "out")]) == 2
    assert "pose 0 of" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_pickle_runs_nothing(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    for content, cause in (MakesAFolder(), "mkdir, which is not opened"), (np.array([None]), "array of type object"):
        (tmp_path / "cells.pkl").write_bytes(pickle.dumps([content]))
        with pytest.raises(InputError, match=cause):
            read_records(tmp_path / "cells.pkl", Cell)
    assert not (tmp_path / "made").exists()


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["cells", "poses"]), st.integers(0, 10_000), st.binary(max_size=2), st.integers(0, 3))
def test_a_damaged_file_is_read_or_refused(tmp_path, authors_classes, folder, place, junk, lost):
    write_drive(tmp_path, authors_classes())
    content = (tmp_path / folder / f"{DRIVE}.pkl").read_bytes()
    place %= len(content)
    (tmp_path / folder / f"{DRIVE}.pkl").write_bytes(content[:place] + junk + content[place + lost :])
    try:
        assert all(np.isfinite(cell.points).all() for cell, _ in read_cells(tmp_path, DRIVE))
        assert all(np.isfinite(pose.position).all() for pose in read_descriptions(tmp_path, DRIVE))
    except InputError as error:
        assert DRIVE in str(error)


def test_generated_files_open_with_the_authors_classes(tmp_path, authors_classes):
    records = authors_classes()
    CityWriter(tmp_path, 40, 1, 0)(0)
    cell = pickle.loads((tmp_path / "cells" / "test_0000.pkl").read_bytes())[0]
    assert (type(cell), type(cell.objects[0]), len(cell.id)) == (records.Cell, records.Object3d, 10)


@pytest.mark.parametrize(
    ("offset", "direction"),
    [((1, 1), "on-top"), ((3, 2), "east"), ((-3, 2), "west"), ((2, 2), "north"), ((2, -2), "south")],
)
def test_directions_follow_kitti360pose(offset, direction):
    assert direction_of(np.array(offset)) == direction


def test_the_three_choices_of_hints():
    seen = [("east", "pole")] * 5 + [("east", "road"), ("east", "wall"), ("west", "pole")]
    choices = choose_hints([Sight(Hint(way, "gray", label), n, None, None) for n, (way, label) in enumerate(seen)])
    numbers = {rule: [sight.instance_id for sight in chosen] for rule, chosen in choices.items()}
    assert numbers == {"closest": [0, 1, 2, 3, 4, 5], "class": [0, 5, 6, 1, 2, 3], "direction": [0, 7, 1, 2, 3, 4]}


def test_generated_hints_are_true_of_the_points():
    city = generate_city(5, 60)
    cells, poses = city_records(city, "0005", 1, 0)
    centres = {cell.id: cell.bbox_w[:2] + 15 for cell in cells}
    assert len(poses) > 20
    for pose in poses:
        assert np.abs(pose.pose_w[:2] - centres[pose.cell_id]).max() <= 5
        for hint in pose.descriptions:
            offsets = pose.pose_w[:2] - city.xyz[city.classes == CLASSES.index(hint.object_label), :2]
            assert np.abs(offsets - hint.offset_closest * 30).sum(1).min() < 1e-6
            assert hint.object_color_text in dict(COLORS)


def test_each_split_has_its_own_cities_with_clutter(tiny_cities):
    cities = [set(load_rows(tiny_cities, split)["city"]) for split in ("train", "validation", "test")]
    assert len(set.union(*cities)) == 3
    assert any((cell.truth.point_objects < 0).any() for cell in StoredCells(tiny_cities, "test", 30))
    assert json.loads((tiny_cities / "cot3dref_dataset.json").read_text())["name"] == "city"


@given(st.integers(0, 1000), st.floats(5, 45))
def test_a_window_holds_the_points_in_its_square(seed, size):
    xy = np.random.default_rng(seed).uniform(-40, 40, (500, 2))
    inside = np.flatnonzero((np.abs(xy - xy[0]) < size / 2).all(1))
    assert sorted(Tiles(xy, 10).window(xy[0], size)) == inside.tolist()
