"""Replica's `info_semantic.json`, which has z up like the mesh beside it."""

from typing import Any

from scipy.spatial.transform import Rotation

from ...reading import Reading
from ...scene import Scene
from .oriented_boxes import OrientedBox, has_records, in_words, numbers, read_records, upright_scene


def is_replica(document: Any) -> bool:
    return isinstance(document, dict) and has_records(document.get("objects"), "oriented_bbox")


def read_replica(document: Any, source: str, reading: Reading) -> Scene:
    return upright_scene(read_records(document["objects"], _box, f"{source}, objects"), source)


def _box(record: Any) -> OrientedBox:
    """`abb` is in a frame of the box's own, its centre too. The quaternion is x, y, z, w."""
    box, pose = record["oriented_bbox"]["abb"], record["oriented_bbox"]["orientation"]
    axes = Rotation.from_quat(numbers(pose["rotation"], 4)).as_matrix().T
    centre = numbers(box["center"], 3) @ axes + numbers(pose["translation"], 3)
    label = in_words(record["class_name"].replace("undefined", "object"))
    return OrientedBox(record["id"], label, centre, axes, numbers(box["sizes"], 3))
