"""Spots in the example city, and their true descriptions."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from dataset_scripts.hints import THINGS, Hint, describe
from dataset_scripts.synthetic.city.points import example_city
from dataset_scripts.synthetic.city.records import HINTS, CityCutter
from modeling_cot3dref import InputError
from modeling_cot3dref.localization.hints import split_hints

EXAMPLES, SPOTS_TRIED = 6, 40


class Spot(NamedTuple):
    position: list[float]
    hints: list[Hint]

    @property
    def text(self) -> str:
        return describe(self.hints)

    def fits(self, text: str) -> bool:
        """Whether `text` is this spot's description, or a part of it."""
        return set(split_hints(text)) <= set(split_hints(self.text))


def spot_near(position: Any) -> Spot:
    """The nearest ground by a street, since that is where positions are described."""
    if not (isinstance(position, list) and len(position) == 2 and all(type(part) in (int, float) for part in position)):
        raise InputError("a position is two numbers")
    cutter, walkable = _city()
    nearest = walkable[np.square(walkable - position).sum(1).argmin()]
    return Spot(nearest.tolist(), [sight.hint for sight in cutter.sights(nearest)[:HINTS]])


@cache
def example_spots() -> dict[str, Spot]:
    """Drawn at random, whatever a model makes of them. Each is named after its nearest thing, and no two alike."""
    spots: dict[str, Spot] = {}
    for position in np.random.default_rng(0).choice(_city()[1], SPOTS_TRIED):
        spot = spot_near(position.tolist())
        things = [hint.label for hint in spot.hints if hint.label in THINGS]
        if things and len(spot.hints) == HINTS:
            spots.setdefault(f"By a {things[0]}", spot)
        if len(spots) == EXAMPLES:
            break
    return spots


@cache
def _city() -> tuple[CityCutter, np.ndarray]:
    city = example_city()
    return CityCutter(city, "example"), city.xyz[city.is_walkable, :2]
