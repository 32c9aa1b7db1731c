"""AI2-THOR's `event.metadata`, or its list of `objects`. Like Unity, it is left-handed with y up."""

from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...reading import Reading
from ...scene import Scene
from ...units_and_axes import Frame
from .oriented_boxes import OrientedBox, has_records, in_words, numbers, read_records, upright_scene


def is_thor(document: Any) -> bool:
    return has_records(_objects(document), "objectId", "axisAlignedBoundingBox")


def read_thor(document: Any, source: str, reading: Reading) -> Scene:
    matrix = Frame(left_handed=True).matrix("y")
    boxes = read_records(_objects(document), _box, f"{source}, objects")
    return upright_scene([box.transformed(matrix) for box in boxes], source)


def _objects(document: Any) -> Any:
    return document.get("objects") if isinstance(document, dict) else document


def _vector(named: Any) -> np.ndarray:
    return numbers([named[axis] for axis in "xyz"], 3)


def _box(record: Any) -> OrientedBox:
    """Only what can be moved has an oriented box. The others keep their yaw if it is square to the world's axes."""
    axes = Rotation.from_euler("zxy", _vector(record["rotation"])[[2, 0, 1]], degrees=True).as_matrix().T
    if corners := (record.get("objectOrientedBoundingBox") or {}).get("cornerPoints"):
        corners = numbers(corners, 8, 3)
        centre, size = corners.mean(0), np.ptp(corners @ axes.T, axis=0)
    else:
        axes = axes.round() if np.allclose(axes, axes.round(), atol=0.01) else np.eye(3)
        aligned = record["axisAlignedBoundingBox"]
        centre, size = _vector(aligned["center"]), np.abs(axes) @ _vector(aligned["size"])
    return OrientedBox(record["objectId"], in_words(record["objectType"]), centre, axes, size)
