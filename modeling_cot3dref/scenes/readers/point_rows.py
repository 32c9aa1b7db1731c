"""Clouds that are plain rows of numbers: NumPy's `.npy`, KITTI-style `.bin`, and text such as `.xyz`."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...limits import MAX_POINTS, check_limit
from ...storage.damage import reporting_damage
from ..notes import note
from ..reading import Reading
from .cloud import Cloud
from .npz import check_array
from .point_fields import cloud_from_columns, cloud_from_fields
from .table_files import HEADER_SEARCH_LINES

USUAL_WIDTHS = range(3, 10)
FEWEST_VALUES, SAMPLED_VALUES, VALUE_BINS = 1_000, 250_000, 16
_BOX_HEADING = re.compile(r"\b([sd]x|size_?x|x_?max|max_?x)\b", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


def read_npy(path: Path, reading: Reading) -> Cloud:
    with reporting_damage(path, "not a NumPy array, or cut off"), path.open("rb") as file:
        check_array(file, str(path))
        rows = np.load(path, allow_pickle=False)
    if rows.dtype.names:
        return cloud_from_fields({name: rows[name] for name in rows.dtype.names}, str(path), reading)
    if rows.ndim == 3:  # A depth camera's image of points.
        check_limit(rows.shape[0] * rows.shape[1], MAX_POINTS, "points", str(path))
        rows = rows.reshape(rows.shape[0] * rows.shape[1], rows.shape[2])
    return cloud_from_columns(rows, str(path))


def read_bin(path: Path, reading: Reading) -> Cloud:
    """Little-endian float32, with no header to say how many belong to a point."""
    size = path.stat().st_size
    width = reading.point_columns or _evident_width(np.fromfile(path, "<f4", min(SAMPLED_VALUES, size // 4)), path)
    if size % (4 * width):
        raise InputError(f"{path}: {size:,} bytes are no whole rows of {width} float32; is it cut off?")
    check_limit(size // (4 * width), MAX_POINTS, "points", str(path))
    if not reading.point_columns:
        note(f"{path}: read as {width} numbers for each point")
    return cloud_from_columns(np.fromfile(path, "<f4").reshape(-1, width), str(path))


def _evident_width(values: np.ndarray, path: Path) -> int:
    """The fewest columns for which a value's column tells the most about the value. Wrong widths mix the columns."""
    if len(values) >= FEWEST_VALUES and np.isfinite(values).mean() > 0.3:
        edges = np.quantile(values[np.isfinite(values)], np.arange(1, VALUE_BINS) / VALUE_BINS, method="lower")
        bins, information = np.searchsorted(edges, values), {}
        for width in USUAL_WIDTHS:
            by_column = [_entropy(bins[column::width]) for column in range(width)]
            chance = (width - 1) * VALUE_BINS / (2 * len(values))
            information[width] = _entropy(bins) - np.mean(by_column) - chance
        best = max(information.values())
        if best > 0.05:
            return next(width for width, found in information.items() if found > 0.9 * best)
    raise InputError(f"{path}: cannot tell how many float32 belong to a point; pass --point-columns, such as 4 or 6")


def _entropy(bins: np.ndarray) -> float:
    shares = np.unique(bins, return_counts=True)[1] / len(bins)
    return float(-shares @ np.log(shares))


def _cells(line: str) -> list[str]:
    """Commas part the cells unless something else does; then they are decimal marks."""
    if ";" in line or re.search(r"[^,\s]\s+[^,\s]", line):
        return line.replace(",", ".").replace(";", " ").replace('"', "").split()
    return line.replace(",", " ").replace('"', "").split()


def _is_point(line: str) -> bool:
    cells = _cells(line)
    return len(cells) >= 3 and all(map(_NUMBER.fullmatch, cells))


def starts_with_points(start: str) -> bool:
    """For a `.txt` file, whose name does not say what it holds. A table has words in its rows, or sizes."""
    return not _BOX_HEADING.search(start) and any(map(_is_point, start.splitlines()[:HEADER_SEARCH_LINES]))


def read_point_text(path: Path, reading: Reading) -> Cloud:
    """Above the points may stand a title, their count, or the columns' names."""
    last_line = 0

    def rows(lines: Iterator[tuple[int, str]]) -> Iterator[str]:
        nonlocal last_line
        for last_line, line in lines:  # noqa: B007 (the error below names it)
            if cells := _cells(line) if "," in line or ";" in line or '"' in line else [line]:
                yield " ".join(cells)

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines, above = enumerate(file, start=1), []
        for number, line in islice(lines, HEADER_SEARCH_LINES):
            if sum(bool(_NUMBER.fullmatch(cell)) for cell in _cells(line)[:3]) >= 2:  # A faulty point is no title.
                first = number, line
                break
            above.append(line)
        else:
            raise InputError(f"{path}: expected a point cloud, with x, y, z on each line, in UTF-8 text")
        try:
            table = np.loadtxt(islice(rows(chain([first], lines)), MAX_POINTS + 1), ndmin=2)
        except ValueError:
            raise InputError(f"{path}, line {last_line}: expected {len(_cells(first[1]))} numbers") from None
    check_limit(len(table), MAX_POINTS, "points or more", str(path))
    for line in reversed(above):
        names = re.findall(r"[^\W\d]\w*", re.sub(r"\(.*?\)|\[.*?\]", "", line.lower()))
        if len(names) == table.shape[1] and set("xyz") <= set(names):
            return cloud_from_fields(dict(zip(names, table.T, strict=True)), str(path), reading)
    return cloud_from_columns(table, str(path))
