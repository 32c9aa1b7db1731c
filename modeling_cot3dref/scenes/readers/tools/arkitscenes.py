"""ARKitScenes' `*_3dod_annotation.json`."""

from typing import Any

from ...reading import Reading
from ...scene import Scene
from .oriented_boxes import OrientedBox, has_records, in_words, numbers, read_records, upright_scene


def is_arkitscenes(document: Any) -> bool:
    return isinstance(document, dict) and has_records(document.get("data"), "label", "segments")


def read_arkitscenes(document: Any, source: str, reading: Reading) -> Scene:
    return upright_scene(read_records(document["data"], _box, f"{source}, data"), source)


def _box(record: Any) -> OrientedBox:
    """`obbAligned` lies in the scan's mesh; `obb` is in the annotation tool's frame. `objectId` repeats."""
    box = record["segments"]["obbAligned"]
    centre, axes, size = numbers(box["centroid"], 3), numbers(box["normalizedAxes"], 3, 3), box["axesLengths"]
    return OrientedBox(record["uid"], in_words(record["label"]), centre, axes, numbers(size, 3))
