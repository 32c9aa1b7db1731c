"""Places the items of a plan in a rectangular room, by trying random spots until one is free."""

from dataclasses import replace

import numpy as np

from dataset_scripts.synthetic.rooms.furniture import BOARD, FURNITURE, PAINTS, SHELF_LEVELS, Piece
from dataset_scripts.synthetic.rooms.plans import Item, Plan
from modeling_cot3dref.scenes.box_geometry import axis_overlaps
from modeling_cot3dref.scenes.scene import turn_xy

ATTEMPTS = 40
TOUCHING = 0.005
HEADBOARD = 0.1
# Free floor, in metres, that a piece needs in front of it or, in the open, all around.
WALKWAY = 0.7


class RoomLayout:
    """`pieces` holds the floor, the four walls and whatever of the plan fits. The room is centred on the origin."""

    def __init__(self, plan: Plan, rng: np.random.Generator) -> None:
        self._rng = rng
        self._sides = rng.uniform(*plan.side, size=2)
        self._walkways: list[np.ndarray] = []
        self.pieces = self._shell()
        for item in plan.items:
            self._furnish(item, None)

    def _color(self, label: str, paint: str | None = None) -> np.ndarray:
        base = PAINTS[paint or self._rng.choice(FURNITURE[label].paints)]
        return (base + self._rng.normal(0, 4, 3) + self._rng.normal(0, 6)).clip(0, 255).round()

    def _wall_frame(self, quarter_turns: int) -> np.ndarray:
        """The length of that wall and the room's depth from it."""
        return self._sides[::-1] if quarter_turns % 2 else self._sides

    def _shell(self) -> list[Piece]:
        slab = FURNITURE["floor"].size[2]
        pieces = [Piece("floor", np.array([0, 0, -slab / 2]), np.append(self._sides, slab), 0, self._color("floor"))]
        _, thickness, height = FURNITURE["wall"].size
        color = self._color("wall")
        for turns in range(4):
            length, depth = self._wall_frame(turns)
            centre = turn_xy(np.array([0, -(depth + thickness) / 2, height / 2]), turns * np.pi / 2)
            pieces.append(Piece("wall", centre, np.array([length, thickness, height]), turns, color))
        return pieces

    def _furnish(self, item: Item, parent: Piece | None) -> None:
        for _ in range(self._rng.integers(item.fewest, item.most + 1)):
            size = self._rng.uniform(0.95, 1.05, 3) * self._rng.uniform(0.85, 1.15) * FURNITURE[item.label].size
            color = self._color(item.label, item.paint)
            for _ in range(ATTEMPTS):
                centre, turns = self._spot_by(parent, item, size) if parent else self._spot(item, size)
                piece = Piece(item.label, centre, size, turns % 4, color)
                if self._claim(piece, item, parent):
                    for child in item.children:
                        self._furnish(child, piece)
                    break

    def _slide(self, room: float) -> float:
        """A random offset for something that has `room` metres to spare."""
        return self._rng.uniform(-0.5, 0.5) * max(room, 0.0)

    def _spot(self, item: Item, size: np.ndarray) -> tuple[np.ndarray, int]:
        turns = int(self._rng.integers(4))
        spare_x, spare_y = self._wall_frame(turns) - size[:2]
        y = -spare_y / 2 if item.place == "wall" else self._slide(spare_y)
        offset = np.array([self._slide(spare_x), y, FURNITURE[item.label].lift + size[2] / 2])
        return turn_xy(offset, turns * np.pi / 2), turns

    def _spot_by(self, parent: Piece, item: Item, size: np.ndarray) -> tuple[np.ndarray, int]:
        width, depth, height = parent.size
        x, y, bottom, turns = self._slide(width - size[0]), (size[1] - depth) / 2, 0.0, 0
        parent_bottom = parent.centre[2] - height / 2
        if item.place in ("on", "head"):
            y = self._slide(depth - size[1]) if item.place == "on" else y + HEADBOARD
            bottom = parent_bottom + height * FURNITURE[parent.label].surface
        elif item.place == "inside":
            y, bottom = 0.0, height * (self._rng.choice(SHELF_LEVELS) + BOARD)
        elif item.place == "above":
            bottom = max(FURNITURE[item.label].lift, parent_bottom + height + 0.2)
        elif item.place == "beside":
            x = self._rng.choice((-1, 1)) * ((width + size[0]) / 2 + self._rng.uniform(0.02, 0.15))
        else:
            side = 1 if item.place == "front" else self._rng.choice((-1, 1))
            y, turns = side * ((depth + size[1]) / 2 + self._rng.uniform(0.02, 0.35)), 1 + side
        centre = parent.centre + turn_xy(np.array([x, y, 0.0]), parent.quarter_turns * np.pi / 2)
        centre[2] = bottom + size[2] / 2
        return centre, parent.quarter_turns + int(turns)

    def _claim(self, piece: Piece, item: Item, parent: Piece | None) -> bool:
        """Adds the piece if it is inside the room and in nothing's way."""
        needed = piece.box
        if item.place == "open":
            needed[3:5] += 2 * WALKWAY
        elif item.label == "door":
            needed = replace(piece, size=piece.size + np.array([0.2, 2 * WALKWAY, 0])).box
        reach = (needed if item.place == "open" else piece.box)[:5]
        if (np.abs(reach[:2]) + reach[3:] / 2 > self._sides / 2 + TOUCHING).any():
            return False
        taken = [other.box for other in self.pieces if other is not parent and other.label != "wall"]
        if (axis_overlaps(np.array(taken + self._walkways), needed) > TOUCHING).all(-1).any():
            return False
        self.pieces.append(piece)
        if item.label == "door":
            self._walkways.append(needed)
        return True
