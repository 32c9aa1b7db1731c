"""Join rooms into one scene: side by side, and on storeys."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from modeling_cot3dref.scenes.scene import Scene

WALL_THICKNESS = 0.1
WIDEST_GAP = 1.5
STOREY_HEIGHTS = (2.6, 3.4)


def join_rooms(
    rooms: Sequence[Scene], rng: np.random.Generator, storeys: int = 1, names: Sequence[str] | None = None
) -> Scene:
    """The rooms, moved but never turned, so that none overlaps another. Any of them may end up anywhere.

    Objects keep the order of the rooms given and are numbered from 0. The scene has the first room's `scan_id`, and no
    points. Where only some rooms have scores, the others' labels are certain and score 1.
    """
    low = np.array([(room.aligned_boxes[:, :3] - room.aligned_boxes[:, 3:] / 2).min(0) for room in rooms])
    high = np.array([(room.aligned_boxes[:, :3] + room.aligned_boxes[:, 3:] / 2).max(0) for room in rooms])
    sizes, corners, level = high - low, np.zeros((len(rooms), 3)), 0.0
    for storey in np.array_split(rng.permutation(len(rooms)), min(storeys, len(rooms))):
        corners[storey, :2], corners[storey, 2] = _floor_plan(sizes[storey, :2], rng), level
        level += max(rng.uniform(*STOREY_HEIGHTS), sizes[storey, 2].max() + WALL_THICKNESS)

    counts = [len(room) for room in rooms]
    boxes = np.concatenate([room.boxes for room in rooms])
    boxes[:, :3] += np.repeat(corners - low, counts, axis=0)
    predicted = tuple(chain.from_iterable(room.predicted_labels or room.labels for room in rooms))
    return Scene(
        object_ids=tuple(range(len(boxes))),
        labels=tuple(chain.from_iterable(room.labels for room in rooms)),
        boxes=boxes,
        scan_id=rooms[0].scan_id,
        colors=_join_column([room.colors for room in rooms], counts, [np.nan] * 3),
        yaws=_join_column([room.yaws for room in rooms], counts, 0.0),
        scores=_join_column([room.scores for room in rooms], counts, 1.0),
        predicted_labels=predicted if any(room.predicted_labels for room in rooms) else None,
        rooms=None if names is None else tuple(np.repeat(np.array(names, dtype=object), counts)),
    )


def _floor_plan(sizes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(R, 2) the low corners of rooms of these (R, 2) sizes, in rows that run along x or along y."""
    along, across = rng.permutation(2)
    per_row = rng.integers(max(1, int(len(sizes) ** 0.5)), len(sizes) + 1)
    gaps = np.where(rng.random(sizes.shape) < 0.6, WALL_THICKNESS, rng.uniform(0, WIDEST_GAP, sizes.shape))
    corners, row_start = np.zeros_like(sizes), 0.0
    for first in range(0, len(sizes), per_row):
        row = slice(first, first + per_row)
        steps, depths = sizes[row, along] + gaps[row, along], sizes[row, across]
        corners[row, along] = np.cumsum(steps) - steps
        corners[row, across] = row_start + (depths.max() - depths) * rng.integers(2)
        row_start += depths.max() + gaps[first, across]
    return corners


def _join_column(
    parts: Sequence[np.ndarray | None], counts: Sequence[int], default: float | list[float]
) -> np.ndarray | None:
    if all(part is None for part in parts):
        return None
    return np.concatenate(
        [np.array([default] * count) if part is None else part for part, count in zip(parts, counts, strict=True)]
    )
