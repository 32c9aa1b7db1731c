"""Scenes as the padded tensors that `encode_scene` takes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..limits import LARGEST_COORDINATE, MAX_WORD_PIECES, check_limit
from ..nn.padding import pad_objects
from ..scenes.box_geometry import footprint_areas, lower_corners, upper_corners
from ..scenes.scene import Scene, normalize_label, turn_xy

UNKNOWN_LABEL = "object"


class Placement(NamedTuple):
    """How a scene is put square on the origin: it is turned by `angle`, and then `origin` (3,) is subtracted."""

    boxes: np.ndarray
    angle: float
    origin: np.ndarray


def place(scene: Scene) -> Placement:
    """Undo the turn that most of the furniture shares, and centre the room, before float32 can lose precision."""
    angle = 0.0
    if scene.yaws is not None:
        angle = -float(np.angle(((footprint_areas(scene.boxes) + 0.1) * np.exp(4j * scene.yaws)).sum())) / 4
        scene = replace(scene, points=None).turned(angle)
    boxes = scene.aligned_boxes.astype(np.float64)
    lowest, highest = lower_corners(boxes).min(0), upper_corners(boxes).max(0)
    origin = np.array([*(lowest + highest)[:2] / 2, lowest[2]])
    boxes[:, :3] -= origin
    return Placement(boxes, angle, origin)


def as_it_stands(scene: Scene) -> Placement:
    return Placement(scene.aligned_boxes, 0.0, np.zeros(3))


def layout_inputs(scenes: Sequence[Scene], placements: Sequence[Placement]) -> dict[str, Tensor]:
    colors = [np.full((len(scene), 3), np.nan) if scene.colors is None else scene.colors / 255 for scene in scenes]
    scores = [np.ones(len(scene)) if scene.scores is None else _relative(scene.scores) for scene in scenes]
    return {
        "boxes": pad_objects([placement.boxes for placement in placements]),
        "object_mask": pad_objects([np.ones(len(scene)) for scene in scenes], dtype=bool),
        "colors": pad_objects(colors, np.nan),
        "scores": pad_objects(scores, 1),
    }


def _relative(scores: np.ndarray) -> np.ndarray:
    """Percentages mean the same as fractions, and an object without a score counts as certain."""
    return np.nan_to_num(scores / np.nanmax(scores, initial=1), nan=1)


def label_inputs(scenes: Sequence[Scene], tokenizer: Callable, last_labels: Sequence[str] = ()) -> dict[str, Tensor]:
    """`last_labels` get rows of their own at the end of `label_token_ids`."""
    rows: dict[tuple[int, ...], int] = {}
    indices = []
    for scene in scenes:
        if not any(scene.labels):
            raise InputError(f"{scene.scan_id or 'the scene'} has no labels, and this model reads labels")
        indices.append(np.array([rows.setdefault(name_pieces(tokenizer, name), len(rows)) for name in scene.labels]))
    names = [*rows, *(name_pieces(tokenizer, name) for name in last_labels)]
    return {
        "label_token_ids": pad_objects([np.array(pieces) for pieces in names], -1, np.int64),
        "label_indices": pad_objects(indices, 0, np.int64),
    }


@lru_cache(maxsize=20_000)
def name_pieces(tokenizer: Callable, label: str) -> tuple[int, ...]:
    pieces = tokenizer(normalize_label(label) or UNKNOWN_LABEL, verbose=False)["input_ids"]
    check_limit(len(pieces), MAX_WORD_PIECES, "word pieces", f"the label {label[:30]!r}")
    return tuple(pieces)


def point_inputs(
    samples: Sequence[np.ndarray], placements: Sequence[Placement], mean_color: Sequence[float]
) -> dict[str, Tensor]:
    """`samples` holds each scene's (n, P, 6) sampled points, with rgb in 0-255."""
    points = [turn_xy(sample, placement.angle) for sample, placement in zip(samples, placements, strict=True)]
    for sample in points:
        sample[..., 3:] = np.nan_to_num(sample[..., 3:] / 256 - np.array(mean_color, np.float32))
    return {"points": pad_objects(points)}


def viewpoint_input(viewpoint: Any, placement: Placement) -> dict[str, Tensor]:
    try:
        pose = np.array(viewpoint, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        pose = np.empty(0)
    if pose.shape != (3,) or not (np.abs(pose) < LARGEST_COORDINATE).all():
        raise InputError(f"a viewpoint is three numbers: x, y and the heading in radians; got {viewpoint!r}")
    placed = turn_xy(pose, placement.angle) - [*placement.origin[:2], -placement.angle]
    return {"viewpoints": torch.tensor(placed[None], dtype=torch.float32)}
