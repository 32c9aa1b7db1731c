"""Reads `things.txt` and `traits.txt`: tab-separated, with `|` between the items of a list."""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from types import MappingProxyType


@dataclass(frozen=True)
class Thing:
    """A kind of object.

    Attributes:
        synonyms: Other names for just this thing.
        called: Looser names that fit other things too: an armchair is called a chair.
        traits: Keys of `traits()`.
        rooms: The kinds of room in which it is usual.
        place: floor, surface, wall, ceiling or structure.
        size: Usual width, depth and height, in metres.
    """

    name: str
    synonyms: tuple[str, ...]
    called: tuple[str, ...]
    traits: tuple[str, ...]
    rooms: tuple[str, ...]
    place: str
    size: tuple[float, ...]


@dataclass(frozen=True)
class Trait:
    """Something by which a thing can be asked for without its name.

    Attributes:
        type: kind, use, part or material.
        wordings: Nouns for a kind, what follows "with" for a part, and adjectives for a material. For a use, what
            follows "something" or "a place", or else `!` and a whole utterance with its describing words in [brackets].
    """

    name: str
    type: str
    wordings: tuple[str, ...]


def _rows(name: str) -> Iterator[dict[str, str]]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)


def _items(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, cell.split("|")))


@cache
def things() -> Mapping[str, Thing]:
    found = {}
    for row in _rows("things.txt"):
        synonyms, called, its_traits, rooms = (_items(row[name]) for name in ("synonyms", "called", "traits", "rooms"))
        size = tuple(float(centimetres) / 100 for centimetres in row["size"].split("x"))
        found[row["name"]] = Thing(row["name"], synonyms, called, its_traits, rooms, row["place"], size)
    return MappingProxyType(found)


@cache
def traits() -> Mapping[str, Trait]:
    rows = _rows("traits.txt")
    return MappingProxyType({row["trait"]: Trait(row["trait"], row["type"], _items(row["wordings"])) for row in rows})
