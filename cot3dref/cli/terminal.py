"""Printing text that came from users' files."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO


def print_lines(lines: Iterable[str], file: TextIO | None = None) -> None:
    """Labels must not steer the terminal or be beyond its encoding."""
    encoding = (file or sys.stdout).encoding or "utf-8"
    for line in lines:
        plain = "".join(character if character.isprintable() else " " for character in line)
        print(plain.encode(encoding, "backslashreplace").decode(encoding), file=file)


@contextmanager
def printing_notes() -> Iterator[None]:
    """The readers' notes go to standard error at the end, so that a mistake stays the only line there."""
    from modeling_cot3dref.scenes.notes import collected_notes

    with collected_notes() as notes:
        yield
    print_lines((f"cot3dref: {text}" for text in notes), sys.stderr)
