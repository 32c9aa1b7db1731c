"""What generated rooms are furnished with: each class's usual size, shape and colours, under ScanNet's names."""

from dataclasses import dataclass

import numpy as np

PAINTS = {
    "white": (225, 222, 215),
    "black": (35, 35, 38),
    "gray": (125, 125, 125),
    "brown": (115, 75, 45),
    "beige": (195, 175, 140),
    "red": (185, 40, 40),
    "green": (55, 130, 65),
    "blue": (50, 80, 165),
    "yellow": (215, 190, 55),
}
WOOD = ("brown", "brown", "beige", "white", "black")
FABRIC = ("gray", "black", "blue", "red", "green", "beige", "brown")
PLASTIC = ("black", "gray", "white")
ANY = tuple(PAINTS)

Part = tuple[float, float, float, float, float, float]
"""A cuboid `x0, x1, y0, y1, z0, z1` inside the unit cube. The object's back is at y = 0."""

SHELF_LEVELS = (0.0, 0.25, 0.5, 0.75)
BOARD = 0.02


def _legs(height: float) -> list[Part]:
    return [(x, x + 0.08, y, y + 0.08, 0, height) for x in (0, 0.92) for y in (0, 0.92)]


def _sides(width: float, height: float) -> list[Part]:
    return [(0, width, 0, 1, 0, height), (1 - width, 1, 0, 1, 0, height)]


def _stem(bottom: float, top: float) -> Part:
    return (0.45, 0.55, 0.45, 0.55, bottom, top)


_TOP: Part = (0, 1, 0, 1, 0.93, 1)
_SEAT: list[Part] = [(0, 1, 0, 1, 0.45, 0.52), (0, 1, 0, 0.1, 0.52, 1)]
SHAPES: dict[str, list[Part]] = {
    "block": [(0, 1, 0, 1, 0, 1)],
    "table": [_TOP, *_legs(0.93)],
    "desk": [_TOP, *_sides(0.04, 0.93), (0.7, 1, 0, 1, 0.4, 0.93)],
    "chair": [*_SEAT, *_legs(0.45)],
    "swivel": [*_SEAT, _stem(0, 0.45), (0, 1, 0.45, 0.55, 0, 0.05), (0.45, 0.55, 0, 1, 0, 0.05)],
    "sofa": [(0, 1, 0, 1, 0, 0.5), (0, 1, 0, 0.25, 0.5, 1), *_sides(0.1, 0.75)],
    "bed": [(0, 1, 0, 1, 0.15, 0.6), (0, 1, 0, 0.04, 0, 1), *_legs(0.15)],
    "shelves": [
        *_sides(0.03, 1),
        (0, 1, 0, 0.05, 0, 1),
        *((0, 1, 0, 1, level, level + BOARD) for level in (*SHELF_LEVELS, 1 - BOARD)),
    ],
    "drawers": [(0, 1, 0, 0.9, 0, 1), *((0.3, 0.7, 0.9, 1, z, z + 0.04) for z in (0.2, 0.5, 0.8))],
    "lamp": [(0.25, 0.75, 0.25, 0.75, 0, 0.04), _stem(0, 0.65), (0, 1, 0, 1, 0.65, 1)],
    "screen": [(0.3, 0.7, 0, 1, 0, 0.04), _stem(0, 0.3), (0, 1, 0.5, 0.7, 0.3, 1)],
    "bin": [*_sides(0.03, 1), (0, 1, 0, 0.03, 0, 1), (0, 1, 0.97, 1, 0, 1), (0, 1, 0, 1, 0, 0.03)],
    "frame": [*_sides(0.06, 1), (0.48, 0.52, 0, 1, 0, 1), *((0, 1, 0, 1, z, z + 0.06) for z in (0, 0.47, 0.94))],
    "door": [(0, 1, 0, 0.4, 0, 1), (0.8, 0.95, 0.4, 1, 0.47, 0.5)],
    "plant": [(0.3, 0.7, 0.3, 0.7, 0, 0.3), _stem(0.3, 1), (0, 1, 0.4, 0.6, 0.6, 0.7), (0.4, 0.6, 0, 1, 0.75, 0.85)],
    "bottle": [(0, 1, 0, 1, 0, 0.7), (0.35, 0.65, 0.35, 0.65, 0.7, 1)],
    "toilet": [(0, 1, 0, 0.3, 0.4, 1), (0.05, 0.95, 0.3, 1, 0.35, 0.55), (0.25, 0.75, 0.15, 0.8, 0, 0.35)],
}


@dataclass(frozen=True)
class Furniture:
    """`size` is width, depth, height. It hangs at `lift` metres; things lie on it at `surface` times its height."""

    size: tuple[float, float, float]
    shape: str
    paints: tuple[str, ...]
    lift: float = 0.0
    surface: float = 1.0


FURNITURE = {
    "armchair": Furniture((0.85, 0.8, 0.85), "sofa", FABRIC, surface=0.5),
    "backpack": Furniture((0.35, 0.25, 0.45), "block", FABRIC),
    "bathtub": Furniture((1.5, 0.7, 0.5), "bin", ("white",)),
    "bed": Furniture((1.3, 2.0, 0.9), "bed", FABRIC, surface=0.6),
    "books": Furniture((0.3, 0.2, 0.24), "block", ANY),
    "bookshelf": Furniture((1.0, 0.36, 1.6), "shelves", WOOD),
    "bottle": Furniture((0.08, 0.08, 0.26), "bottle", ANY),
    "box": Furniture((0.32, 0.28, 0.24), "block", ANY),
    "cabinet": Furniture((0.9, 0.5, 1.1), "drawers", WOOD),
    "chair": Furniture((0.48, 0.5, 0.88), "chair", FABRIC),
    "coffee table": Furniture((1.0, 0.55, 0.42), "table", WOOD),
    "couch": Furniture((2.0, 0.9, 0.85), "sofa", FABRIC, surface=0.5),
    "cup": Furniture((0.09, 0.09, 0.11), "bin", ANY),
    "desk": Furniture((1.4, 0.7, 0.75), "desk", WOOD),
    "door": Furniture((0.9, 0.1, 2.0), "door", WOOD),
    "dresser": Furniture((1.1, 0.5, 0.9), "drawers", WOOD),
    "end table": Furniture((0.5, 0.5, 0.55), "table", WOOD),
    "file cabinet": Furniture((0.45, 0.6, 1.0), "drawers", PLASTIC),
    "floor": Furniture((1.0, 1.0, 0.05), "block", ("brown", "gray", "beige")),
    "keyboard": Furniture((0.42, 0.15, 0.04), "block", PLASTIC),
    "kitchen cabinet": Furniture((1.2, 0.6, 0.9), "drawers", WOOD),
    "lamp": Furniture((0.26, 0.26, 0.5), "lamp", ("white", "beige", "black", "yellow")),
    "microwave": Furniture((0.5, 0.36, 0.3), "block", PLASTIC),
    "mirror": Furniture((0.6, 0.04, 0.8), "block", ("gray",), lift=1.2),
    "monitor": Furniture((0.52, 0.18, 0.42), "screen", ("black", "black", "gray")),
    "nightstand": Furniture((0.45, 0.42, 0.55), "drawers", WOOD),
    "picture": Furniture((0.6, 0.04, 0.5), "block", ANY, lift=1.4),
    "pillow": Furniture((0.45, 0.3, 0.3), "block", ANY),
    "plant": Furniture((0.5, 0.5, 1.1), "plant", ("green",)),
    "printer": Furniture((0.45, 0.38, 0.28), "drawers", PLASTIC),
    "refrigerator": Furniture((0.75, 0.7, 1.75), "door", PLASTIC),
    "office chair": Furniture((0.6, 0.6, 1.0), "swivel", FABRIC),
    "shelf": Furniture((0.9, 0.35, 1.2), "shelves", WOOD),
    "sink": Furniture((0.55, 0.45, 0.22), "bin", ("white", "gray"), lift=0.68),
    "stool": Furniture((0.36, 0.36, 0.65), "table", WOOD),
    "stove": Furniture((0.7, 0.62, 0.9), "block", PLASTIC),
    "table": Furniture((1.5, 0.85, 0.75), "table", WOOD),
    "toilet": Furniture((0.42, 0.7, 0.78), "toilet", ("white",)),
    "towel": Furniture((0.4, 0.08, 0.65), "block", ANY, lift=0.85),
    "trash can": Furniture((0.3, 0.3, 0.42), "bin", (*PLASTIC, "blue", "green")),
    "tv": Furniture((0.9, 0.2, 0.6), "screen", ("black",)),
    "wall": Furniture((1.0, 0.1, 2.6), "block", ("white", "beige")),
    "whiteboard": Furniture((1.8, 0.05, 1.1), "block", ("white",), lift=0.95),
    "window": Furniture((1.2, 0.1, 1.2), "frame", ("white",), lift=1.0),
}


@dataclass(frozen=True, eq=False)
class Piece:
    """One placed object. It looks along +y after `quarter_turns` anticlockwise; `size` is along its own axes."""

    label: str
    centre: np.ndarray
    size: np.ndarray
    quarter_turns: int
    color: np.ndarray

    @property
    def box(self) -> np.ndarray:
        """(6,) axis-aligned."""
        return np.concatenate([self.centre, self.size[[1, 0, 2]] if self.quarter_turns % 2 else self.size])
