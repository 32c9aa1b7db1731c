import json

import numpy as np
import pytest
from scipy.special import softmax

from cot3dref.cli import main
from cot3dref.evaluation.calibration import fit_temperature
from cot3dref.evaluation.metrics import calibration_error, summarize
from cot3dref.evaluation.predictions import Benchmark, predict
from dataset_scripts.loading import load_rows
from modeling_cot3dref import Scene

SCENE = Scene((1, 2, 3), ("chair", "chair", "desk"), np.array([[x, 0, 0, 2, 2, 2.0] for x in (0, 1, 9)]), "room")


def row(target_id, **columns):
    flags = dict.fromkeys(("is_easy", "is_view_dependent", "is_unique", "correct_guess", "reference_type"))
    fixed = {"id": "", "scan_id": "room", "utterance": "the chair", "anchor_candidates": [], "chain_source": "given"}
    return flags | fixed | {"target_id": target_id} | columns


def always_desk_then_first_chair(queries, **_):
    assert all(query.keys() == {"scene", "text"} for query in queries)
    steps = [{"object_id": n, "label": "", "phrase": "", "score": 0.5, "box": SCENE.boxes[n - 1]} for n in (3, 1)]
    return [{"target": steps[1], "chain": steps, "found": True} for _ in queries]


def figures_for(benchmark):
    groups = summarize(predict(always_desk_then_first_chair, benchmark))
    return {group: {name: (f["value"], f["count"]) for name, f in figures.items()} for group, figures in groups.items()}


def test_each_subset_counts_its_own_rows():
    rows = [
        row(1, is_easy=True, correct_guess=True, reference_type="near", anchor_candidates=[[3]]),
        row(2, is_easy=True, correct_guess=False, reference_type="near", anchor_candidates=[[1], []]),
        row(1, is_easy=False, correct_guess=True, reference_type="far", anchor_candidates=[[2, 3]]),
        row(2, anchor_candidates=[[3]], chain_source="pseudo"),
    ]
    figures = figures_for(Benchmark(rows, {"room": SCENE}))
    assert figures["accuracy"] == {"overall": (0.5, 4), "easy": (0.5, 2), "hard": (1, 1), "correct_guess": (1, 2)}
    assert figures["accuracy_by_relation"] == {"far": (1, 1), "near": (0.5, 2)}
    assert figures["anchors"] == {
        "accuracy": (2 / 3, 3),
        "precision": (2 / 3, 3),
        "agreement_with_pseudo_labels": (1, 1),
    }


def test_detected_boxes_are_scored_by_overlap():
    # The second chair overlaps the first with an IoU of a third.
    figures = figures_for(Benchmark([row(1), row(2), row(3)], {"room": SCENE}).with_detections({"room": SCENE}))
    assert figures == {"iou_0.25": {"overall": (2 / 3, 3)}, "iou_0.5": {"overall": (1 / 3, 3)}}


def test_calibration_error_weighs_each_bins_gap():
    assert calibration_error([0.9, 0.9, 0.9, 0.1], [True, False, False, False]) == pytest.approx((1.7 + 0.1) / 4)


def test_the_temperature_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.standard_normal((3000, 5))
    answers = [(softmax(2 * values), rng.choice(5, p=softmax(values))) for values in logits]
    assert fit_temperature(answers) == pytest.approx(2, abs=0.15)


def test_the_command_reports_and_lists_every_row(tiny_dataset, tmp_path, capsys):
    listing = tmp_path / "rows.jsonl"
    command = ["evaluate", "--dataset", str(tiny_dataset), "--json", "--predictions", str(listing)]
    assert main(command) == 0
    report, rows = json.loads(capsys.readouterr().out), load_rows(tiny_dataset, "test")
    records = [json.loads(line) for line in listing.read_text().splitlines()]
    assert [record["id"] for record in records] == list(rows["id"])
    right = sum(record["predicted_id"] == target for record, target in zip(records, rows["target_id"], strict=True))
    assert report["accuracy"]["overall"] == {"value": right / len(rows), "count": len(rows)}

    assert main(command) == 2
    assert main([*command[:3], "--labels", "predicted"]) == 2
    assert "needs a predicted_label column" in capsys.readouterr().err
