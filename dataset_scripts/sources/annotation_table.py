"""What every table of sentences shares: its three basic columns, and cells that hold flags or lists."""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.readers.table_files import read_table
from modeling_cot3dref.scenes.readers.table_values import cell_text, parse_ids

BASIC_COLUMNS = ("scan_id", "target_id", "utterance")
NO_IDS = ("none", "-", "-1")
FLAGS = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)


@dataclass(frozen=True)
class TableRow:
    place: str
    cells: dict[str, Any]

    def refuse(self, column: str, cause: str) -> NoReturn:
        value = cell_text(self.cells[column])
        raise InputError(f"{self.place}: {column} is {f'{value!r:.40}' if value else 'empty'}; {cause}")

    def has(self, column: str) -> bool:
        return bool(cell_text(self.cells.get(column)))

    def text(self, column: str) -> str:
        if not self.has(column) or isinstance(self.cells[column], list | dict):
            self.refuse(column, "every row needs one")
        return cell_text(self.cells[column])

    def optional_text(self, column: str) -> str | None:
        return self.text(column) if self.has(column) else None

    def utterance(self, column: str = "utterance") -> str:
        return unicodedata.normalize("NFC", self.text(column)).replace("\N{NO-BREAK SPACE}", " ")

    def object_id(self, column: str) -> str:
        return _plain_id(self.text(column))

    def object_ids(self, column: str) -> tuple[str, ...]:
        """One id, several (`[3, 8]`, `3,8`, `[lamp_1, lamp_2]`) or none (`[]`, `none`)."""
        value, text = self.cells[column], cell_text(self.cells[column])
        if not text or isinstance(value, dict):
            self.refuse(column, "every row needs one; write none or [] if nothing fits")
        if text.startswith("[") and text.endswith("]"):
            listed = value if isinstance(value, list) else _parse_list(text)
            parts = [cell_text(part) for part in (listed if isinstance(listed, list) else re.split("[,;]", text[1:-1]))]
        else:
            parts = re.findall(r"\d+", text) if re.fullmatch(r"\d+([,;\s]+\d+)+", text) else [text]
        return tuple(dict.fromkeys(_plain_id(part) for part in parts if part and part.lower() not in NO_IDS))

    def choice(self, column: str, meanings: Mapping[str, Any]) -> Any:
        """What the cell's word means, whatever its letter case. None if the cell is empty or the column absent."""
        if not self.has(column):
            return None
        if (word := self.text(column).lower()) not in meanings:
            self.refuse(column, f"expected one of {', '.join(meanings)}")
        return meanings[word]

    def flag(self, column: str) -> bool | None:
        return self.choice(column, FLAGS)

    def items(self, column: str) -> list[str]:
        """The entries of a cell such as `['desk', 'lamp']` or `[3, 7]`."""
        return [cell_text(item) for item in self.listed(column)]

    def listed(self, column: str) -> list[Any]:
        value = self.cells[column]
        if isinstance(value, str):
            value = _parse_list(value)
        if not isinstance(value, list):
            self.refuse(column, "expected a list in square brackets")
        return value


def read_rows(path: Path, more_columns: Sequence[str] = (), aliases: Mapping[str, str] | None = None) -> list[TableRow]:
    return read_table_rows(path, [*BASIC_COLUMNS, *more_columns], aliases)


def read_table_rows(path: Path, required: Sequence[str], aliases: Mapping[str, str] | None = None) -> list[TableRow]:
    table = read_table(path, required, aliases)
    columns = list(table.columns)
    return [
        TableRow(f"{path}, {table.index.name} {number}", dict(zip(columns, cells, strict=True)))
        for number, cells in zip(table.index, table.to_numpy().tolist(), strict=True)
    ]


def _plain_id(text: str) -> str:
    return str(parse_ids([text])[0])


def _parse_list(text: str) -> Any:
    try:
        # Nearly every cell differs from JSON only in its quotes, and JSON parses ten times as fast.
        return ast.literal_eval(text) if '"' in text or "\\" in text else json.loads(text.replace("'", '"'))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
