"""Geometry of axis-aligned boxes `[cx, cy, cz, sx, sy, sz]`, for NumPy arrays and PyTorch tensors alike.

Functions of two boxes broadcast over the leading axes; `pairwise` applies one to every pair of a scene.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Array = TypeVar("Array", bound=Any)

EPSILON = 1e-6


def lower_corners(boxes: Array) -> Array:
    """(..., 6) -> (..., 3)"""
    return boxes[..., :3] - boxes[..., 3:] / 2


def upper_corners(boxes: Array) -> Array:
    """(..., 6) -> (..., 3)"""
    return boxes[..., :3] + boxes[..., 3:] / 2


def volumes(boxes: Array) -> Array:
    """(..., 6) -> (...)"""
    return boxes[..., 3] * boxes[..., 4] * boxes[..., 5]


def footprint_areas(boxes: Array) -> Array:
    """(..., 6) -> (...)"""
    return boxes[..., 3] * boxes[..., 4]


def axis_overlaps(first: Array, second: Array) -> Array:
    """Length shared along each axis, (..., 3). A negative length is the gap between the boxes."""
    return upper_corners(first).clip(max=upper_corners(second)) - lower_corners(first).clip(min=lower_corners(second))


def box_distances(first: Array, second: Array) -> Array:
    """Shortest distance between the two boxes, (...); 0 where they touch."""
    return (axis_overlaps(first, second).clip(max=0) ** 2).sum(-1) ** 0.5


def centre_distances(first: Array, second: Array) -> Array:
    """Distance between the centres, (...)."""
    return ((first[..., :3] - second[..., :3]) ** 2).sum(-1) ** 0.5


def heights_above(first: Array, second: Array) -> Array:
    """How far the bottom of `first` is above the top of `second`, (...)."""
    return lower_corners(first)[..., 2] - upper_corners(second)[..., 2]


def footprint_shares(first: Array, second: Array) -> Array:
    """Share of the footprint of `first` that lies over or under `second`, (...)."""
    shared = axis_overlaps(first, second).clip(min=0)
    return shared[..., 0] * shared[..., 1] / footprint_areas(first).clip(min=EPSILON)


def shared_volumes(first: Array, second: Array) -> Array:
    """(...)"""
    return axis_overlaps(first, second).clip(min=0).prod(-1)


def box_ious(first: Array, second: Array) -> Array:
    """Intersection over union of the volumes, (...)."""
    shared = shared_volumes(first, second)
    return shared / (volumes(first) + volumes(second) - shared).clip(min=EPSILON**2)


def rightward(offsets: Array, view_directions: Array) -> Array:
    """How far `offsets` (..., 2+) point to the right of someone who looks along `view_directions` (..., 2+)."""
    return offsets[..., 0] * view_directions[..., 1] - offsets[..., 1] * view_directions[..., 0]


def pairwise(function: Callable[[Array, Array], Array], boxes: Array) -> Array:
    """(..., N, 6) -> (..., N, N, ...), where entry `[i, j]` is `function(boxes[i], boxes[j])`."""
    return function(boxes[..., :, None, :], boxes[..., None, :, :])
