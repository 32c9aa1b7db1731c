"""Object tables, from a file or from memory, as scenes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...limits import LARGEST_COORDINATE, MAX_OBJECTS, check_limit
from ..notes import note
from ..reading import Reading
from ..scene import Scene, normalize_label
from .table_files import Columns, listed, offer_columns, table_from_records, unwrap_records
from .table_values import Cells, cell_text, colors_in_bytes, parse_ids

CENTRE, SIZE, RGB = ("cx", "cy", "cz"), ("sx", "sy", "sz"), ("r", "g", "b")
LOWER, UPPER = ("xmin", "ymin", "zmin"), ("xmax", "ymax", "zmax")

# Columns whose cells are lists, and the columns that they stand for.
VECTOR_COLUMNS = {"box": CENTRE + SIZE, "center": CENTRE, "size": SIZE, "min": LOWER, "max": UPPER, "color": RGB}
_OTHER_NAMES = {
    "label": "labels class class_name category name",
    "scan_id": "scan scene_id scene",
    "object_id": "object_ids id obj_id instance_id",
    "predicted_label": "predicted_labels",
    "yaw": "yaws heading yaw_rad",
    "yaw_degrees": "yaw_deg",
    "score": "scores confidence",
    "room": "rooms room_name",
    "r": "red",
    "g": "green",
    "b": "blue",
    "box": "boxes",
    "center": "centers centre centres",
    "size": "sizes",
    "color": "colors colour colours rgb",
}
for _axis in "xyz":
    _OTHER_NAMES |= {
        f"c{_axis}": f"c{_axis}_m {_axis} center_{_axis} centre_{_axis}",
        f"s{_axis}": f"s{_axis}_m d{_axis} size_{_axis}",
        f"{_axis}min": f"min_{_axis}",
        f"{_axis}max": f"max_{_axis}",
    }
ALIASES = {other: name for name, others in _OTHER_NAMES.items() for other in others.split()}
# VLA-3D's headings. Its rows leave out the last of their three colours at will.
LAST_COLUMNS = ("object_color_scheme_average_dist1", "object_color_scheme_average_dist2")
FALLBACKS = {"raw_label": "label", "object_bbox_heading": "yaw"} | {f"object_color_{part}1": part for part in RGB}
for _axis in "xyz":
    FALLBACKS |= {f"object_bbox_c{_axis}": f"c{_axis}", f"object_bbox_{_axis}length": f"s{_axis}"}

_ID_HEADING = re.compile(r"(?i:(^|[\W_])(u?u?id|guid|identifier|no|nr|number)\.?$)|[a-z](ID|Id)$|[#№]$")
_OTHER_THINGS_ID = re.compile("cat|class|label|type|semantic|nyu|model|parent|group|room|region|floor|frame|scan|scene")


def object_columns(source: str, reading: Reading) -> Columns:
    chosen = {ALIASES.get(name.lower(), name.lower()): heading for name, heading in reading.columns}
    if unknown := [name for name in chosen if name not in _OTHER_NAMES]:
        known = ("label", "object_id", *CENTRE, *SIZE, "xmin ... zmax", "yaw", "yaw_degrees", "room", "scan_id", *RGB)
        raise InputError(f"--columns takes NAME=HEADING, and {unknown[0]!r} is no such name: {', '.join(known)}, score")
    if len(set(chosen.values())) < len(chosen):
        raise InputError("--columns gives one heading two meanings; copy that column in the table")
    return Columns(source, ["label"], ALIASES, FALLBACKS, chosen, LAST_COLUMNS)


def object_table_in_memory(data: Any, columns: Columns) -> Cells:
    """From a DataFrame, a dict of columns or a list of dicts. Rows count from 0."""
    if isinstance(data, dict) and columns.missing(data):
        data = unwrap_records(data, columns) or data
    if isinstance(data, Sequence):
        return Cells(table_from_records(data, pd.RangeIndex(len(data), name="row"), columns), columns.source)
    if isinstance(data, pd.DataFrame):
        data = _with_named_index_as_columns(data)
    headings, values = zip(*data.items(), strict=True) if len(data.keys()) else ((), ())
    named = dict(zip(columns.checked_names(headings), map(_as_list, values), strict=True))
    lengths = {name: len(column) for name, column in named.items() if isinstance(column, list)}
    if "label" not in lengths or len(set(lengths.values())) > 1:
        raise InputError(f"{columns.source}: labels and other columns must be lists of one length, not {lengths}")
    index = pd.RangeIndex(lengths["label"], name="row")
    table = pd.DataFrame({name: pd.Series(column, index=index, dtype=object) for name, column in named.items()})
    return Cells(table, columns.source)


def _with_named_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(level=levels) if levels else frame


def _as_list(column: Any) -> Any:
    if hasattr(column, "tolist"):
        return column.tolist()
    return list(column) if isinstance(column, Iterable) and not isinstance(column, str | bytes) else column


class ObjectTable:
    """The parsed columns of an object table. `rows` gives the row positions of each scan.

    A table may hold only ids and labels, to go with a point cloud. Its boxes are then NaN.
    `headings` are the columns' as written, and `regions` the names of the rooms that `region_id` numbers.
    """

    def __init__(
        self,
        cells: Cells,
        headings: Mapping[str, str],
        default_scan_id: str | None,
        reading: Reading,
        regions: Mapping[str, str],
    ) -> None:
        if cells.table.empty:
            raise InputError(f"{cells.source}: the table has no objects")
        cells = _spread_vectors(cells)
        self.labels = _labels(cells, reading)
        scan_ids = cells.texts("scan_id") if cells.has("scan_id") else []
        self.ids = cells.filled_texts("object_id") if cells.has("object_id") else _other_ids(cells, headings, scan_ids)
        self.labels_only = self.ids is not None and not any(map(cells.has, CENTRE + SIZE + LOWER + UPPER))
        self.boxes = np.full((len(self.labels), 6), np.nan) if self.labels_only else _boxes(cells, headings, reading)
        self.colors = _colors(cells)
        self.yaws = _yaws(cells)
        self.scores = _optional_numbers(cells, "score", default=1.0)
        self.min_score = reading.min_score
        self.predicted_labels = cells.texts("predicted_label") if cells.has("predicted_label") else None
        self.rooms = _rooms(cells, regions)
        self.names_scans = any(scan_ids)
        if self.names_scans:
            cells.refuse(np.array([not scan_id for scan_id in scan_ids]), ["scan_id"], "every row needs one")
            _refuse_respelt_scans(cells, scan_ids)
        self.rows: dict[str | None, list[int]] = {}
        for row, scan_id in enumerate(scan_ids if self.names_scans else [default_scan_id] * len(self.labels)):
            self.rows.setdefault(scan_id, []).append(row)
        self._places = Cells(cells.table[[]], cells.source)

    def describe(self, scan_id: str | None) -> str:
        return self._places.source if len(self.rows) == 1 else f"{self._places.source}, scan {scan_id!r}"

    def scene(self, scan_id: str | None) -> Scene:
        rows = self.rows[scan_id]
        check_limit(len(rows), MAX_OBJECTS, "objects", self.describe(scan_id))
        ids = tuple(range(len(rows))) if self.ids is None else parse_ids([self.ids[row] for row in rows])
        first_rows: dict[int | str, int] = {}
        for object_id, row in zip(ids, rows, strict=True):
            if first_rows.setdefault(object_id, row) != row:
                where, first = self._places.place(row), self._places.place(first_rows[object_id])
                raise InputError(f"{self._places.source}, {where}: object_id {object_id!r} is already used on {first}")
        guesses = self.predicted_labels
        scene = Scene(
            object_ids=ids,
            labels=tuple(self.labels[row] for row in rows),
            boxes=self.boxes[rows],
            scan_id=scan_id,
            colors=None if self.colors is None else self.colors[rows],
            yaws=None if self.yaws is None else self.yaws[rows],
            scores=None if self.scores is None else self.scores[rows],
            predicted_labels=None if guesses is None else tuple(guesses[row] or "object" for row in rows),
            rooms=tuple(self.rooms[row] for row in rows) if any(self.rooms) else None,
        )
        if self.min_score is None or scene.scores is None:
            return scene
        if not (kept := np.flatnonzero(scene.scores >= self.min_score)).size:
            raise InputError(f"{self.describe(scan_id)}: no object scores {self.min_score:g}; pass a lower --min-score")
        return scene.select(kept)


def _spread_vectors(cells: Cells) -> Cells:
    """Gives each entry of a list-valued column a column of its own."""
    for column, parts in VECTOR_COLUMNS.items():
        if not cells.has(column) or any(map(cells.has, parts)):
            continue
        vectors = [_as_list(value) for value in cells.table[column]]
        if not any(isinstance(vector, list) for vector in vectors):
            continue  # Another column of that name, such as a colour in words.
        vectors = [
            vector if isinstance(vector, list) or cell_text(vector) else [None] * len(parts) for vector in vectors
        ]
        misshapen = [not isinstance(vector, list) or len(vector) != len(parts) for vector in vectors]
        cells.refuse(np.array(misshapen), [column], f"expected [{', '.join(parts)}]")
        spread = pd.DataFrame(vectors, columns=parts, index=cells.table.index, dtype=object)
        cells = Cells(cells.table.assign(**{part: spread[part].to_numpy() for part in parts}), cells.source)
    return cells


def _refuse_respelt_scans(cells: Cells, scan_ids: list[str]) -> None:
    """A row that says `Den` where the others say `den` would silently be missing from its room."""
    spellings: dict[str, str] = {}
    for scan_id in dict.fromkeys(scan_ids):
        if (first := spellings.setdefault(normalize_label(scan_id), scan_id)) != scan_id:
            cause = f"other rows have {first!r:.40}; spell one scan alike, or name two more differently"
            cells.refuse(np.array([other == scan_id for other in scan_ids]), ["scan_id"], cause)


def _other_ids(cells: Cells, headings: Mapping[str, str], scan_ids: list[str]) -> list[str] | None:
    """The ids under a heading such as `Item ID` or `#`. Where rows are numbered beside what may be ids, it is said."""
    may_be_ids = False
    for name, heading in headings.items():
        if name in _OTHER_NAMES or not cells.has(name):
            continue
        texts = cells.texts(name)
        is_distinct = all(texts) and len(set(zip(scan_ids or texts, texts, strict=True))) == len(texts)
        is_named = bool(_ID_HEADING.search(heading.strip())) and not _OTHER_THINGS_ID.search(name)
        if is_named and is_distinct:
            return texts
        may_be_ids |= is_named or (is_distinct and not any("." in text for text in texts))
    if may_be_ids:
        note(f"{cells.source}: the rows are numbered from 0 as ids; for your own, pass --columns object_id=HEADING")
    return None


def _rooms(cells: Cells, regions: Mapping[str, str]) -> list[str]:
    if cells.has("room") or not cells.has("region_id"):
        return cells.texts("room") if cells.has("room") else []
    return [
        regions.get(region, "" if region in ("", "-1") else f"room {region}") for region in cells.texts("region_id")
    ]


def _labels(cells: Cells, reading: Reading) -> list[str]:
    nested = [isinstance(label, list | dict) for label in cells.table["label"].tolist()]
    cells.refuse(np.array(nested), ["label"], "expected one class name")
    labels = cells.filled_texts("label")
    if all(re.fullmatch(r"[0-9]{1,9}(\.0+)?", label) for label in labels):
        return reading.class_names((int(float(label)) for label in labels), cells.source)
    return labels


def _boxes(cells: Cells, headings: Mapping[str, str], reading: Reading) -> np.ndarray:
    columns = max(CENTRE + SIZE, LOWER + UPPER, key=lambda layout: sum(map(cells.has, layout)))
    if missing := [column for column in columns if not cells.has(column)]:
        layouts = f"{', '.join(CENTRE + SIZE)} or {', '.join(LOWER + UPPER)}"
        found = listed(headings.values())
        raise InputError(
            f"{cells.source}: no column named {', '.join(missing)} {found}; "
            f"a box needs {layouts}{offer_columns(missing)}"
        )
    numbers = cells.numbers(columns, thousands_marks=",." if reading.units in ("mm", "cm") else ",")
    cells.refuse(~(np.abs(numbers) < LARGEST_COORDINATE), columns, "expected a finite number")
    first, second = numbers[:, :3], numbers[:, 3:]
    if columns == CENTRE + SIZE:
        cells.refuse(second < 0, SIZE, "a size cannot be negative")
        return numbers
    cells.refuse(second < first, UPPER, "the maximum cannot be below the minimum")
    return np.hstack([(first + second) / 2, second - first])


def _colors(cells: Cells) -> np.ndarray | None:
    if not cells.has(*RGB):
        return None
    colors = cells.numbers(RGB)
    cells.refuse((colors < 0) | (colors > 255), RGB, "colours run from 0 to 255, or from 0 to 1")
    colors[np.isnan(colors).any(axis=1)] = np.nan
    return None if np.isnan(colors).all() else colors_in_bytes(colors)


def _yaws(cells: Cells) -> np.ndarray | None:
    yaws = _optional_numbers(cells, "yaw", default=0.0)
    if yaws is None:
        degrees = _optional_numbers(cells, "yaw_degrees", default=0.0)
        return None if degrees is None else np.radians(degrees)
    cells.refuse(np.abs(yaws) > 6.3, ["yaw"], "yaw is in radians; for degrees, name the column yaw_degrees")
    return yaws


def _optional_numbers(cells: Cells, column: str, default: float) -> np.ndarray | None:
    if not cells.has(column):
        return None
    numbers = cells.numbers([column])[:, 0]
    cells.refuse(np.isinf(numbers), [column], "expected a finite number")
    return None if np.isnan(numbers).all() else np.nan_to_num(numbers, nan=default)
