"""How well a noun fits a label, going by their words alone."""

import re
from functools import lru_cache

from dataset_scripts.pseudo_labels.object_words import LOOSE_MEANINGS, OTHER_OBJECTS, SYNONYMS

EXACT = 1.0
SAME_MEANING = 0.95  # "sofa" for a couch, "cabinets" for a cabinet
NARROWER = 0.85  # "chair" for an office chair
BROADER = 0.8  # "computer desk" for a desk
SAME_HEAD = 0.6  # "dining table" for a coffee table
LOOSE = 0.5  # "desk" for a table

_IRREGULAR = {"people": "person", "men": "man", "women": "woman", "mice": "mouse", "knives": "knife"}
_NOT_PLURAL = {"is", "as", "has", "was", "its", "this", "steps"}
_CLOSED_COMPOUNDS = {"armchair": "chair", "bookshelf": "shelf", "whiteboard": "board", "blackboard": "board"}


@lru_cache(maxsize=2**16)
def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word in _NOT_PLURAL or word.endswith("ss") or len(word) < 3:
        return word
    return re.sub(r"(?<=[sc]h)es$|(?<=ss)es$|(?<=x)es$|s$", "", re.sub(r"ies$", "y", re.sub(r"lves$", "lf", word)))


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


@lru_cache(maxsize=2**16)
def name_key(name: str) -> str:
    """One spelling for "book shelves" and "bookshelf"."""
    return "".join(singular(word) for word in name_words(name))


_STANDARD = {name_key(name): name_key(names[0]) for names in SYNONYMS for name in names}
_LOOSE = {name_key(word): {name_key(name) for name in names} for word, names in LOOSE_MEANINGS.items()}
KNOWN_NAMES = frozenset(_STANDARD).union(_LOOSE, *_LOOSE.values(), map(name_key, OTHER_OBJECTS))


@lru_cache(maxsize=2**16)
def meanings(name: str) -> tuple[str, ...]:
    """The name and ever shorter endings of it, each by its standard key: "big red sofa", "red sofa", "couch"."""
    words = name_words(name)
    keys = [name_key(" ".join(words[start:])) for start in range(len(words))] or [""]
    standard = [_STANDARD.get(key, key) for key in keys]
    if "toiletpaper" in standard or "papertowel" in standard:
        standard.pop()
    return (*standard, *(_CLOSED_COMPOUNDS[key] for key in standard if key in _CLOSED_COMPOUNDS))


@lru_cache(maxsize=2**18)
def name_fit(noun: str, label: str) -> float:
    """From 0 to `EXACT`. Both are in lower case."""
    if noun == label:
        return EXACT
    said, labelled = meanings(noun), meanings(label)
    if said[0] == labelled[0]:
        return SAME_MEANING
    if said[0] in labelled:
        return NARROWER
    if labelled[0] in said:
        return BROADER
    if said[-1] == labelled[-1]:
        return SAME_HEAD
    return LOOSE if any(_LOOSE.get(meaning, set()).intersection(labelled) for meaning in said) else 0.0
