"""Clues: true statements that tell some of a group of rivals from the rest. A finder lists all those of one kind."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from dataset_scripts.spatial_relations import fails, greatest, holds, ramp
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.room_facts import Reference, RoomFacts

# Clues that put their subject in the same room as their anchors.
_LOCAL = frozenset(
    {"next_to", "near", "at", "on", "supporting", "above", "below", "inside", "between", "between_two", "count_on"}
    | {"count_around", "same_wall", "opposite_wall", "across", "in_front_of", "behind"}
)


class Clue(NamedTuple):
    """
    Attributes:
        name: What it says; a key of `phrases.PHRASES`.
        sure: The rivals of which anyone would say so.
        possible: Those, and the rivals of which somebody might.
        weight: How likely a speaker is to choose it, among the clues of its finder.
        word: The colour, number or ordinal that its phrase needs.
        frame: Where the speaker stands, if that matters; a key of `phrases.FRAMES`.
    """

    name: str
    sure: Group
    possible: Group
    anchors: tuple[Reference, ...] = ()
    weight: float = 1.0
    word: str = ""
    frame: str = ""

    @property
    def is_local(self) -> bool:
        return self.name in _LOCAL or bool(self.frame and self.anchors)


def scored_clue(
    name: str, rivals: Group, scores: np.ndarray, anchors: tuple[Reference, ...] = (), weight: float = 1.0
) -> Iterator[Clue]:
    """The clue with these `scores` (K,), if it is sure of any rival."""
    sure = tuple(compress(rivals, holds(scores).tolist()))
    if sure:
        yield Clue(name, sure, tuple(compress(rivals, (~fails(scores)).tolist())), anchors, weight)


def scored_columns(rivals: Group, scores: np.ndarray, weights: np.ndarray) -> Iterator[tuple[int, Group, Group, float]]:
    """Column, sure rivals, possible rivals and weight, for each column of `scores` (K, C) that can be used."""
    sure = holds(scores)
    columns = np.flatnonzero(sure.any(0) & (weights > 0))
    rows: Sequence[list] = [part[..., columns].T.tolist() for part in (sure, ~fails(scores), weights)]
    for column, yes, maybe, weight in zip(columns.tolist(), *rows, strict=True):
        yield column, tuple(compress(rivals, yes)), tuple(compress(rivals, maybe)), weight


def anchored_clues(room: RoomFacts, name: str, rivals: Group, scores: np.ndarray, weights: np.ndarray) -> list[Clue]:
    """A clue for each reference, from `scores` (K, R) and `weights` (R,)."""
    return [
        Clue(name, sure, possible, (room.references[column],), weight)
        for column, sure, possible, weight in scored_columns(rivals, scores, weights)
    ]


def winner(values: np.ndarray, clear_lead: float) -> np.ndarray:
    """(K, ...) -> (K, ...): 1 for the rival that is clearly the greatest, else 0."""
    return holds(greatest(values, clear_lead)).astype(float)


def upper_half(values: np.ndarray, clear_lead: float) -> np.ndarray:
    """(K, ...) -> (K, ...) scores for lying in the upper half of the rivals' range."""
    lowest, highest = values.min(0), values.max(0)
    margin = np.maximum((highest - lowest) / 4, clear_lead / 2)
    return ramp((values - (lowest + highest) / 2) / margin, -1, 1)
