"""Boxes that are turned any way, as a scene of upright ones."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....errors import InputError
from ....limits import LARGEST_COORDINATE, MAX_OBJECTS, check_limit
from ...scene import Scene, class_name
from ..table_values import cell_text, parse_ids

SURFACE_THICKNESS = 0.05  # metres, for a wall, door or window that has none
RECORD_FAULTS = (LookupError, TypeError, ValueError, AttributeError, OverflowError, StopIteration)


class OrientedBox(NamedTuple):
    """The rows of `axes` (3, 3) are the unit vectors along which `size` (3,) is measured."""

    object_id: Any
    label: str
    centre: np.ndarray
    axes: np.ndarray
    size: np.ndarray

    def transformed(self, matrix: np.ndarray) -> "OrientedBox":
        """`matrix` (3, 3) turns or mirrors row vectors."""
        return self._replace(centre=self.centre @ matrix, axes=self.axes @ matrix)


def numbers(values: Any, *shape: int) -> np.ndarray:
    array = np.array(values, dtype=np.float64)
    if array.size != np.prod(shape) or not (np.abs(array) < LARGEST_COORDINATE).all():
        raise ValueError(f"expected {np.prod(shape)} finite numbers, not {values!r:.40}")
    return array.reshape(shape)


def yaw_axes(yaw: float) -> np.ndarray:
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])


def in_words(name: str) -> str:
    """`CoffeeMachine`, `coffee_machine` and `coffee-machine` are a coffee machine."""
    return class_name(name.replace("-", " ")) or "object"


def has_records(records: Any, *keys: str) -> bool:
    """Whether it is a list of dicts of which the first has these keys."""
    return isinstance(records, list) and bool(records) and isinstance(records[0], dict) and set(keys) <= set(records[0])


def read_records(records: Any, read: Callable[[Any], Any], where: str) -> list[Any]:
    """`read` of each record, naming the one that it fails on."""
    if not isinstance(records, list):
        raise InputError(f"{where}: expected a list")
    check_limit(len(records), MAX_OBJECTS, "objects", where)
    results = []
    for position, record in enumerate(records):
        try:
            results.append(read(record))
        except RECORD_FAULTS as error:
            cause = f"has no {error}" if isinstance(error, KeyError) else f"cannot be read ({error!s:.100})"
            raise InputError(f"{where}[{position}]: {' '.join(cause.split())}") from None
    return results


def upright_scene(boxes: Sequence[OrientedBox], source: str) -> Scene:
    """Each box's yaw is that of its first axis that lies flat. A tilted box becomes the upright one around it."""
    if not boxes:
        raise InputError(f"{source}: there are no objects")
    check_limit(len(boxes), MAX_OBJECTS, "objects", source)
    ids = parse_ids([cell_text(box.object_id) for box in boxes])
    if repeated := [object_id for object_id, count in Counter(ids).items() if count > 1 or object_id == ""]:
        raise InputError(f"{source}: the id {repeated[0]!r:.60} is empty or used twice")
    rows, yaws = [], []
    for object_id, (_, _, centre, axes, size) in zip(ids, boxes, strict=True):
        if (size < 0).any() or not np.allclose(axes @ axes.T, np.eye(3), atol=0.05):
            raise InputError(f"{source}, object {object_id!r:.60}: a size is negative, or the rotation is not one")
        along = axes[int(np.abs(axes[:, 2]).argmax() == 0)]
        yaws.append(np.arctan2(along[1], along[0]))
        rows.append([*centre, *(size @ np.abs(axes @ yaw_axes(yaws[-1]).T))])
    return Scene(ids, tuple(box.label for box in boxes), np.array(rows), yaws=np.array(yaws) + 0.0)


def distinct_names(kinds: Iterable[str]) -> list[str]:
    """Two bedrooms are `bedroom 1` and `bedroom 2`."""
    kinds = list(kinds)
    totals, seen = Counter(kinds), Counter[str]()
    names = []
    for kind in kinds:
        seen[kind] += 1
        names.append(f"{kind} {seen[kind]}" if totals[kind] > 1 or kind == "room" else kind)
    return names
