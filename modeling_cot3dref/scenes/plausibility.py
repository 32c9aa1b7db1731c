"""Tells from the furniture whether a room is in metres, and which way is up.

A false alarm blocks a good file, so each test wants several witnesses and a wide margin.
"""

from collections.abc import Mapping

import numpy as np

from .box_geometry import lower_corners, upper_corners
from .scene import Scene, normalize_label

# The usual longest side in metres, by the last word of the label.
USUAL_LENGTHS = {
    noun: length
    for length, nouns in {
        0.15: "cup mug",
        0.45: "backpack bin bottle can keyboard lamp laptop microwave monitor pillow sink stool towel",
        0.8: "armchair chair nightstand picture toilet tv",
        1.4: "bathtub cabinet desk dresser shelf table",
        2.0: "bed bookcase bookshelf couch door fridge refrigerator sofa wardrobe",
    }.items()
    for noun in nouns.split()
}
LARGEST_USUAL_OBJECT = 60.0  # metres: without known labels, the scene may be a street of buildings

STANDING = {"armchair", "bathtub", "bed", "bin", "bookcase", "bookshelf", "can", "chair", "couch", "desk", "door"}
STANDING |= {"dresser", "fridge", "nightstand", "refrigerator", "sofa", "stool", "table", "toilet", "wardrobe"}
UPRIGHT = {"curtain", "door", "mirror", "monitor", "picture", "tv", "wall", "whiteboard", "window"}
UNDERFOOT = {"carpet", "floor", "rug"}
FEWEST_WITNESSES = 4
FLOOR_WEIGHT = 3
GROUND_TOLERANCE = 0.3  # metres
TALLEST_USUAL_ROOM = 4.0


def _nouns(scene: Scene) -> list[str]:
    return [normalize_label(label).rpartition(" ")[2] for label in scene.labels]


def evident_scale(scene: Scene) -> float | None:
    """How many times too large the objects are, or None if they may well be in metres."""
    longest = scene.boxes[:, 3:].max(axis=1)
    usual = np.array([USUAL_LENGTHS.get(noun, np.nan) for noun in _nouns(scene)])
    known = ~np.isnan(usual) & (longest > 0)
    if not known.any():
        typical = float(np.median(longest))
        return typical if typical > LARGEST_USUAL_OBJECT else None
    scale = float(np.median(longest[known] / usual[known]))
    return None if 0.05 < scale < (2.5 if known.sum() >= 8 else 10) else scale


def evident_up(scene: Scene, rotations: Mapping[str, np.ndarray], assumed: str) -> str | None:
    """The name of a rotation that evidently stands the room upright where `assumed` does not."""
    nouns = _nouns(scene)
    standing, upright, underfoot = (np.isin(nouns, list(kind)) for kind in (STANDING, UPRIGHT, UNDERFOOT))
    centres, sizes = scene.boxes[:, :3], scene.boxes[:, 3:]
    layouts = {up: np.hstack([centres @ turn.T, sizes @ np.abs(turn.T)]) for up, turn in rotations.items()}
    if _lie_on_the_ground(layouts[assumed], flatness=1)[underfoot].any():
        return None
    floored = [up for up, boxes in layouts.items() if _lie_on_the_ground(boxes)[underfoot].any()]
    # Scanned chairs often lack their legs and are level at the top, so only a floor shows a room to be upside down.
    layouts = {up: layouts[up] for up in (assumed, *(floored or ("y", "z", "x")))}
    if not (standing | upright | underfoot).any():
        return _evident_up_without_labels(layouts, assumed)
    votes = {up: _votes(boxes, standing, upright, underfoot) for up, boxes in layouts.items()}
    best = max(votes, key=lambda up: votes[up].sum())
    gain = votes[best].sum() - votes[assumed].sum()
    return best if gain >= max(FEWEST_WITNESSES, len(votes[best]) / 5) and votes[best].mean() >= 0.6 else None


def _reach_the_ground(boxes: np.ndarray, tolerance: float = GROUND_TOLERANCE) -> np.ndarray:
    bottoms = lower_corners(boxes)[:, 2]
    return bottoms < np.quantile(bottoms, 0.1) + tolerance


def _lie_on_the_ground(boxes: np.ndarray, flatness: float = 4) -> np.ndarray:
    return (flatness * boxes[:, 5] < boxes[:, 3:5].min(axis=1)) & (boxes[:, 2] <= np.median(boxes[:, 2]))


def _votes(boxes: np.ndarray, standing: np.ndarray, upright: np.ndarray, underfoot: np.ndarray) -> np.ndarray:
    """For each thing that the labels imply, whether it holds with z up."""
    not_flat = boxes[:, 5] > boxes[:, 3:5].min(axis=1) / 2
    floors = np.repeat(_lie_on_the_ground(boxes)[underfoot], FLOOR_WEIGHT)
    return np.concatenate([_reach_the_ground(boxes)[standing], not_flat[upright], floors])


def _evident_up_without_labels(layouts: Mapping[str, np.ndarray], assumed: str) -> str | None:
    """A room is lower than it is long, and much of what is in it reaches the ground."""
    heights = {up: upper_corners(boxes)[:, 2].max() - lower_corners(boxes)[:, 2].min() for up, boxes in layouts.items()}
    if heights[assumed] < TALLEST_USUAL_ROOM or len(layouts[assumed]) < 10:
        return None
    grounded = {up: _reach_the_ground(boxes, GROUND_TOLERANCE / 2).mean() for up, boxes in layouts.items()}
    lower = [up for up in ("y", "z") if 1.5 < heights[up] < min(TALLEST_USUAL_ROOM, heights[assumed] / 1.2)]
    best = max(lower, key=grounded.__getitem__, default=assumed)
    return best if grounded[best] - grounded[assumed] >= 0.2 else None
