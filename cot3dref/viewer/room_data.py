"""A room and an answer, as the JSON that the viewer draws."""

import base64
import json
import re
from itertools import groupby, product
from typing import Any

import numpy as np

from modeling_cot3dref.scenes.box_geometry import footprint_areas, lower_corners, upper_corners
from modeling_cot3dref.scenes.scene import Scene, class_name

MOST_POINTS = 80_000
MOST_CANDIDATES = 12 * MOST_POINTS  # Of a larger cloud, only this many are considered.
GRID = 2**16 - 1  # Coordinates travel as 16-bit steps across the room.
CELL_STRIDES, REACH = np.array([1, 256, 256**2]), 2
AXIS_LIGHT = np.array([0.88, 0.76, 1.0])
SHELL = ("floor", "wall", "ceiling")
SLAB_THICKNESS, LOWEST_CEILING = 0.3, 1.9
SURROUNDINGS = 1.5  # metres around the boxes, where a detector's leave out the walls


def room_data(scene: Scene) -> dict[str, Any]:
    """Objects go by their position in the scene, and ids as text, since JavaScript would round a long number."""
    low, high = lower_corners(scene.aligned_boxes).min(0), upper_corners(scene.aligned_boxes).max(0)
    parts = _shell_parts(scene, low, high)
    yaws = np.zeros(len(scene)) if scene.yaws is None else scene.yaws
    colors = np.full((len(scene), 3), np.nan) if scene.colors is None else scene.colors
    middle = (low + high) / 2
    objects = [
        {
            "id": str(scene.object_ids[position]),
            "label": scene.labels[position] or "object",
            "centre": (box[:3] - middle).round(4).tolist(),
            "size": box[3:].round(4).tolist(),
            "yaw": float(yaws[position]),
            "color": None if np.isnan(colors[position]).any() else colors[position].round().tolist(),
            "part": parts[position],
            "room": scene.rooms[position] if scene.rooms else "",
        }
        for position, box in enumerate(scene.boxes)
    ]
    points = _points(scene, parts, low, high)
    return {"middle": middle.tolist(), "size": (high - low).tolist(), "objects": objects, "points": points}


def answer_data(scene: Scene, result: dict[str, Any]) -> dict[str, Any]:
    """`result` must have been made with `details`. It may also tell its `model`, `pins` and `viewpoint`."""
    steps = [
        {
            "object": scene.index_of(step["object_id"]),
            "runnersUp": [scene.index_of(other["object_id"]) for other in step["alternatives"]],
            "probabilities": np.round(step["probabilities"], 4).tolist(),
        }
        for step in result["chain"]
    ]
    return {
        "words": _words(result),
        "steps": steps,
        "matches": [scene.index_of(match["object_id"]) for match in result["matches"]],
        "phrase": result["chain"][-1]["phrase"],
        "pins": {str(step): str(object_id) for step, object_id in result.get("pins", {}).items()},
        **{key: result.get(key) for key in ("missing", "unmatched", "model", "viewpoint")},
        "json": json.dumps(result),
    }


def _words(result: dict[str, Any]) -> list[dict[str, Any]]:
    """The sentence in runs of characters that belong to one step or to none, and that the room fits or does not."""
    text = result["text"]
    owners: list[int | None] = [None] * len(text)
    for number, step in enumerate(result["chain"]):
        start, end = step["span"]
        owners[start:end] = [number] * (end - start)
    unmatched = np.zeros(len(text), dtype=bool)
    for phrase in result["unmatched"]:
        for found in re.finditer(rf"(?<![^\W_]){re.escape(phrase)}(?![^\W_])", text):
            unmatched[slice(*found.span())] = True
    runs = groupby(zip(owners, unmatched.tolist(), text, strict=True), key=lambda character: character[:2])
    return [{"step": step, "unmatched": flag, "text": "".join(last for *_, last in run)} for (step, flag), run in runs]


def _shell_parts(scene: Scene, low: np.ndarray, high: np.ndarray) -> list[str | None]:
    """Which objects are floor, wall or ceiling: by the label's last word, or without a label by shape."""
    boxes = scene.aligned_boxes
    is_slab = (boxes[:, 5] < SLAB_THICKNESS) & (footprint_areas(boxes) > np.prod((high - low)[:2]) / 2)
    is_upright = (scene.boxes[:, 3:5].min(1) < SLAB_THICKNESS) & (boxes[:, 3:5].max(1) > 1.5) & (boxes[:, 5] > 1.5)
    shapes = np.select([is_slab & (boxes[:, 2] > low[2] + LOWEST_CEILING), is_slab, is_upright], [2, 0, 1], -1)
    nouns = [class_name(label).rpartition(" ")[2].removesuffix("s") for label in scene.labels]
    return [
        noun if noun in SHELL else SHELL[shape] if shape >= 0 and noun in ("", "object") else None
        for noun, shape in zip(nouns, shapes, strict=True)
    ]


def _points(scene: Scene, parts: list[str | None], low: np.ndarray, high: np.ndarray) -> dict[str, Any] | None:
    if scene.points is None or scene.point_objects is None:
        return None
    rows = np.random.default_rng(0).choice(len(scene.points), min(len(scene.points), MOST_CANDIDATES), replace=False)
    points, owners = scene.points[rows], scene.point_objects[rows]
    xyz = points[:, :3].astype(np.float64)
    point_parts = np.array([part or "" for part in parts] + [""])[owners]
    is_overhead = (owners < 0) & (xyz[:, 2] > low[2] + LOWEST_CEILING)  # A ceiling often has no id.
    is_stray = ((xyz < low - SURROUNDINGS) | (xyz > high + SURROUNDINGS)).any(1)
    shown = np.flatnonzero((point_parts != "ceiling") & ~is_overhead & ~is_stray)
    if not len(shown):
        return None
    kept, cells, spacing = _thin(xyz[shown])
    shown = shown[kept]
    # Walls and floors are often sparse, and would look blotchy if lit point by point.
    even_light = np.append(AXIS_LIGHT[scene.aligned_boxes[:, 3:].argmin(1)] ** 0.5, 1)[owners[shown]]
    light = np.where(np.isin(point_parts[shown], SHELL), even_light, _light(cells))
    origin = xyz[shown].min(0)
    step = max(float(np.ptp(xyz[shown], axis=0).max()), 1e-6) / GRID
    return {
        "origin": (origin - (low + high) / 2).tolist(),
        "step": step,
        "spacing": spacing,
        "xyz": _encoded(((xyz[shown] - origin) / step).round(), "<u2"),
        "rgb": _encoded(np.nan_to_num(points[shown, 3:], nan=160).clip(0, 255), "u1"),
        "light": _encoded(255 * light, "u1"),
        "owners": _encoded(owners[shown], "<i2"),
    }


def _thin(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """One of the points (P, 3) in each cell of a grid that is coarse enough: their rows, their cells, and its edge."""
    offsets = xyz - xyz.min(0)
    edge = max(float(offsets.max()), 1e-3) / 200
    while True:
        cells, kept = np.unique(((offsets / edge).astype(np.int64) + REACH) @ CELL_STRIDES, return_index=True)
        if len(kept) <= MOST_POINTS:
            return kept, cells, edge
        edge *= 1.1 * (len(kept) / MOST_POINTS) ** 0.5


def _light(cells: np.ndarray) -> np.ndarray:
    """(P,) brightness. A surface is taken to face along the axis across which the most cells around it are filled."""
    filled = np.zeros(256**3, dtype=bool)
    filled[cells] = True
    counts = np.zeros((3, len(cells)))
    for axis, first, second in product(range(3), range(-REACH, REACH + 1), range(-REACH, REACH + 1)):
        counts[axis] += filled[cells + np.delete(CELL_STRIDES, axis) @ [first, second]]
    return AXIS_LIGHT @ counts**4 / (counts**4).sum(0)


def _encoded(values: np.ndarray, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
