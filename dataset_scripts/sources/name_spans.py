"""Find where a sentence uses known object names."""

import re
from collections.abc import Sequence

from dataset_scripts.chain import NO_SPAN, Span


def find_names(text: str, names: Sequence[str]) -> list[Span]:
    """The first mention of each name, singular or plural, or `NO_SPAN`.

    "table" is not found inside "end table" if both are names, and a name given twice takes two mentions.
    """
    longest_first = sorted({name for name in names if name.strip()}, key=lambda name: (-len(name), name))
    groups = "|".join("(" + r"\s+".join(map(re.escape, name.split())) + ")" for name in longest_first)
    mentions: dict[str, list[Span]] = {name: [] for name in names}
    for match in re.finditer(rf"(?<!\w)(?:{groups})(?:e?s)?(?!\w)", text, re.IGNORECASE):
        if match.lastindex:
            mentions[longest_first[match.lastindex - 1]].append(match.span())
    return [mentions[name].pop(0) if mentions[name] else NO_SPAN for name in names]
