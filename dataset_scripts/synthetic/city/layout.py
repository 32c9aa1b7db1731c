"""The plan of a generated city: a grid of streets, and the lots along them, as ground patches and solids."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from dataset_scripts.hints import COLORS

BLOCK_SIDE, ROAD_WIDTH, SIDEWALK_WIDTH, LOT_WIDTH, LOT_DEPTH = (48, 80), (5.5, 9), (1.8, 3), (11, 22), 16
LOTS = {"house": 0.64, "park": 0.18, "car park": 0.12, "empty": 0.06}
# Each with its share of the lots, its thickness, and the heights of its bottom and top.
BOUNDARIES = {
    "fence": (0.28, 0.05, 0.1, 1.5),
    "wall": (0.18, 0.35, 0.0, 1.1),
    "vegetation": (0.14, 1.0, 0.0, 1.6),
    "guard rail": (0.05, 0.1, 0.45, 0.8),
}
# How often each stands on a sidewalk, and its parts: class, width, depth, bottom and top.
STREET_FURNITURE = (
    (0.22, [("pole", 0.2, 0.2, 0, 7.0)]),
    (0.12, [("pole", 0.2, 0.2, 0, 6.0), ("lamp", 0.5, 1.0, 6.0, 6.3)]),
    (0.14, [("smallpole", 0.1, 0.1, 0, 1.2)]),
    (0.16, [("smallpole", 0.1, 0.1, 0, 2.1), ("traffic sign", 0.06, 0.75, 2.1, 2.85)]),
    (0.05, [("pole", 0.2, 0.2, 0, 3.0), ("traffic light", 0.35, 0.35, 3.0, 4.0)]),
    (0.12, [("trash bin", 0.6, 0.7, 0, 1.05)]),
    (0.08, [("box", 1.3, 0.4, 0, 1.3)]),
    (0.02, [("vending machine", 0.9, 0.7, 0, 1.9)]),
    (0.02, [("stop", 3.5, 1.4, 0, 2.4)]),
    (0.07, [("person", 0.5, 0.35, 0, 1.75)]),
)
# Places in `COLORS`. Like KITTI-360's, the city is nearly grey.
PALETTES = {
    "road": (1, 4, 2, 6),
    "sidewalk": (1, 4, 7, 2),
    "parking": (1, 4, 7, 2, 6),
    "terrain": (6, 2, 0, 4),
    "vegetation": (0, 6, 5, 2),
    "building": (3, 7, 1, 4, 2),
}


class Part(NamedTuple):
    """A cuboid from `lower` to `upper`, each (3,). `shape` is ground, box, facades or crown."""

    label: str
    shape: str
    lower: np.ndarray
    upper: np.ndarray
    color: np.ndarray


@dataclass(frozen=True)
class Lot:
    """Its own axes run `along` the street from `origin`, and `inward` from the sidewalk."""

    origin: np.ndarray
    along: np.ndarray
    inward: np.ndarray
    width: float


class CityLayout:
    """`parts` over a square of `side` metres and a little beyond. Later ground covers earlier ground."""

    def __init__(self, side: float, rng: np.random.Generator) -> None:
        self._rng = rng
        self.parts: list[Part] = []
        self.streets = [self._streets(side) for _ in range(2)]
        for (west, east), (south, north) in product(*map(pairwise, self.streets)):
            self._block(np.array([west[1], south[1]]), np.array([east[0], north[0]]))
            self._add("road", "ground", [west[0], south[0], 0], [west[1], north[0], 0])
            self._add("road", "ground", [west[1], south[0], 0], [east[0], south[1], 0])

    def _streets(self, side: float) -> np.ndarray:
        """(K, 2) the two kerbs of each street across one axis."""
        centres = [-self._rng.uniform(0, BLOCK_SIDE[0])]
        while centres[-1] < side:
            centres.append(centres[-1] + self._rng.uniform(*BLOCK_SIDE))
        return np.array(centres)[:, None] + self._rng.uniform(*ROAD_WIDTH, (len(centres), 1)) * [-0.5, 0.5]

    def _add(self, label: str, shape: str, first: object, second: object) -> None:
        rng, corners = self._rng, np.array([first, second], dtype=float)
        color = COLORS[rng.choice(PALETTES.get(label, range(len(COLORS))))][1] + rng.normal(0, 3, 3) + rng.normal(0, 6)
        self.parts.append(Part(label, shape, corners.min(0), corners.max(0), color))

    def _put(self, lot: Lot, label: str, shape: str, *spans: tuple[float, float]) -> None:
        """`spans` are along, inward and up."""
        corners = [[*(lot.origin + u * lot.along + v * lot.inward), z] for u, v, z in zip(*spans, strict=True)]
        self._add(label, shape, *corners)

    def _block(self, lower: np.ndarray, upper: np.ndarray) -> None:
        rng, walk = self._rng, self._rng.uniform(*SIDEWALK_WIDTH)
        (x0, y0), (x1, y1) = lower + walk, upper - walk
        corners = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1], [x0, y0]])
        for start, end in pairwise(corners):
            length = float(np.abs(end - start).sum())
            along = (end - start) / length
            side = Lot(start, along, np.array([-along[1], along[0]]), length)
            verge = "sidewalk" if rng.random() < 0.85 else "terrain"
            self._put(side, verge, "ground", (-walk, length), (-walk, 0), (0.12, 0.12))
            # The last stretch is the side of the next street's first lot.
            widths = rng.uniform(*LOT_WIDTH, max(1, round((length - LOT_DEPTH) / np.mean(LOT_WIDTH))))
            edges = np.r_[0, widths.cumsum()] / widths.sum() * (length - LOT_DEPTH)
            for left, right in pairwise(edges):
                self._lot(Lot(start + left * along, along, side.inward, right - left))
            self._furnish_street(side, walk)

    def _furnish_street(self, side: Lot, walk: float) -> None:
        rng = self._rng
        for place in np.arange(2, side.width - 2, 4.5):
            place += rng.uniform(-0.7, 0.7)
            if rng.random() < 0.24:
                _, parts = STREET_FURNITURE[rng.choice(len(STREET_FURNITURE), p=[odds for odds, _ in STREET_FURNITURE])]
                inward, scale = -rng.uniform(0.8, walk - 0.4), rng.uniform(0.88, 1.12)
                for label, width, depth, bottom, top in parts:
                    spans = _around(place, width * scale), _around(inward, depth * scale), (bottom * scale, top * scale)
                    self._put(side, label, "box", *spans)
            if rng.random() < 0.15:
                self._put(side, "car", "box", _around(place, 4.2), _around(-walk - 1.1, 1.75), (0.25, 1.45))

    def _lot(self, lot: Lot) -> None:
        rng, width = self._rng, lot.width
        kind, front = rng.choice(list(LOTS), p=list(LOTS.values())), (0.5, width - 0.5)
        if kind == "house":
            front = self._house(lot)
        elif kind == "park":
            self._put(lot, "terrain", "ground", (0, width), (0, rng.uniform(8, LOT_DEPTH)), (0.15, 0.15))
            for _ in range(rng.integers(1, 4)):
                self._tree(lot, rng.uniform(2, width - 2), rng.uniform(3, 12), rng.uniform(1.5, 3.2))
        elif kind == "car park":
            self._put(lot, "parking", "ground", (0, width), (0, rng.uniform(6, 14)), (0.05, 0.05))
            for place in np.arange(1.5, width - 1.5, 2.6):
                if rng.random() < 0.4:
                    self._put(lot, "car", "box", _around(place, 1.75), (1.2, 5.4), (0.25, 1.45))
        odds = [share for share, *_ in BOUNDARIES.values()]
        label = str(rng.choice([*BOUNDARIES, ""], p=[*odds, 1 - sum(odds)]))
        if label and kind != "car park":
            _, thickness, bottom, top = BOUNDARIES[label]
            self._put(lot, label, "box", front, (0.1, 0.1 + thickness), (bottom, top * rng.uniform(0.85, 1.2)))

    def _house(self, lot: Lot) -> tuple[float, float]:
        """Returns the stretch of the front that its driveway leaves."""
        rng, width = self._rng, lot.width
        setback, gap = rng.uniform(2, 7), min(rng.uniform(3.5, 6.5), width / 2)
        house = (1.2, width - gap), (setback, setback + rng.uniform(6, 8.5)), (0, rng.uniform(5, 12))
        self._put(lot, "building", "facades", *house)
        has_driveway = rng.random() < 0.55
        garden = width - gap * has_driveway
        if rng.random() < 0.8:
            self._put(lot, "terrain", "ground", (0, garden), (0, setback), (0.15, 0.15))
        if has_driveway:
            length = rng.uniform(5, 9)
            self._put(lot, "parking", "ground", (garden, width), (0, length), (0.05, 0.05))
            if rng.random() < 0.55:
                spans = _around(width - gap / 2, 2.8), (length, length + 5.5), (0, rng.uniform(2.3, 2.9))
                self._put(lot, "garage", "facades", *spans)
        if setback > 4 and rng.random() < 0.5:
            self._tree(lot, rng.uniform(1.5, max(garden - 1.5, 2)), setback / 2, rng.uniform(1, setback / 2 - 0.5))
        return 0.5, garden - 0.5

    def _tree(self, lot: Lot, along: float, inward: float, radius: float) -> None:
        bottom = self._rng.uniform(0.2, 2.5)
        crown = _around(along, 2 * radius), _around(inward, 2 * radius), (bottom, bottom + 2.2 * radius)
        self._put(lot, "vegetation", "crown", *crown)


def _around(centre: float, size: float) -> tuple[float, float]:
    return centre - size / 2, centre + size / 2
