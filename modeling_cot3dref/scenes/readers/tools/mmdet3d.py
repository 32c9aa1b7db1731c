"""The JSON that mmdetection3d's inferencers write for each sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from ....errors import InputError
from ...notes import note
from ...reading import Reading
from ...scene import Scene
from ...units_and_axes import Frame
from .oriented_boxes import RECORD_FAULTS, OrientedBox, in_words, numbers, upright_scene, yaw_axes

MIN_SCORE = 0.3  # as in its own pictures; the file holds every proposal, once for each class
KEYS = ("bboxes_3d", "labels_3d", "scores_3d")


def is_mmdet3d(document: Any) -> bool:
    return isinstance(document, dict) and "bboxes_3d" in document


def read_mmdet3d(document: Any, source: str, reading: Reading) -> Scene:
    """An object's id is its position in the file."""
    try:
        count = len(document["bboxes_3d"])
        rows = numbers(document["bboxes_3d"], count, max(len(document["bboxes_3d"][0]), 6) if count else 7)
        classes, scores = (numbers(document[key], count) for key in KEYS[1:])
    except RECORD_FAULTS:
        raise InputError(f"{source}: {', '.join(KEYS)} must be lists of finite numbers, of one length") from None
    min_score = MIN_SCORE if reading.min_score is None else reading.min_score
    kept = np.flatnonzero(scores >= min_score)
    if not len(kept):
        raise InputError(f"{source}: none of its {count:,} boxes scores {min_score:g}; pass a lower --min-score")
    labels = reading.class_names(classes[kept].astype(int).tolist(), source)
    is_camera = str(document.get("box_type_3d")).lower() == "camera"
    boxes = [_box(i, in_words(label), rows[i], is_camera) for i, label in zip(kept.tolist(), labels, strict=True)]
    if len(kept) < count:
        note(f"{source}: left out {count - len(kept):,} of {count:,} boxes, which score under {min_score:g}")
    return replace(upright_scene(boxes, source), scores=scores[kept])


def _box(position: int, label: str, row: np.ndarray, is_camera: bool) -> OrientedBox:
    """A row starts with the middle of the box's bottom. A camera's y points down, and its yaw is about that."""
    bottom, size, yaw = row[:3], row[3:6], row[6] if len(row) > 6 else 0.0
    if is_camera:
        bottom, size, yaw = bottom @ Frame().matrix("-y"), size[[0, 2, 1]], -yaw
    return OrientedBox(position, label, bottom + np.array([0, 0, size[2] / 2]), yaw_axes(yaw), size)
