"""Reads CSV, TSV, JSON and JSON Lines tables as people save them."""

import csv
import io
import json
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ...errors import InputError
from ...limits import MAX_TABLE_BYTES, check_limit
from ..scene import normalize_label
from .table_values import check_characters

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
START_BYTES = 8192
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_table(
    path: str | Path, required_columns: Iterable[str], aliases: Mapping[str, str] | None = None
) -> pd.DataFrame:
    """The rows of a table: stripped strings from CSV, and values as they are from JSON (None for an absent key).

    Column names are in lower case with underscores. `aliases` gives other names for a column, as {other: ours}.
    The index holds each row's line number, or its position in a JSON array; `index.name` is "line" or "record".
    """
    return read_columns(Path(path), Columns(str(path), required_columns, aliases))


def read_columns(path: Path, columns: "Columns") -> pd.DataFrame:
    text = read_text(path)
    if is_json(path, text):
        return table_from_json(json_values(text, str(path)), columns)
    return table_from_text(text, columns)


def is_json(path: Path, text: str) -> bool:
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    suffix = path.suffix.lower()
    return suffix in JSON_SUFFIXES or (suffix not in (".csv", ".tsv") and text.lstrip()[0] in "[{")


def read_start(path: Path) -> str:
    """Enough of a file to tell its format. Nothing is taken from a pipe, which can be read only once."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(START_BYTES).decode("utf-8-sig", errors="replace")


def read_text(path: Path) -> str:
    try:
        check_limit(path.stat().st_size, MAX_TABLE_BYTES, "bytes", str(path))
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, as 'CSV UTF-8')") from None


class Columns:
    """The columns that a table should have, and how to recognise them under other spellings.

    Args:
        aliases: {other name: ours}. Two of them for one column clash.
        fallbacks: Likewise, but taken only where nothing else gives the column.
        chosen: {our name: the heading that the user says it has}; None where users have no such option.
        last_columns: Those after which a row may end early.

    Attributes:
        headings: {our name: the heading as written}, of the headings checked so far.
    """

    def __init__(
        self,
        source: str,
        required: Iterable[str],
        aliases: Mapping[str, str] | None = None,
        fallbacks: Mapping[str, str] | None = None,
        chosen: Mapping[str, str] | None = None,
        last_columns: Collection[str] = (),
    ) -> None:
        self.source, self.required, self.chosen = source, list(required), chosen
        self.last_columns = last_columns
        self.headings: dict[str, str] = {}
        own = {name: name for name in (*self.required, *(aliases or {}).values())}
        stated = {heading: name for name, heading in (chosen or {}).items()}
        self._by_rank = [
            {_squeeze(_plain(heading)): name for heading, name in names.items()}
            for names in (stated, own, aliases or {}, fallbacks or {})
        ]

    def names(self, headings: Iterable[Any]) -> list[str]:
        """Our name for each heading. It is empty for one whose own name the user gave to another."""
        plain = [_plain(heading) for heading in headings]
        found: dict[int, str] = {}
        for known in self._by_rank:
            taken = set(found.values())
            named = {place: known.get(_squeeze(name)) for place, name in enumerate(plain) if place not in found}
            found |= {place: name for place, name in named.items() if name and name not in taken}
        return [found.get(place, "" if name in found.values() else name) for place, name in enumerate(plain)]

    def missing(self, headings: Iterable[Any]) -> list[str]:
        headings = list(headings)
        names, present = self.names(headings), {_squeeze(_plain(heading)) for heading in headings}
        absent = [heading for heading in (self.chosen or {}).values() if _squeeze(_plain(heading)) not in present]
        return list(map(repr, absent)) or [name for name in self.required if name not in names]

    def checked_names(self, headings: Sequence[Any]) -> list[str]:
        names = self.names(headings)
        if missing := self.missing(headings):
            offer = "" if self.chosen is None or missing[0] not in self.required else offer_columns(missing)
            raise InputError(f"{self.source}: no column named {', '.join(missing)} {listed(headings)}{offer}")
        first_headings: dict[str, Any] = {}
        for name, heading in zip(names, headings, strict=True):
            if name and name in first_headings:
                first = first_headings[name]
                can_choose = self.chosen is not None and _squeeze(_plain(first)) != _squeeze(_plain(heading))
                offer = f"; choose one, as in --columns {shlex.quote(f'{name}={first}')}" if can_choose else ""
                raise InputError(f"{self.source}: columns {first!r} and {heading!r} both give {name}{offer}")
            first_headings[name] = heading
        self.headings |= {name: str(heading) for name, heading in first_headings.items() if name}
        return names


def listed(headings: Iterable[Any]) -> str:
    return f"(columns found: {', '.join(repr(str(heading)[:30]) for heading in islice(headings, 20)) or 'none'})"


def offer_columns(names: Iterable[str]) -> str:
    return f"; say which is which with --columns {','.join(f'{name}=HEADING' for name in names)}"


def table_from_records(records: Sequence[Any], index: pd.Index, columns: Columns) -> pd.DataFrame:
    """A table with one row for each dict. Keys may be spelt differently from one dict to the next."""
    names_by_keys: dict[tuple[Any, ...], list[str]] = {}
    rows = []
    for number, record in zip(index, records, strict=True):
        if not isinstance(record, Mapping):
            raise InputError(f"{columns.source}, {index.name} {number}: expected named fields, not {record!r:.40}")
        keys = tuple(record)
        if keys not in names_by_keys:
            try:
                names_by_keys[keys] = columns.checked_names(keys)
            except InputError as error:
                cause = str(error).removeprefix(columns.source)
                raise InputError(f"{columns.source}, {index.name} {number}{cause}") from None
        rows.append(dict(zip(names_by_keys[keys], record.values(), strict=True)))
    names = dict.fromkeys(name for group in (*names_by_keys.values(), columns.required) for name in group)
    cells = {name: pd.Series([row.get(name) for row in rows], index=index, dtype=object) for name in names}
    return pd.DataFrame(cells, index=index)


def _plain(heading: Any) -> str:
    return normalize_label(str(heading).replace("-", " ")).replace(" ", "_")


def _squeeze(name: str) -> str:
    return re.sub(r"[\W_]", "", name) or name


def _find_header(text: str, columns: Columns) -> tuple[int, str]:
    """The number of lines above the header, and the separator: the first line that names the required columns."""
    candidates = []
    for above, line in enumerate(islice(io.StringIO(text), HEADER_SEARCH_LINES)):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:20_000]], delimiter=separator, skipinitialspace=True), [])
            filled = sum(bool(cell.strip(SEPARATORS + " ")) for cell in cells)
            if filled:
                missing = len(columns.missing(cells))
                # Where no line fits, the widest one is reported as the header.
                candidates.append((missing, 0 if missing else above, -filled, above, SEPARATORS.index(separator)))
    if not candidates:
        raise InputError(f"{columns.source}: no header in the first {HEADER_SEARCH_LINES} lines")
    *_, above, separator_index = min(candidates)
    return above, SEPARATORS[separator_index]


def _delimited_rows(text: str, columns: Columns) -> Iterator[tuple[int, list[str]]]:
    """(line number, cells) for the header and each row below it that is not blank."""
    above, separator = _find_header(text, columns)
    lines = islice(io.StringIO(text), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{columns.source}, line {line}: a quotation mark is unmatched or stray ({error})") from None


def table_from_text(text: str, columns: Columns) -> pd.DataFrame:
    rows = _delimited_rows(text, columns)
    _, header = next(rows)
    while not header[-1]:
        header.pop()
    names, width = columns.checked_names(header), len(header)
    lines, body = [], []
    for line, cells in rows:
        if len(cells) < width and names[len(cells) - 1] in columns.last_columns:
            cells += [""] * (width - len(cells))
        if len(cells) != width:
            if len(cells) < width or any(cells[width:]):
                cause = "is the row cut off?" if len(cells) < width else "quote any cell that holds the separator"
                where = f"{columns.source}, line {line}"
                raise InputError(f"{where}: {len(cells)} cells, but the header has {width}; {cause}")
            del cells[width:]
        if cells != header:  # files that were joined repeat it
            lines.append(line)
            body.append(cells)
    table = pd.DataFrame(body, columns=names, index=pd.Index(lines, name="line", dtype="int64"), dtype=object)
    return table.drop(columns="") if "" in names else table


def json_values(text: str, source: str) -> list[tuple[int, Any]]:
    """(line number, value) for each JSON value of the text: one in a JSON file, many in JSON Lines."""
    decoder, visible = json.JSONDecoder(), re.compile(r"\S")
    line, start, end, values = 1, 0, 0, []
    while found := visible.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        try:
            value, end = decoder.raw_decode(text, start)
            unescaped = json.dumps(value, ensure_ascii=False) if "\\u" in text[start:end] else ""
        except json.JSONDecodeError as error:
            raise InputError(f"{source}, line {error.lineno}: not valid JSON, or cut off ({error.msg})") from None
        except (ValueError, RecursionError):
            raise InputError(f"{source}, line {line}: the JSON is nested too deeply or a number is too long") from None
        check_characters(unescaped, f"{source}, from line {line}")
        values.append((line, value))
    return values


def table_from_json(numbered: list[tuple[int, Any]], columns: Columns) -> pd.DataFrame:
    lines, values = zip(*numbered, strict=True)
    records = unwrap_records(values[0], columns) if len(values) == 1 else None
    if records is None:
        return table_from_records(values, pd.Index(lines, name="line"), columns)
    return table_from_records(records, pd.RangeIndex(1, len(records) + 1, name="record"), columns)


def unwrap_records(document: Any, columns: Columns) -> list[Any] | None:
    """The rows of `[row, ...]`, `{"objects": [row, ...]}` or `{column: [...], ...}`; None if it is itself one row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    shared = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
    tables = [rows for rows in lists.values() if all(isinstance(row, dict) for row in rows)]
    if tables and (columns.missing(document) or not columns.missing(next(iter(tables[0]), {}))) and len(tables) == 1:
        return [shared | row for row in tables[0]]
    if lists and not columns.missing(lists):
        if len({len(column) for column in lists.values()}) > 1:
            raise InputError(f"{columns.source}: the lists {', '.join(map(repr, lists))} differ in length")
        return [shared | dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return None
