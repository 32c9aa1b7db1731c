"""Per-row records as the figures that the papers report."""

import re
from collections.abc import Callable, Iterable, Sequence, Set
from operator import itemgetter
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

Record = dict[str, Any]
Figure = dict[str, Any]

IOU_THRESHOLDS = (0.25, 0.5)
CALIBRATION_BINS = 15
SUBSETS = {
    "easy": ("is_easy", True),
    "hard": ("is_easy", False),
    "view_dependent": ("is_view_dependent", True),
    "view_independent": ("is_view_dependent", False),
    "unique": ("is_unique", True),
    "multiple": ("is_unique", False),
    "correct_guess": ("correct_guess", True),
}
TARGET_COUNTS = ("no_target", "one_target", "several_targets")
MARKS_UNMATCHED = ("everyday", "generated")  # Elsewhere, a row without unmatched spans may just not say.
ARTICLES = {"a", "an", "the"}


def summarize(records: Sequence[Record]) -> dict[str, dict[str, Figure]]:
    """Groups of figures by name. Each figure is `{"value", "count"}`; one without rows is left out."""
    groups = _overlap_groups(records) if "iou" in records[0] else _id_groups(records)
    kept = {group: {name: f for name, f in figures.items() if f["count"]} for group, figures in groups.items()}
    return {group: figures for group, figures in kept.items() if figures}


def _overlap_groups(records: Sequence[Record]) -> dict[str, dict[str, Figure]]:
    single = [record for record in records if len(record["target_ids"]) == 1]
    groups = {f"iou_{t}": _by_subset(single, lambda r, t=t: r["iou"] >= t) for t in IOU_THRESHOLDS}  # type: ignore[misc]
    for name in (f"f1_iou_{threshold}" for threshold in IOU_THRESHOLDS):
        groups |= _by_target_count(name, records, itemgetter(name))
    return groups


def _id_groups(records: Sequence[Record]) -> dict[str, dict[str, Figure]]:
    single = [record for record in records if len(record["target_ids"]) == 1]
    true_chains = [record for record in records if record["chain_source"] in ("given", "generated")]
    pseudo_chains = [record for record in records if record["chain_source"] == "pseudo"]
    error = calibration_error([r["score"] for r in single], [r["correct"] for r in single]) if single else None
    absent = [record for record in records if not record["target_ids"]]
    return {
        "accuracy": _by_subset(single, itemgetter("correct")),
        "accuracy_by_relation": _by_column(single, "reference_type", itemgetter("correct")),
        **_by_target_count("right_and_found", records, _is_right_and_found),
        **_by_target_count("f1", records, itemgetter("f1")),
        "anchors": {
            "accuracy": share(found for record in true_chains for found in record["anchors_found"]),
            "precision": share(right for record in true_chains for right in record["anchors_right"]),
            # Pseudo-chains were made knowing the target, so this is no accuracy.
            "agreement_with_pseudo_labels": share(hit for record in pseudo_chains for hit in record["anchors_found"]),
        },
        "confidence": {
            "calibration_error": {"value": error, "count": len(single)},
            "flagged_not_found": share(not record["found"] for record in records if record["target_ids"]),
        },
        "not_found_by_absence": _by_column(absent, "absence", lambda record: not record["found"]),
        "unmatched": _unmatched_figures(records),
    }


def _is_right_and_found(record: Record) -> bool:
    return record["correct"] and record["found"] if record["target_ids"] else not record["found"]


def _unmatched_figures(records: Sequence[Record]) -> dict[str, Figure]:
    fitting = [
        record
        for record in records
        if record["dataset"] in MARKS_UNMATCHED
        and not (record["unmatched_others_reported"] or record["unmatched_target_reported"])
    ]
    return {
        "anchors_and_colors_reported": share(hit for record in records for hit in record["unmatched_others_reported"]),
        "absent_targets_reported": share(hit for record in records for hit in record["unmatched_target_reported"]),
        "false_alarms": share(bool(record["unmatched"]) for record in fitting),
    }


def is_reported(words: str, phrases: Iterable[str]) -> bool:
    """One of the phrases shares a word with `words`, other than an article."""
    wanted, reported = (set(re.findall(r"\w+", text.lower())) for text in (words, " ".join(phrases)))
    return bool(wanted & reported - ARTICLES)


def f1_of_ids(matches: Set[str], targets: Set[str]) -> float:
    return _f1(len(matches & targets), len(matches) + len(targets))


def f1_of_boxes(ious: np.ndarray, threshold: float) -> float:
    """As in Multi3DRefer: boxes are paired for the most overlap in total. `ious` is (matches, targets)."""
    return _f1(int((ious[linear_sum_assignment(ious, maximize=True)] >= threshold).sum()), sum(ious.shape))


def _f1(hits: int, matches_and_targets: int) -> float:
    return 2 * hits / matches_and_targets if matches_and_targets else 1.0


def share(outcomes: Iterable[float]) -> Figure:
    values = list(outcomes)
    return {"value": sum(values) / len(values) if values else None, "count": len(values)}


def calibration_error(scores: Sequence[float], correct: Sequence[bool]) -> float:
    """The mean gap between score and accuracy, over bins of equal width weighted by their rows."""
    gaps, _ = np.histogram(scores, CALIBRATION_BINS, (0, 1), weights=np.subtract(scores, correct))
    return float(np.abs(gaps).sum() / len(scores))


def _by_subset(records: Sequence[Record], is_right: Callable[[Record], bool]) -> dict[str, Figure]:
    figures = {"overall": share(map(is_right, records))}
    for name, (column, value) in SUBSETS.items():
        if subset := [record for record in records if record[column] is value]:
            figures[name] = share(map(is_right, subset))
    if outside := _by_column(records, "outside_benchmark", is_right):
        figures |= {"benchmark_rows": share(is_right(r) for r in records if not r["outside_benchmark"])} | outside
    return figures


def _by_column(records: Sequence[Record], column: str, outcome: Callable[[Record], float]) -> dict[str, Figure]:
    values = sorted({record[column] for record in records} - {None})
    return {value: share(outcome(record) for record in records if record[column] == value) for value in values}


def _by_target_count(
    group: str, records: Sequence[Record], outcome: Callable[[Record], float]
) -> dict[str, dict[str, Figure]]:
    """Where the number of targets varies, the figure is also given for each number and each kind of sentence."""
    overall = {"overall": share(map(outcome, records))}
    if all(len(record["target_ids"]) == 1 for record in records):
        return {group: overall}
    parts = {
        name: share(outcome(record) for record in records if min(len(record["target_ids"]), 2) == count)
        for count, name in enumerate(TARGET_COUNTS)
    }
    return {group: overall | parts, f"{group}_by_type": _by_column(records, "reference_type", outcome)}
