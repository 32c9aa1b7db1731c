"""The benchmarks' published row counts, through `load_dataset`."""

import datasets
import pytest

from cot3dref.cli import main
from dataset_scripts.sources.everyday import EVERYDAY_FILES

pytestmark = pytest.mark.real_data


def build(real_data, folder, source, annotations, anchors, *more):
    scannet = real_data / "scannet"
    options = ["--annotations", real_data / source / annotations] if annotations else []
    options += ["--anchors", anchors, "--out", folder / source, *more]
    options += ["--scenes", scannet / "objects.csv", "--splits", scannet / "splits", "--workers", 1]
    assert main(["build", source, *map(str, options)]) == 0
    splits = datasets.load_dataset(str(folder / source), cache_dir=folder / "cache")
    return {name: rows.to_pandas() for name, rows in splits.items()}


def test_nr3d(real_data, tmp_path):
    test = build(real_data, tmp_path, "nr3d", "nr3d_test.csv", "none")["test"]
    assert (len(test), test.is_easy.sum(), test.is_view_dependent.sum()) == (7485, 3669, 2478)
    assert test.correct_guess.sum() == 6910


def test_sr3d(real_data, tmp_path):
    test = build(real_data, tmp_path, "sr3d", "sr3d_test.csv", "given")["test"]
    assert (len(test), test.is_easy.sum(), test.is_view_dependent.sum()) == (17726, 12430, 752)
    for row in test.itertuples():
        assert [row.utterance[start:end] for start, end in (*row.anchor_spans, row.target_span)] == list(row.path)


def test_scanrefer(real_data, tmp_path):
    splits = build(real_data, tmp_path, "scanrefer", "ScanEnts3D_ScanRefer.zip", "given")
    assert (len(splits["train"]) + len(splits["validation"]), len(splits["test"])) == (36665, 9508)
    assert splits["test"].is_unique.sum() == 1845


def test_nr3d_with_all_sentences(real_data, tmp_path):
    splits = build(real_data, tmp_path, "nr3d", "nr3d_train_rebuilt.csv", "none", "--all-sentences")
    assert len(splits["train"]) + len(splits["validation"]) == 30675
    assert splits["validation"].outside_benchmark.value_counts().to_dict() == {"unverified": 310, "long": 116}


def test_beacon3d(real_data, tmp_path):
    test = build(real_data, tmp_path, "beacon3d", "scannet_grounding.json", "none")["test"]
    assert (len(test), (test.target_ids.map(len) > 1).sum()) == (1611, 234)


def test_everyday(real_data, tmp_path):
    splits = build(real_data, tmp_path, "everyday", None, "given")
    assert {name: len(rows) for name, rows in splits.items()} == {
        path.stem: len(path.read_bytes().splitlines()) - 1 for path in EVERYDAY_FILES
    }
