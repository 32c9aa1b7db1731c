"""One slip of the fingers in a sentence."""

import random
import re

from dataset_scripts.edited_sentence import EditedSentence
from dataset_scripts.lexicon import is_known

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {key: row[max(n - 1, 0) : n] + row[n + 1 : n + 2] for row in _KEY_ROWS for n, key in enumerate(row)}
# A misspelt side could not be mirrored.
_WORD = re.compile(r"\b(?![a-z]*(?:left|right))[a-z]{4,}\b")


def mistype(text: str, rng: random.Random) -> EditedSentence:
    """Drops, doubles, swaps or misses a letter. The text stays as it is if that would spell another thing."""
    words = list(_WORD.finditer(text))
    if not words:
        return EditedSentence(text)
    match = rng.choice(words)
    word, at = match[0], rng.randrange(1, len(match[0]) - 1)
    letter, following = word[at], word[at + 1]
    slips = (following, letter + letter + following, following + letter, rng.choice(_NEIGHBOURS[letter]) + following)
    typed = word[:at] + rng.choice(slips) + word[at + 2 :]
    if is_known(typed):
        return EditedSentence(text)
    return EditedSentence(text[: match.start()] + typed + text[match.end() :], ((match.end(), len(typed) - len(word)),))
