"""Dividing a scene into zones: its rooms, as far as names, floors, walls and empty space tell them apart."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from .box_geometry import axis_overlaps, footprint_areas, footprint_shares, lower_corners, pairwise, upper_corners
from .scene import Scene, class_name, normalize_label

APART = 4.0  # Metres of empty space, across which nothing belongs together.
LOWEST_STOREY, LEVEL_TOLERANCE, STANDING_HEIGHT = 2.15, 0.3, 0.4
FEWEST_STANDING, FLAT = 3, 0.25
SMALLEST_FLOOR, THICKEST_FLOOR, SAME_FLOOR_SHARE = 1.5, 0.8, 0.5
OFF_FLOOR, FEWEST_ON_FLOOR, FEWEST_IN_ROOM = 0.8, 3, 6
LARGEST_ROOM = 110.0  # Square metres. Only a larger space without floors is divided at its walls.
NEIGHBOURS, NEIGHBOUR_GAP = 12, 1.2
WALL_MIN_HEIGHT, WALL_MIN_LENGTH, WALL_MAX_THICKNESS = 1.2, 0.8, 0.6


def find_zones(scene: Scene) -> np.ndarray:
    """(N,) each object's zone, counted from 0. One room is one zone, and a stray object is a zone of its own."""
    boxes = scene.aligned_boxes
    gaps = _gaps(boxes)
    if scene.rooms and any(scene.rooms):
        names = np.array([normalize_label(room) for room in scene.rooms])
        groups = _with_nearest(np.where(names == "", -1, np.unique(names, return_inverse=True)[1]), boxes, gaps)
    else:
        is_floor = _floors(scene)
        groups = np.zeros(len(scene), np.int64)
        areas = _components(gaps < APART)
        for area in range(areas.max() + 1):
            members = np.flatnonzero(areas == area)
            storeys = _storeys(boxes[members], is_floor[members])
            for storey in np.unique(storeys):
                part = members[storeys == storey]
                groups[part] = groups.max() + 1 + _rooms(boxes[part], is_floor[part], gaps[np.ix_(part, part)])
    return _components((groups[:, None] == groups) & (gaps < APART))


def _gaps(boxes: np.ndarray) -> np.ndarray:
    """(N, N) the distances between boxes, an axis at a time, so that a large scene takes little memory."""
    centres = (boxes[:, :3] - np.median(boxes[:, :3], axis=0)).astype(np.float32)
    halves = (boxes[:, 3:] / 2).astype(np.float32)
    along = (np.abs(at[:, None] - at) - (half[:, None] + half) for at, half in zip(centres.T, halves.T, strict=True))
    return np.sqrt(np.sum([gap.clip(min=0) ** 2 for gap in along], axis=0))


def _components(linked: np.ndarray) -> np.ndarray:
    if linked.all(1).any():
        return np.zeros(len(linked), np.int64)
    return connected_components(coo_array(linked), directed=False)[1].astype(np.int64)


def _with_nearest(groups: np.ndarray, boxes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Objects of group -1 join the group of the nearest other object."""
    lost, placed = np.flatnonzero(groups < 0), np.flatnonzero(groups >= 0)
    if not len(placed):
        return np.zeros_like(groups)
    distances = gaps[np.ix_(lost, placed)] + 0.3 * np.linalg.norm(boxes[lost, None, :3] - boxes[placed, :3], axis=-1)
    joined = groups.copy()
    joined[lost] = groups[placed[distances.argmin(1)]]
    return joined


def _floors(scene: Scene) -> np.ndarray:
    boxes = scene.aligned_boxes
    is_named = np.array([class_name(label) in ("floor", "ground") for label in scene.labels])
    return is_named & (footprint_areas(boxes) > SMALLEST_FLOOR) & (boxes[:, 5] < THICKEST_FLOOR)


def _storeys(boxes: np.ndarray, is_floor: np.ndarray) -> np.ndarray:
    """(N,) A storey begins well above the one before: at a floor, or where furniture stands and little reaches past."""
    bottoms = np.where(is_floor, boxes[:, 2], lower_corners(boxes)[:, 2])
    may_stand = (boxes[:, 5] > STANDING_HEIGHT) & (boxes[:, 3:5].min(1) > FLAT)
    rises = bottoms - bottoms[:, None]
    standing = ((rises >= 0) & (rises < LEVEL_TOLERANCE) & may_stand).sum(1)
    passing = ((rises < -LEVEL_TOLERANCE) & (rises + boxes[:, 5] > LEVEL_TOLERANCE)).sum(1)
    is_level = is_floor | (may_stand & (standing >= np.maximum(passing, FEWEST_STANDING)))
    levels = [bottoms[is_level].min(initial=np.quantile(bottoms, 0.1))]
    for level in np.sort(bottoms[is_level]).tolist():
        if level > levels[-1] + LOWEST_STOREY:
            levels.append(level)
    return np.searchsorted(levels[1:], boxes[:, 2] + 0.05)


def _rooms(boxes: np.ndarray, is_floor: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """(N,) the rooms of one storey."""
    floors = boxes[is_floor]
    is_large = np.prod(upper_corners(boxes).max(0)[:2] - lower_corners(boxes).min(0)[:2]) > LARGEST_ROOM
    groups = np.full(len(boxes), -1)
    if len(floors):
        shares = pairwise(footprint_shares, floors)
        floor_groups = _components(np.minimum(shares, shares.T) > SAME_FLOOR_SHARE)
        outside = np.linalg.norm(axis_overlaps(boxes[:, None], floors)[..., :2].clip(max=0), axis=-1)
        beyond_edge = (np.abs(boxes[:, None, :2] - floors[:, :2]) - floors[:, 3:5] / 2).max(-1)
        # The box of a large floor may hold a small room's too.
        costs = np.where(beyond_edge < 0, -1 / footprint_areas(floors), outside + beyond_edge)
        groups = np.where(outside.min(1) < OFF_FLOOR, floor_groups[costs.argmin(1)], -1)
        groups[is_floor] = floor_groups
        groups[np.bincount(groups + 1)[groups + 1] < FEWEST_ON_FLOOR] = -1
    if (is_large or groups.max() > 0) and (groups < 0).sum() >= FEWEST_IN_ROOM:
        rest = np.flatnonzero(groups < 0)
        walled = _between_walls(boxes[rest], gaps[np.ix_(rest, rest)])
        groups[rest] = np.where(walled < 0, -1, groups.max() + 1 + walled)
    return _with_nearest(groups, boxes, gaps)


def _between_walls(boxes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """(N,) groups of neighbours with no wall between them; -1 for walls, and for groups too small to be a room."""
    thickness, length = np.sort(boxes[:, 3:5]).T
    is_wall = (boxes[:, 5] > WALL_MIN_HEIGHT) & (length > 2 * WALL_MIN_LENGTH) & (thickness < WALL_MAX_THICKNESS)
    # A flat thing, such as a door or a picture, may lie inside a wall and so touch both of its sides.
    is_link = ~is_wall & ((thickness > FLAT) | (length < 0.5))
    distances = np.where(is_link & ~np.eye(len(boxes), dtype=bool), gaps, np.inf)
    nearest = np.argsort(distances, axis=1)[:, :NEIGHBOURS]
    starts, ends = np.repeat(np.arange(len(boxes)), nearest.shape[1]), nearest.ravel()
    kept = is_link[starts] & (distances[starts, ends] < NEIGHBOUR_GAP)
    starts, ends = starts[kept], ends[kept]
    is_open = ~_crossings(boxes[starts, :2], boxes[ends, :2], boxes[is_wall]).any(1)
    linked = np.eye(len(boxes), dtype=bool)
    linked[starts[is_open], ends[is_open]] = True
    groups = _components(linked)
    return np.where(np.bincount(groups)[groups] >= FEWEST_IN_ROOM, groups, -1)


def _crossings(starts: np.ndarray, ends: np.ndarray, walls: np.ndarray) -> np.ndarray:
    """(L, W) whether the line from each of `starts` to its end (L, 2) passes through the middle of each wall."""
    across = walls[:, 3:5].argmin(1)
    numbers, along = np.arange(len(walls)), 1 - across
    before, after = (points[:, across] - walls[numbers, across] for points in (starts, ends))
    share = before / np.where(before == after, 1, before - after)
    meeting = starts[:, along] + share * (ends - starts)[:, along]
    return (before * after < 0) & (np.abs(meeting - walls[numbers, along]) < walls[numbers, 3 + along] / 2 + 0.1)
