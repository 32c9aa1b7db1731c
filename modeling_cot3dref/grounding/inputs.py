"""Scenes as the padded tensors that `encode_scene` takes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import InputError
from ..limits import LARGEST_COORDINATE
from ..nn.padding import pad_objects
from ..scenes.box_geometry import footprint_areas, lower_corners, upper_corners
from ..scenes.scene import Scene, turn_xy
from ..scenes.zones import find_zones


class Placement(NamedTuple):
    """How a scene is put square on the origin: it is turned by `angle`, and then `origin` (3,) is subtracted."""

    boxes: np.ndarray
    angle: float
    origin: np.ndarray
    zones: np.ndarray | None = None


def place(scene: Scene, in_zones: bool = False) -> Placement:
    """Undo the turn that most of the furniture shares, and centre the room, before float32 can lose precision.

    `in_zones`, it is divided into its rooms, and the one with the most objects is centred.
    """
    angle = 0.0
    if scene.yaws is not None:
        angle = -float(np.angle(((footprint_areas(scene.boxes) + 0.1) * np.exp(4j * scene.yaws)).sum())) / 4
        scene = replace(scene, points=None).turned(angle)
    boxes = scene.aligned_boxes.astype(np.float64)
    zones = find_zones(scene) if in_zones else None
    centred = boxes if zones is None else boxes[zones == np.bincount(zones).argmax()]
    lowest, highest = lower_corners(centred).min(0), upper_corners(centred).max(0)
    origin = np.array([*(lowest + highest)[:2] / 2, lowest[2]])
    boxes[:, :3] -= origin
    return Placement(boxes, angle, origin, zones)


def as_it_stands(scene: Scene) -> Placement:
    return Placement(scene.aligned_boxes, 0.0, np.zeros(3))


def layout_inputs(scenes: Sequence[Scene], placements: Sequence[Placement]) -> dict[str, Tensor]:
    colors = [np.full((len(scene), 3), np.nan) if scene.colors is None else scene.colors / 255 for scene in scenes]
    scores = [np.full(len(scene), np.nan) if scene.scores is None else _relative(scene.scores) for scene in scenes]
    zones = [placement.zones for placement in placements if placement.zones is not None]
    return ({"zones": pad_objects(zones, 0, np.int64)} if any(map(np.any, zones)) else {}) | {
        "boxes": pad_objects([placement.boxes for placement in placements]),
        "object_mask": pad_objects([np.ones(len(scene)) for scene in scenes], dtype=bool),
        "colors": pad_objects(colors, np.nan),
        "scores": pad_objects(scores, 1),
    }


def _relative(scores: np.ndarray) -> np.ndarray:
    """Percentages mean the same as fractions."""
    return scores / np.nanmax(scores, initial=1)


def point_inputs(
    samples: Sequence[np.ndarray], placements: Sequence[Placement], mean_color: Sequence[float]
) -> dict[str, Tensor]:
    """`samples` holds each scene's (n, P, 6) sampled points, with rgb in 0-255."""
    points = [turn_xy(sample, placement.angle) for sample, placement in zip(samples, placements, strict=True)]
    for sample in points:
        sample[..., 3:] = np.nan_to_num(sample[..., 3:] / 256 - np.array(mean_color, np.float32))
    return {"points": pad_objects(points)}


def checked_viewpoint(viewpoint: Any) -> tuple[float, ...]:
    try:
        pose = np.array(viewpoint, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        pose = np.empty(0)
    if pose.shape != (3,) or not (np.abs(pose) < LARGEST_COORDINATE).all():
        raise InputError(f"a viewpoint is three numbers: x, y and the heading in radians; got {viewpoint!r}")
    return tuple(pose.tolist())


def viewpoint_inputs(viewpoints: Sequence[Any], placements: Sequence[Placement]) -> dict[str, Tensor]:
    """One for each scene, or None."""
    placed = np.full((len(placements), 3), np.nan, np.float32)
    for row, viewpoint, (_, angle, origin, _) in zip(placed, viewpoints, placements, strict=True):
        if viewpoint is not None:
            row[:] = turn_xy(np.array(checked_viewpoint(viewpoint)), angle) - [*origin[:2], -angle]
    return {} if np.isnan(placed).all() else {"viewpoints": torch.from_numpy(placed)}
