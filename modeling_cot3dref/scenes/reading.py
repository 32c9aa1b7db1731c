"""The options that say how to read a user's files."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from .readers.table_files import read_text
from .units_and_axes import Frame

# In the order of mmdetection3d's datasets.
CLASS_LISTS = {
    "sunrgbd": "bed,table,sofa,chair,toilet,desk,dresser,night stand,bookshelf,bathtub",
    "scannet": "cabinet,bed,chair,sofa,table,door,window,bookshelf,picture,counter,desk,curtain,refrigerator,"
    "shower curtain,toilet,sink,bathtub,garbage bin",
    "s3dis": "table,chair,sofa,bookcase,board",
    "kitti": "pedestrian,cyclist,car",
}
POINT_COLUMNS = range(3, 65)


@dataclass(frozen=True)
class Reading:
    """What the user stated. It is hashable, so it can be part of a cache's key. `load_scenes` explains the options."""

    up: str | None = None
    units: str | None = None
    left_handed: bool = False
    columns: tuple[tuple[str, str], ...] = ()
    classes: tuple[str, ...] = ()
    min_score: float | None = None
    point_columns: int | None = None

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Reading":
        """From options as users write them. None stands for the default."""
        if unknown := [name for name in options if name not in READING_OPTIONS]:
            raise InputError(f"unknown option {unknown[0]!r}; a scene is read with {', '.join(READING_OPTIONS)}")
        up, units, left_handed, columns, classes, score, width = map(options.get, READING_OPTIONS)
        if not isinstance(left_handed, int | np.bool_ | None):
            raise InputError(f"left_handed is {left_handed!r:.40}; expected True or False")
        if score is not None and not (isinstance(score, int | float | np.number) and -np.inf < score < np.inf):
            raise InputError(f"min_score is {score!r:.40}; expected a number")
        if width is not None and not (isinstance(width, int | np.integer) and width in POINT_COLUMNS):
            raise InputError(f"point_columns is {width!r:.40}; expected a whole number from 3 to {POINT_COLUMNS[-1]}")
        Frame(up, units)
        numbers: tuple[Any, Any] = score, width
        return cls(up, units, bool(left_handed), _columns(columns), _classes(classes), *numbers)

    @property
    def frame(self) -> Frame:
        return Frame(self.up, self.units, self.left_handed)

    def class_names(self, numbers: Iterable[int], source: str) -> list[str]:
        numbers = list(numbers)
        if not self.classes:
            raise InputError(
                f"{source}: labels must be class names, not class numbers; name the classes in order, as in "
                f"--classes bed,table,sofa, or pass --classes with one of {', '.join(CLASS_LISTS)}"
            )
        if unnamed := [number for number in numbers if not 0 <= number < len(self.classes)]:
            raise InputError(f"{source}: has class {unnamed[0]}, but --classes names only 0 to {len(self.classes) - 1}")
        return [self.classes[number] for number in numbers]


READING_OPTIONS = tuple(field.name for field in fields(Reading))


def _columns(columns: Any) -> tuple[tuple[str, str], ...]:
    is_pairs = isinstance(columns, tuple) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in columns)
    if is_pairs or isinstance(columns, Mapping):
        return tuple((str(name), str(heading)) for name, heading in dict(columns).items())
    if isinstance(columns, list):
        columns = ",".join(map(str, columns)) or None
    if columns is None or (isinstance(columns, str) and not columns.strip()):
        return ()
    # A heading may hold a comma.
    pairs = [pair.partition("=") for pair in re.split(r"[,;\s](?=\w+ *=)", str(columns).strip())]
    if not all(name.strip() and heading.strip(",; ") for name, _, heading in pairs):
        raise InputError(f"columns is {columns!r:.60}; expected NAME=HEADING, as in label=Category,room=Zone")
    return tuple((name.strip(), heading.strip(",; ")) for name, _, heading in pairs)


def _classes(classes: Any) -> tuple[str, ...]:
    """A string is never taken for a file's name, since it may come from a page's visitor."""
    if isinstance(classes, os.PathLike):
        classes = read_text(Path(classes))
    if isinstance(classes, str):
        text = CLASS_LISTS.get(classes.strip().lower(), classes).strip().strip(",")
        classes = re.split("\n" if "\n" in text else ",", text) if text else None
    if classes is None:
        return ()
    is_list = isinstance(classes, Iterable) and not isinstance(classes, Mapping | set)
    if not is_list or not all(isinstance(name, str) and name.strip() for name in classes):
        raise InputError(f"classes is {classes!r:.60}; expected the name of each class, in order")
    return tuple(name.strip() for name in classes)
