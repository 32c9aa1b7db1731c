"""Scoring a segmenter's instances against true ones."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment

from dataset_scripts.loading import ScanSubset, load_rows, open_scenes
from modeling_cot3dref import InputError, Scene, SegmenterModel, SegmenterProcessor
from modeling_cot3dref.scenes.box_geometry import box_ious
from modeling_cot3dref.scenes.readers.cloud import Cloud
from modeling_cot3dref.scenes.scene import normalize_label

Figures = dict[str, dict[str, Any]]
BOX_OVERLAP = 0.25


class Comparison(NamedTuple):
    """K found instances of one scan and its N true ones: (K,) labels and scores, (N,) labels, (K, N) mask IoUs."""

    labels: np.ndarray
    scores: np.ndarray
    true_labels: np.ndarray
    overlaps: np.ndarray


def split_scans(dataset: str, split: str, scenes: Sequence[str | Path], most: int | None) -> Mapping[str, Scene]:
    """The scans that the split's rows are about, or a fixed sample of them."""
    scan_ids = sorted(load_rows(dataset, split).unique("scan_id"))
    return ScanSubset([(open_scenes(dataset, scenes), np.random.default_rng(0).permutation(scan_ids)[:most].tolist())])


def raw_inputs(processor: SegmenterProcessor, scan: Scene) -> Any:
    """The scan's points and colours, and nothing else."""
    if scan.points is None:
        raise InputError(f"{scan.scan_id} has no points; a segmenter is scored on scans with instance ids")
    return processor(Cloud(str(scan.scan_id), scan.points[:, :3], scan.points[:, 3:]))


@torch.no_grad()
def score_segmenter(model: SegmenterModel, processor: SegmenterProcessor, scans: Iterable[Scene]) -> Figures:
    comparisons, box_hits = [], []
    for truth in scans:
        inputs = raw_inputs(processor, truth).to(model.device)
        outputs = model(**inputs)
        if len(outputs.instances[0].labels):
            [found] = processor.post_process_segmentation(outputs, inputs)
        else:
            found = replace(truth.select([]), scores=np.empty(0))
        truth = truth.select([number for number, rows in enumerate(truth.object_point_indices) if len(rows)])
        comparisons.append(compare_masks(found, truth))
        box_hits += match_boxes(found, truth)
    count = len(box_hits)
    figures = {
        "ap50": mean_average_precision(comparisons, 0.5),
        "ap25": mean_average_precision(comparisons, 0.25),
        "ap50_any_label": average_precision(comparisons, 0.5),
    }
    return {name: {"value": value, "count": count} for name, value in figures.items()} | box_figures(box_hits)


def compare_masks(found: Scene, truth: Scene) -> Comparison:
    """Both have the same points."""
    assert found.point_objects is not None and truth.point_objects is not None and found.scores is not None
    shape = len(found) + 1, len(truth) + 1
    pairs = np.ravel_multi_index((found.point_objects + 1, truth.point_objects + 1), shape)
    shared = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
    overlaps = shared / (shared.sum(1, keepdims=True) + shared.sum(0) - shared).clip(min=1)
    labels, true_labels = (np.array(list(map(normalize_label, scene.labels)), dtype=str) for scene in (found, truth))
    return Comparison(labels, found.scores, true_labels, overlaps[1:, 1:])


def mean_average_precision(comparisons: Sequence[Comparison], overlap: float) -> float:
    """Over every class that has a true instance, also those that the model does not know."""
    classes = sorted({label for comparison in comparisons for label in comparison.true_labels})
    return float(
        np.mean([average_precision([_of_class(one, name) for one in comparisons], overlap) for name in classes])
    )


def _of_class(comparison: Comparison, name: str) -> Comparison:
    found, true = comparison.labels == name, comparison.true_labels == name
    overlaps = comparison.overlaps[np.ix_(found, true)]
    return Comparison(comparison.labels[found], comparison.scores[found], comparison.true_labels[true], overlaps)


def average_precision(comparisons: Sequence[Comparison], overlap: float) -> float:
    """The area under the interpolated precision-recall curve. A true instance can be found once."""
    scores, hits = [], []
    for comparison in comparisons:
        overlaps = comparison.overlaps.copy()
        for found in np.argsort(-comparison.scores, kind="stable"):
            scores.append(comparison.scores[found])
            hits.append(overlaps[found].max(initial=0) >= overlap)
            if hits[-1]:
                overlaps[:, overlaps[found].argmax()] = 0
    ranked = np.array(hits, dtype=bool)[np.argsort(-np.array(scores), kind="stable")]
    precisions = ranked.cumsum() / np.arange(1, len(ranked) + 1)
    best_from_here = np.maximum.accumulate(precisions[::-1])[::-1]
    return float(best_from_here[ranked].sum() / sum(len(comparison.true_labels) for comparison in comparisons))


def match_boxes(found: Scene, truth: Scene) -> list[bool | None]:
    """For each true object: None if no found box is left for it at IoU 0.25, or else whether that has its label."""
    overlaps = box_ious(truth.aligned_boxes[:, None], found.aligned_boxes[None])
    hits: list[bool | None] = [None] * len(truth)
    for true, match in zip(
        *linear_sum_assignment((overlaps >= BOX_OVERLAP) * (len(truth) + overlaps), True), strict=True
    ):
        if overlaps[true, match] >= BOX_OVERLAP:
            hits[true] = normalize_label(truth.labels[true]) == normalize_label(found.labels[match])
    return hits


def box_figures(hits: Sequence[bool | None]) -> Figures:
    found = [hit for hit in hits if hit is not None]
    return {
        "box_recall": {"value": len(found) / len(hits), "count": len(hits)},
        "label_accuracy": {"value": sum(found) / max(len(found), 1), "count": len(found)},
    }
