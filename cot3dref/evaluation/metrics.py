"""Per-row records as the figures that the papers report."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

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


def summarize(records: Sequence[Record]) -> dict[str, dict[str, Figure]]:
    """Groups of figures by name. Each figure is `{"value", "count"}`; one without rows is left out."""
    if "iou" in records[0]:
        return {f"iou_{t}": _by_subset(records, lambda r, t=t: r["iou"] >= t) for t in IOU_THRESHOLDS}  # type: ignore[misc]
    relations = sorted({record["reference_type"] for record in records} - {None})
    true_chains = [record for record in records if record["chain_source"] in ("given", "generated")]
    pseudo_chains = [record for record in records if record["chain_source"] == "pseudo"]
    error = calibration_error([record["score"] for record in records], [record["correct"] for record in records])
    groups = {
        "accuracy": _by_subset(records, lambda record: record["correct"]),
        "accuracy_by_relation": {
            name: share(record["correct"] for record in records if record["reference_type"] == name)
            for name in relations
        },
        "anchors": {
            "accuracy": share(found for record in true_chains for found in record["anchors_found"]),
            "precision": share(right for record in true_chains for right in record["anchors_right"]),
            # Pseudo-chains were made knowing the target, so this is no accuracy.
            "agreement_with_pseudo_labels": share(hit for record in pseudo_chains for hit in record["anchors_found"]),
        },
        "confidence": {
            "calibration_error": {"value": error, "count": len(records)},
            "flagged_not_found": share(not record["found"] for record in records),
        },
    }
    kept = {group: {name: f for name, f in figures.items() if f["count"]} for group, figures in groups.items()}
    return {group: figures for group, figures in kept.items() if figures}


def share(outcomes: Iterable[bool]) -> Figure:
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
    return figures
