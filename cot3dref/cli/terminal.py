"""Printing text that came from users' files."""

import sys
from collections.abc import Iterable


def print_lines(lines: Iterable[str]) -> None:
    """Labels must not steer the terminal or be beyond its encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        plain = "".join(character if character.isprintable() else " " for character in line)
        print(plain.encode(encoding, "backslashreplace").decode(encoding))
