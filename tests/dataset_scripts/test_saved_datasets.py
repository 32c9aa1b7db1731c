"""Datasets as earlier releases wrote them. They are never built again."""

import json

import pytest

from cot3dref.cli import main
from dataset_scripts.chain import Chain
from dataset_scripts.loading import available_splits, load_rows, open_scenes
from dataset_scripts.rows import describe_columns
from tests.support.paths import SAVED


def test_format_1_opens_with_todays_columns():
    folder = SAVED / "dataset_v1"
    assert available_splits(folder) == ["train", "validation", "test"]
    rows = load_rows(folder, "test")
    assert rows.column_names == [name for name, _, _ in describe_columns()]
    row = rows[0]
    chain, scene = Chain.from_columns(row), open_scenes(folder)[row["scan_id"]]
    assert scene.labels[scene.object_ids.index(row["target_id"])] == chain.target_name
    assert (row["target_ids"], row["nouns"][-1]) == ([row["target_id"]], row["utterance"][slice(*row["target_span"])])
    assert scene.points.shape == (4 * len(scene), 6)


def test_format_2_opens_with_its_targets_marks_and_rooms():
    rows, scene = load_rows(SAVED / "dataset_v2", "test")[:], open_scenes(SAVED / "dataset_v2")["flat"]
    assert rows["target_ids"] == [[0], [0, 1], [], [1]]
    assert (rows["absence"][2], rows["viewpoint"][3]) == ("kind", [4, -1, 1.5])
    assert (rows["nouns"][0], rows["unmatched_spans"][0]) == (["bed", "desk", "seat"], [[29, 32]])
    assert (scene.object_ids, scene.rooms) == ((0, 1, 2), ("study", "hall", "study"))


@pytest.mark.parametrize(("name", "counts"), [("dataset_v1", set()), ("dataset_v2", {"no_target", "several_targets"})])
def test_both_formats_evaluate(name, counts, capsys):
    assert main(["evaluate", "--dataset", str(SAVED / name), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["f1"]["overall"]["count"] == len(load_rows(SAVED / name, "test"))
    assert report["f1"].keys() - {"overall", "one_target"} == counts
