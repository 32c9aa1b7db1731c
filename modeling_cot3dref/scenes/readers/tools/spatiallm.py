"""SpatialLM's layouts: a line such as `bbox_0=Bbox(sofa,...)` for each wall, door, window and object."""

import re

import numpy as np

from ....errors import InputError
from ....limits import MAX_OBJECTS, check_limit
from ...scene import Scene
from .oriented_boxes import SURFACE_THICKNESS, OrientedBox, in_words, numbers, upright_scene, yaw_axes

_ENTITY = re.compile(r"(\w+)\s*=\s*(wall|door|window|bbox)\s*\((.*)\)", re.IGNORECASE)
_NUMBER_COUNTS = {"wall": 8, "door": 5, "window": 5, "bbox": 7}


def is_spatiallm(start: str) -> bool:
    return any(_ENTITY.match(line.strip()) for line in start.splitlines())


def read_spatiallm(text: str, source: str) -> Scene:
    """An object's id is the name on its line. Text above the first of them is a title."""
    entities = []
    for number, line in enumerate(map(str.strip, text.splitlines()), start=1):
        if entity := _ENTITY.fullmatch(line):
            entities.append((number, entity[1], entity[2].lower(), [value.strip() for value in entity[3].split(",")]))
            check_limit(len(entities), MAX_OBJECTS, "objects", source)
        elif line and not line.startswith("#") and (entities or "=" in line):
            raise InputError(f"{source}, line {number}: expected a Wall, Door, Window or Bbox; is it cut off?")
    boxes: dict[int, OrientedBox] = {}
    walls: dict[str, OrientedBox] = {}
    for number, name, kind, values in sorted(entities, key=lambda entity: entity[2] != "wall"):
        try:
            row = numbers(values[kind != "wall" :], _NUMBER_COUNTS[kind])
        except ValueError:
            raise InputError(f"{source}, line {number}: a {kind} needs {_NUMBER_COUNTS[kind]} finite numbers") from None
        if kind == "wall":
            boxes[number] = walls[name] = _wall(name, row)
        elif kind == "bbox":
            boxes[number] = OrientedBox(name, in_words(values[0]), row[:3], yaw_axes(row[3]), row[4:])
        elif wall := walls.get(values[0]):
            boxes[number] = OrientedBox(name, kind, row[:3], wall.axes, np.array([row[3], wall.size[1], row[4]]))
        else:
            raise InputError(f"{source}, line {number}: the {kind} is in {values[0]!r:.40}, and there is no such wall")
    return upright_scene([boxes[number] for number in sorted(boxes)], source)


def _wall(name: str, row: np.ndarray) -> OrientedBox:
    """From the two ends of its foot, its height and its thickness."""
    start, end, (height, thickness) = row[:3], row[3:6], row[6:]
    x, y, _ = end - start
    size = np.array([np.hypot(x, y), thickness or SURFACE_THICKNESS, height])
    return OrientedBox(name, "wall", (start + end) / 2 + [0, 0, height / 2], yaw_axes(np.arctan2(y, x)), size)
