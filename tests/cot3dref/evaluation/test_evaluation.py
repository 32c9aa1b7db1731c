import json

import numpy as np
import pytest
from scipy.special import softmax

from cot3dref.cli import main
from cot3dref.evaluation.calibration import fit_temperature
from cot3dref.evaluation.metrics import calibration_error, f1_of_boxes, summarize
from cot3dref.evaluation.predictions import Benchmark, predict
from dataset_scripts.chain import Chain
from dataset_scripts.loading import load_rows
from dataset_scripts.rows import Row, rows_to_table
from modeling_cot3dref import Scene

SCENE = Scene((1, 2, 3), ("chair", "chair", "desk"), np.array([[x, 0, 0, 2, 2, 2.0] for x in (0, 1, 9)]), "room")


def row(target_ids, **columns):
    ids = target_ids if isinstance(target_ids, list) else [target_ids]
    plain = Row("", "custom", "room", "the chair", tuple(ids), "chair", Chain("chair"), "given")
    return rows_to_table([plain], integer_ids=True).to_pylist()[0] | columns


def step(object_id):
    return {"object_id": object_id, "label": "", "phrase": "", "score": 0.5, "box": SCENE.boxes[object_id - 1].tolist()}


def answer(matches=(1,), unmatched=()):
    """The desk, then the first chair."""
    steps = {"target": step(1), "chain": [step(3), step(1)], "matches": [step(n) for n in matches]}
    return steps | {"found": bool(matches), "unmatched": list(unmatched)}


def figures_for(benchmark, answers=None):
    groups = summarize(predict(lambda queries, **_: answers or [answer() for _ in queries], benchmark))
    return {group: {name: (f["value"], f["count"]) for name, f in figures.items()} for group, figures in groups.items()}


def queries_for(benchmark):
    asked = []
    predict(lambda queries, **_: [asked.append(query) or answer() for query in queries], benchmark)
    return asked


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
    assert figures["iou_0.25"] == figures["f1_iou_0.25"] == {"overall": (2 / 3, 3)}
    assert figures["iou_0.5"] == figures["f1_iou_0.5"] == {"overall": (1 / 3, 3)}
    assert "accuracy" not in figures


def test_rows_with_no_target_or_several_are_scored_by_their_matches():
    cases = [
        (row(1), answer([1, 2])),  # F1 2/3
        (row(1), answer([])),  # The right object, but flagged.
        (row([2, 1]), answer([1, 2])),
        (row([2, 3]), answer([1, 2])),  # F1 1/2, and the target is not among them.
        (row([], absence="kind"), answer([])),
        (row([], absence="relation"), answer([1])),
        (row([]), answer([])),
    ]
    rows, answers = zip(*cases, strict=True)
    figures = figures_for(Benchmark(list(rows), {"room": SCENE}), answers)
    assert figures["accuracy"] == {"overall": (1, 2)}
    assert figures["right_and_found"] == {
        "overall": (4 / 7, 7),
        "no_target": (2 / 3, 3),
        "one_target": (0.5, 2),
        "several_targets": (0.5, 2),
    }
    assert figures["f1"] == {
        "overall": (pytest.approx((2 / 3 + 1.5 + 2) / 7), 7),
        "no_target": (2 / 3, 3),
        "one_target": (1 / 3, 2),
        "several_targets": (0.75, 2),
    }
    assert figures["confidence"] == {"calibration_error": (0.5, 2), "flagged_not_found": (0.25, 4)}
    assert figures["not_found_by_absence"] == {"kind": (1, 1), "relation": (0, 1)}

    # With the true boxes as detections, only the chairs' overlap of a third can change a row's F1.
    detected = figures_for(Benchmark(list(rows), {"room": SCENE}).with_detections({"room": SCENE}), answers)
    assert detected["f1_iou_0.5"] == figures["f1"]


def test_a_detected_box_counts_for_one_target_only():
    assert f1_of_boxes(np.array([[0.6, 0.6]]), 0.5) == 2 / 3
    assert f1_of_boxes(np.array([[0.7, 0.6], [0.6, 0.0]]), 0.5) == 1  # A greedy pairing would give a half.


def test_unmatched_words_are_looked_for_in_the_answer():
    text = {"utterance": "the yellow pillow on the bed", "target_span": [11, 17], "dataset": "everyday"}
    cases = [
        (row(1, **text, unmatched_spans=[[4, 10], [25, 28]]), answer(unmatched=["the Bed", "bedside lamp"])),
        (row([], **text, unmatched_spans=[[11, 17]]), answer(unmatched=["the bed"])),
        (row(1, **text), answer(unmatched=["bed"])),
        (row(1, **text), answer()),
        (row(1, dataset="nr3d"), answer(unmatched=["bed"])),  # Nobody marked its words.
    ]
    rows, answers = zip(*cases, strict=True)
    assert figures_for(Benchmark(list(rows), {"room": SCENE}), answers)["unmatched"] == {
        "anchors_and_colors_reported": (0.5, 2),
        "absent_targets_reported": (0, 1),
        "false_alarms": (0.5, 2),
    }


def test_rows_outside_the_benchmarks_filters_are_reported_apart():
    rows = [row(1), row(2, outside_benchmark="unverified"), row(1, outside_benchmark="long")]
    expected = {"overall": (2 / 3, 3), "benchmark_rows": (1, 1), "long": (1, 1), "unverified": (0, 1)}
    assert figures_for(Benchmark(rows, {"room": SCENE}))["accuracy"] == expected


def test_the_pipeline_gets_the_scene_the_sentence_and_any_viewpoint_and_no_more():
    queries = queries_for(Benchmark([row(1), row(2, viewpoint=[1.0, 2.0, 0.5])], {"room": SCENE}))
    plain = {"scene": SCENE, "text": "the chair"}
    assert queries == [plain, plain | {"viewpoint": [1.0, 2.0, 0.5]}]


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
