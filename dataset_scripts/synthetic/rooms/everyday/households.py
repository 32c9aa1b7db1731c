"""Homes of a few rooms, each cut down to what makes its type plain and what it shares with the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dataset_scripts.synthetic.rooms.everyday.room_types import ROOM_TYPES, name_rooms
from dataset_scripts.synthetic.rooms.everyday.thinning import keep, positions_by_class
from dataset_scripts.synthetic.rooms.homes import join_rooms
from modeling_cot3dref.scenes.scene import Scene

MOST_PER_ROOM = 16
MOST_PER_HOME = 60
MOST_PER_CLASS = 4
_SHARES = {"bedroom": 3.0, "bathroom": 3.0, "kitchen": 3.0, "living room": 3.0, "office": 2.0, "meeting room": 0.4}
_TELLTALE = frozenset().union(*(kind.needs[0] for kind in ROOM_TYPES.values())) - {"table", "desk"}


def make_home(
    types: Sequence[str], room_of_type: Callable[[str], Scene], rng: np.random.Generator, named: bool
) -> Scene:
    """Two to five rooms of the `types` on offer. Unless `named`, `rooms` holds their types, which then all differ."""
    offered = [*types, *(kind for kind in types if named and kind in ("bedroom", "bathroom"))]
    shares = np.array([_SHARES.get(kind, 1.0) for kind in offered])
    count = min(int(rng.choice((2, 3, 3, 4, 4, 5))), len(offered))
    chosen = rng.choice(offered, count, replace=False, p=shares / shares.sum()).tolist()
    rooms = [replace(room_of_type(kind), points=None, point_objects=None) for kind in chosen]
    spread = Counter(name for room in rooms for name in positions_by_class(room))
    shell = ["floor"] * (rng.random() < 0.75) + ["wall"] * (count < 4 and rng.random() < 0.35)
    most = min(MOST_PER_ROOM, MOST_PER_HOME // count)
    rooms = [_essentials(room, kind, spread, shell, most, rng) for room, kind in zip(rooms, chosen, strict=True)]
    return join_rooms(rooms, rng, int(rng.choice((1, 1, 1, 2, 2, 3))), name_rooms(chosen, rng) if named else chosen)


def _essentials(
    room: Scene, kind: str, spread: Counter[str], shell: list[str], most: int, rng: np.random.Generator
) -> Scene:
    """`spread` counts the rooms that hold each class. What would suggest another type of room goes."""
    classes, needs = positions_by_class(room), ROOM_TYPES[kind].needs
    names = [name for name in classes if name not in (_TELLTALE - needs[0]) | {"floor", "wall", "ceiling"}]
    signs = [name for need in needs for name in [name for name in names if name in need][:2]]
    others = sorted(set(names) - set(signs))
    priority = rng.random(len(others)) + [0.6 * (spread[name] > 1) for name in others]
    kept: list[int] = []
    for name in [*signs, *shell, *(others[index] for index in np.argsort(-priority))]:
        members = sorted(classes.get(name, ()), key=lambda position: -room.boxes[position, 3:].max())[:MOST_PER_CLASS]
        if name in signs or len(kept) + len(members) <= most:
            kept += members
    return keep(room, kept)
