"""Turns the cells of a table into numbers, text and ids, and names the cell that cannot be read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ..scene import ObjectId

_PLAIN_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,18})(\.0+)?")
_GROUPED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_NO_CHARACTER = re.compile(r"[^\0-\ud7ff\ue000-\U0010ffff]")
_NO_NUMBER = frozenset({"", "nan", "na", "n/a", "#n/a", "null", "none", "-", "_"})


@dataclass(frozen=True)
class Cells:
    """A table from `read_table`, with the name of its source."""

    table: pd.DataFrame
    source: str

    def has(self, *columns: str) -> bool:
        return all(column in self.table.columns for column in columns)

    def place(self, row: int) -> str:
        return f"{self.table.index.name} {self.table.index[row]}"

    def refuse(self, faulty: np.ndarray, columns: Sequence[str], cause: str) -> None:
        """Raises for the first true entry of `faulty` (rows, columns), if there is one."""
        if faulty.any():
            row, column = np.argwhere(faulty.reshape(len(self.table), -1))[0]
            value = cell_text(self.table[columns[column]].iloc[row])
            shown = f"{value!r:.40}" if value else "empty"
            raise InputError(f"{self.source}, {self.place(row)}: {columns[column]} is {shown}; {cause}")

    def texts(self, column: str) -> list[str]:
        return [cell_text(value) for value in self.table[column].tolist()]

    def filled_texts(self, column: str) -> list[str]:
        texts = self.texts(column)
        self.refuse(np.array([not text for text in texts]), [column], "every row needs one")
        return texts

    def numbers(self, columns: Sequence[str], *, thousands_marks: str = "") -> np.ndarray:
        """(rows, columns) float64, NaN where empty. The columns share one decimal mark, a point or a comma.

        `thousands_marks` might also group digits here, so that 1,234 is ambiguous unless another cell settles it.
        """
        values = self.table[list(columns)].to_numpy(dtype=object)
        if "." not in thousands_marks:
            try:
                return values.astype(np.float64)
            except (ValueError, TypeError, OverflowError):
                pass  # Spreadsheet spellings, or a fault: look at each cell.
        texts = [cell_text(value).replace("\N{MINUS SIGN}", "-") for value in values.flat]
        typed = [isinstance(value, str) for value in values.flat]
        self._check_decimal_marks([text * was_text for text, was_text in zip(texts, typed, strict=True)], columns)
        marked = [text for text, was_text in zip(texts, typed, strict=True) if was_text and re.search("[.,]", text)]
        if marked and set(thousands_marks) & set(marked[0]) and all(map(_GROUPED_THOUSANDS.fullmatch, marked)):
            cause = "that may be decimals or thousands: save without thousands separators, or with one more decimal"
            self.refuse(np.array([text == marked[0] for text in texts]), columns, cause)
        numbers = [_parse_number(text) for text in texts]
        self.refuse(np.array([number is None for number in numbers]), columns, "expected a number")
        return np.array(numbers, dtype=np.float64).reshape(values.shape)

    def _check_decimal_marks(self, texts: list[str], columns: Sequence[str]) -> None:
        if any("." in text for text in texts):
            cause = "the table has both commas and points in its numbers: use one decimal mark and no other separator"
            self.refuse(np.array(["," in text for text in texts]), columns, cause)


def cell_text(value: Any) -> str:
    """A value as it would stand in a CSV file. A whole float loses its `.0`, and a missing value is empty."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    if value is None or value is pd.NA:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value)


def check_characters(text: str, where: str) -> None:
    """JSON can hold half of a character, as when an emoji was cut in two. No tokenizer or Parquet file takes it."""
    if broken := _NO_CHARACTER.search(text):
        before = text[max(broken.start() - 30, 0) : broken.start()]
        raise InputError(f"{where}: the text has a broken character" + (f" after {before!r}" if before else ""))


def parse_ids(texts: Sequence[str]) -> tuple[ObjectId, ...]:
    """Integers if all are plain integers, and otherwise the texts: `007` is a name, not 7."""
    matches = [_PLAIN_INTEGER.fullmatch(text) for text in texts]
    return tuple(int(match[1]) for match in matches if match) if all(matches) else tuple(texts)


def colors_in_bytes(colors: np.ndarray) -> np.ndarray:
    """Colours in 0-255, from colours in 0-1 or 0-255."""
    return colors if (colors > 1.001).any() else colors.clip(max=1) * 255


def _parse_number(text: str) -> float | None:
    if text.lower() in _NO_NUMBER:
        return np.nan
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return None
