"""Places the entries of a plan in a rectangular room, as untidily as people do."""

import math
import random
from dataclasses import dataclass, field

from dataset_scripts.synthetic.rooms.everyday.catalogue import CATALOGUE
from dataset_scripts.synthetic.rooms.everyday.plans import Entry, Plan

ATTEMPTS = 14
QUARTER = math.pi / 2
TOUCHING = 0.03
# Free floor, in metres, around a piece in the open and in front of a door.
WALKWAY = 0.5
# These places share space with the parent, or with whatever else does.
_NESTED = frozenset({"same", "sunk", "top", "rim"})

Spot = tuple[float, float, float, float]
"""x, y, the height of the bottom, and the angle."""
Size = tuple[float, float, float]


@dataclass(eq=False)
class Placed:
    """It looks along +y after turning anticlockwise by `angle`; `size` is along its own axes."""

    name: str
    spot: Spot
    size: Size
    paint: str
    parent: "Placed | None" = None
    bounds: tuple[float, ...] = field(init=False)  # The lower corner, then the upper.

    def __post_init__(self) -> None:
        (x, y, bottom, angle), (width, depth, height) = self.spot, self.size
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        half_x, half_y = (cos * width + sin * depth) / 2, (sin * width + cos * depth) / 2
        self.bounds = (x - half_x, y - half_y, bottom, x + half_x, y + half_y, bottom + height)

    def offset(self, right: float, ahead: float, bottom: float, turn: float = 0.0) -> Spot:
        x, y, _, angle = self.spot
        cos, sin = math.cos(angle), math.sin(angle)
        return x + cos * right - sin * ahead, y + sin * right + cos * ahead, bottom, angle + turn


class LivedInLayout:
    """`pieces` holds whatever of the plan fits. The room is centred on the origin, and its floor is at z = 0."""

    def __init__(self, plan: Plan, rng: random.Random) -> None:
        self._rng = rng
        self.sides = rng.uniform(*plan.side), rng.uniform(*plan.side)
        self.pieces: list[Placed] = []
        self._untidiness = rng.uniform(0.2, 1.3)
        self._grid_angle = rng.randrange(4) * QUARTER
        self._walkways: list[Placed] = []
        self._last: Placed | None = None
        self._styles: dict[str, tuple[Size, str]] = {}
        self._choices: dict[Entry, str] = {}
        for entry in plan.entries:
            self._furnish(entry, None)

    def _style(self, name: str) -> tuple[Size, str]:
        """Things of a class are mostly a matching set, with an odd one among them."""
        rng, kind = self._rng, CATALOGUE[name]
        scale, (width, depth, height) = rng.uniform(0.82, 1.18), kind.size
        size = (
            width * scale * rng.uniform(0.8, 1.25),
            depth * scale * rng.uniform(0.92, 1.08),
            height * (rng.uniform(0.94, 1.06) if height > 0.7 and not kind.lift else scale * rng.uniform(0.85, 1.15)),
        )
        own = size, rng.choice(kind.paints)
        usual = self._styles.setdefault(name, own)
        likeness = 0.85 if "chair" in name else 0.55
        return usual[0] if rng.random() < likeness else own[0], usual[1] if rng.random() < likeness else own[1]

    def _furnish(self, entry: Entry, parent: Placed | None) -> None:
        rng = self._rng
        if rng.random() > entry.chance:
            return
        name, count = rng.choice(entry.labels), rng.randint(entry.fewest, entry.most)
        if entry.place in ("front", "around"):
            name = self._choices.setdefault(entry, name)
        placed: list[Placed] = []
        for number in range(count):
            size, paint = self._style(name)
            if parent and entry.place in ("same", "top"):
                size = (parent.size[0] * 1.05, size[1], size[2])
            for attempt in range(ATTEMPTS):
                if parent:
                    spot = self._spot_by(parent, entry.place, name, size, (number + 0.5) / count, attempt)
                else:
                    neighbour = self._last if entry.place == "next" else placed[-1] if placed else None
                    spot = self._spot(entry.place, name, size, neighbour if attempt < 5 else None, number, count)
                piece = Placed(name, spot, size, paint, parent)
                if self._claim(piece, entry.place):
                    placed.append(piece)
                    self._last = self._last if parent else piece
                    break
        for piece in placed:
            for child in entry.children:
                self._furnish(child, piece)

    def _slide(self, spare: float) -> float:
        return self._rng.uniform(-0.5, 0.5) * max(spare, 0.0)

    def _wobble(self, amount: float) -> float:
        return self._rng.gauss(0, amount * self._untidiness)

    def _spot(self, place: str, name: str, size: Size, neighbour: Placed | None, number: int, count: int) -> Spot:
        """Against a `wall`, in a `corner`, in a `row`, `spaced` along a wall, `next` to the last piece; or in the
        `open`, in the `middle`, in a `grid`, or `loose` at any angle.
        """
        rng, lift = self._rng, CATALOGUE[name].lift * self._rng.uniform(0.92, 1.08)
        if neighbour and place in ("row", "spaced", "next"):
            gap = rng.uniform(0.7, 1.0) if place == "spaced" else rng.uniform(0.1, 0.6) if lift else rng.uniform(0, 0.1)
            right = rng.choice((-1, 1)) * ((neighbour.size[0] + size[0]) / 2 + gap)
            return neighbour.offset(right, (size[1] - neighbour.size[1]) / 2, lift)
        angle = self._grid_angle if place == "grid" else rng.randrange(4) * QUARTER
        length, depth = self.sides[::-1] if round(angle / QUARTER) % 2 else self.sides
        right, ahead, turn = self._slide(length - size[0]), (size[1] - depth) / 2, 0.0
        if place == "corner":
            right = math.copysign((length - size[0]) / 2 - rng.uniform(0, 0.15), right)
        elif place == "middle":
            right, ahead = self._slide(0.8), self._slide(0.8)
        elif place == "grid":
            columns = 2 if count < 5 else 3
            row, column = divmod(number, columns)
            right = ((column + 0.5) / columns - 0.5) * (length - 1) + self._wobble(0.08)
            ahead = ((row + 0.5) / math.ceil(count / columns) - 0.5) * (depth - 1.6) + self._wobble(0.08)
        elif place in ("open", "loose"):
            ahead, turn = self._slide(depth - size[1]), self._wobble(0.8 if place == "loose" else 0.12)
        elif not lift and "door" not in name:
            ahead += abs(self._wobble(0.05))
        return Placed(name, (0, 0, 0, angle), size, "").offset(right, ahead, lift, turn)

    def _spot_by(self, parent: Placed, place: str, name: str, size: Size, share: float, attempt: int) -> Spot:
        """`share` is how far along the parent this one of several belongs; later attempts keep to it less."""
        rng, (width, depth, height), base = self._rng, parent.size, parent.spot[2]
        lift, surface = CATALOGUE[name].lift, base + height * CATALOGUE[parent.name].surface
        anywhere, flush = self._slide(width - size[0]), (size[1] - depth) / 2
        spread = (share - 0.5) * width + self._wobble(0.04) if attempt < 2 else anywhere
        outside = (depth + size[1]) / 2
        match place:
            case "on":
                return parent.offset(anywhere, self._slide(depth - size[1]), surface, self._wobble(0.25))
            case "back":
                forward = 0.08 if attempt < 3 else 0.08 + rng.uniform(0, min(0.45, depth / 3))
                return parent.offset(spread, flush + forward, surface, self._wobble(0.15))
            case "edge":
                return parent.offset(anywhere, -flush - 0.04, surface, self._wobble(0.1))
            case "in":
                return parent.offset(anywhere, 0, base + 0.03 + rng.randrange(4) / 4 * max(height - size[2], 0))
            case "within":
                return parent.offset(anywhere if lift else 0, flush, lift)
            case "sunk" | "top":
                return parent.offset(spread, 0, base + height - size[2] + 0.04)
            case "same":
                return parent.offset(0, flush, base)
            case "rim":
                return parent.offset(anywhere, depth / 2, lift)
            case "under":
                return parent.offset(anywhere, flush + rng.uniform(0, max(depth - size[1], 0)), 0)
            case "above":
                return parent.offset(spread, flush, max(lift, base + height + rng.uniform(0.1, 0.5) * (1 + (not lift))))
            case "beside":
                right = rng.choice((-1, 1)) * ((width + size[0]) / 2 + rng.uniform(0.01, 0.1 + 0.03 * attempt))
                return parent.offset(right, flush, lift)
            case "ahead":
                return parent.offset(self._wobble(0.15), outside + rng.uniform(0.15, 0.55), 0)
            case "front":
                return parent.offset(spread, outside + self._pulled_out(), 0, math.pi + self._wobble(0.35))
        return self._seat(parent, size, share, attempt, 0.35 if place == "ring" else self._pulled_out())

    def _pulled_out(self) -> float:
        return -0.18 + abs(self._wobble(0.25))

    def _seat(self, table: Placed, size: Size, share: float, attempt: int, gap: float) -> Spot:
        """`share` of the way around the table, and facing it."""
        way = (share + self._wobble(0.008 + 0.01 * attempt)) % 1 * 2 * sum(table.size[:2])
        for side in range(4):
            length, depth = table.size[1::-1] if side % 2 else table.size[:2]
            if way <= length:
                break
            way -= length
        along = (way / length - 0.5) * max(length - 0.35, 0)
        frame = Placed(table.name, table.offset(0, 0, 0, side * QUARTER), table.size, "")
        return frame.offset(along, -(depth + size[1]) / 2 - gap, 0, self._wobble(0.25))

    def _claim(self, piece: Placed, place: str) -> bool:
        """Adds the piece if it is inside the room and in nothing's way."""
        margin = WALKWAY if place in ("open", "middle") else -0.08 if "chair" in piece.name else -TOUCHING
        x0, y0, z0, x1, y1, z1 = piece.bounds
        x0, y0, z0, x1, y1, z1 = x0 - margin, y0 - margin, z0 + 0.01, x1 + margin, y1 + margin, z1 - 0.01
        if max(-x0, x1) > self.sides[0] / 2 + TOUCHING or max(-y0, y1) > self.sides[1] / 2 + TOUCHING or z1 > 2.6:
            return False
        family = (piece.parent, piece.parent and piece.parent.parent)
        for other in () if place in _NESTED else self.pieces if piece.parent else self.pieces + self._walkways:
            a0, b0, c0, a1, b1, c1 = other.bounds
            meets = x0 < a1 and a0 < x1 and y0 < b1 and b0 < y1 and z0 < c1 and c0 < z1
            if meets and other not in family and other.name != "kitchen counter":
                return False
        self.pieces.append(piece)
        if piece.name == "door":
            self._walkways.append(Placed("", piece.offset(0, WALKWAY / 2, 0), (piece.size[0], WALKWAY, 2.0), ""))
        return True
