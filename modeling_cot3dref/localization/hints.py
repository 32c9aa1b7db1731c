"""Splitting a description into its hints."""

import re
from typing import Any

from ..errors import InputError
from ..limits import MAX_CHARACTERS, MAX_HINTS, check_limit

DIRECTION = re.compile(r"\b(north|south|east|west|on[ -]top|standing on|next to)")
SENTENCE_END = re.compile(r"[.!?;](?!\d)|\n")
CLAUSE_START = re.compile(r"(,\s*(?:and\s)?|\sand\s)")


def split_hints(text: Any) -> list[str]:
    """In lower case. A sentence is cut at a comma or "and" where both sides name a direction."""
    if not isinstance(text, str):
        raise InputError(f"the description must be text, not {type(text).__name__}")
    check_limit(len(text), MAX_CHARACTERS, "characters", "the description")
    hints = []
    for sentence in SENTENCE_END.split(text.encode(errors="replace").decode().lower()):
        first, *rest = CLAUSE_START.split(sentence)
        hints.append(first)
        for joint, clause in zip(rest[::2], rest[1::2], strict=True):
            if DIRECTION.search(hints[-1]) and DIRECTION.search(clause):
                hints.append(clause)
            else:
                hints[-1] += joint + clause
    hints = [" ".join(hint.split()) for hint in hints if re.search(r"\w", hint)]
    if not hints:
        raise InputError('the description is empty; give hints such as "The pose is north of a gray building."')
    check_limit(len(hints), MAX_HINTS, "hints", "the description")
    return hints
