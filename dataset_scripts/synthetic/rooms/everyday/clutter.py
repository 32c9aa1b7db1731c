"""Things from the lexicon, added to a room or put in the place of its own."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from dataset_scripts.lexicon import Thing, thing_of, things
from dataset_scripts.synthetic.rooms.everyday.colors import SHADES
from dataset_scripts.synthetic.rooms.everyday.thinning import SHELL, positions_by_class
from modeling_cot3dref.scenes.box_geometry import axis_overlaps
from modeling_cot3dref.scenes.scene import Scene, class_name

Palette = Callable[[Sequence[str], np.random.Generator], np.ndarray]

ATTEMPTS = 8
# Last words of labels.
CONTAINERS = frozenset(
    {"refrigerator", "fridge", "freezer", "cabinet", "cabinets", "cupboard", "shelf", "bookshelf", "box", "sink", "bin"}
    | {"can", "basket", "hamper", "closet", "wardrobe", "dresser", "drawer", "bathtub", "microwave", "oven", "bucket"}
    | {"dishwasher", "crate", "suitcase", "backpack", "bag", "bowl", "container", "locker", "pot"}
)
SUPPORTS = frozenset(
    {"table", "desk", "counter", "nightstand", "dresser", "cabinet", "shelf", "stand", "vanity", "island", "bench"}
    | {"workbench", "ottoman", "stool", "stove", "cart", "bed", "couch", "armchair", "chair", "fridge", "box"}
)
# The height of a seat or a mattress, as a share of the whole.
_SURFACE = {"bed": 0.7, "couch": 0.55, "armchair": 0.55, "chair": 0.55}
# Kinds of room that the lexicon knows by another name.
_LEXICON_ROOMS = {
    "dorm": "bedroom",
    "hotel room": "bedroom",
    "public toilet": "bathroom",
    "lounge": "living room",
    "computer lab": "office",
    "meeting room": "office",
    "copy room": "office",
    "library": "office",
    "storage room": "closet",
}


@cache
def _addable(kind: str | None) -> tuple[Thing, ...]:
    every = tuple(thing for thing in things().values() if thing.place != "structure" and max(thing.size) < 2.5)
    if kind is None:
        return every
    rooms = {kind, _LEXICON_ROOMS.get(kind), "any"}
    return tuple(thing for thing in every if rooms & set(thing.rooms) and max(thing.size) < 1.0) or every


def add_things(scene: Scene, count: int, rng: np.random.Generator, kind: str | None, palette: Palette) -> Scene:
    """Up to `count` more objects, some in twos and threes: things usual in that `kind` of room, or with None, any."""
    room, pool = _Room(scene, rng), _addable(kind)
    labels: list[str] = []
    for index in rng.integers(len(pool), size=2 * max(count, 0)):
        thing = pool[index]
        for _ in range(min(rng.choice((1, 1, 1, 2, 2, 3)), count - len(labels))):
            labels += [thing.name] * room.put(thing)
    if not labels:
        return scene
    added = len(labels)
    colors = palette(rng.choice(list(SHADES), added).tolist(), rng)
    return Scene(
        object_ids=tuple(range(len(scene) + added)),
        labels=(*scene.labels, *labels),
        boxes=np.vstack([scene.boxes, room.boxes[len(scene) :].round(3)]),
        scan_id=scene.scan_id,
        colors=None if scene.colors is None else np.vstack([scene.colors, colors]),
        yaws=None if scene.yaws is None else np.append(scene.yaws, np.zeros(added)),
    )


class _Room:
    """Finds free spots. `boxes` grows by each thing that is put."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self.boxes, self._rng = scene.aligned_boxes, rng
        names = list(map(class_name, scene.labels))
        self._heads = [name.rpartition(" ")[2] for name in names]
        self._containers = [position for position, head in enumerate(self._heads) if head in CONTAINERS]
        self._supports = [position for position, head in enumerate(self._heads) if head in SUPPORTS]
        self._walls = [p for p, name in enumerate(names) if name == "wall" and self.boxes[p, 3:5].min() < 0.6]
        self._shell = [position for position, name in enumerate(names) if name in SHELL]
        self._low = (self.boxes[:, :3] - self.boxes[:, 3:] / 2).min(0)
        self._high = (self.boxes[:, :3] + self.boxes[:, 3:] / 2).max(0)
        self._floor = self.boxes[names.index("floor"), 2] if "floor" in names else self._low[2]

    def put(self, thing: Thing) -> bool:
        for _ in range(ATTEMPTS):
            size = np.array(thing.size) * self._rng.uniform(0.85, 1.2)
            size = size[[1, 0, 2]] if self._rng.random() < 0.5 else size
            box, holder = self._spot(thing.place, size.clip(min=0.01))
            if box is None:
                continue
            hits = (axis_overlaps(self.boxes, box) > np.minimum(0.03, box[3:] / 4)).all(-1)
            hits[self._shell + holder] = False
            if not hits.any():
                self.boxes = np.vstack([self.boxes, box])
                return True
        return False

    def _spot(self, place: str, size: np.ndarray) -> tuple[np.ndarray | None, list[int]]:
        """A box, or None if the thing does not fit there, and the objects that it may overlap."""
        rng = self._rng
        centre = self._low + size / 2 + rng.random(3) * (self._high - self._low - size)
        if place == "ceiling":
            centre[2] = max(self._high[2], self._floor + 2.4) - size[2] / 2
        elif place == "wall":
            return self._on_wall(centre, size), []
        elif size.max() < 0.6 and rng.random() < (0.92 if place == "surface" else 0.2):
            inside = rng.random() < 0.35
            if not (holders := self._containers if inside else self._supports):
                return None, []
            holder = holders[rng.integers(len(holders))]
            return self._held(holder, size, inside), [holder]
        elif place == "surface" and self._supports and rng.random() < 0.7:
            holder = self._supports[rng.integers(len(self._supports))]
            return self._held(holder, size, False), [holder]
        else:
            centre[2] = self._floor + size[2] / 2
            if rng.random() < 0.6:
                axis, inset = rng.integers(2), size / 2 + rng.uniform(0.15, 0.4)
                centre[axis] = rng.choice(((self._low + inset)[axis], (self._high - inset)[axis]))
        return np.concatenate([centre, size]), []

    def _held(self, holder: int, size: np.ndarray, inside: bool) -> np.ndarray | None:
        box = self.boxes[holder]
        spare = box[3:] - size - 0.04
        centre = box[:3] + self._rng.uniform(-0.5, 0.5, 3) * spare
        if not inside:
            centre[2] = box[2] + box[5] * (_SURFACE.get(self._heads[holder], 1.0) - 0.5) + size[2] / 2
        elif box[5] < 0.7:
            centre[2] = box[2] - spare[2] / 2
        fits = spare[: 2 + inside].min() > 0 and centre[2] < self._floor + 2.2
        return np.concatenate([centre, size]) if fits else None

    def _on_wall(self, centre: np.ndarray, size: np.ndarray) -> np.ndarray:
        rng = self._rng
        axis, middle = int(rng.integers(2)), (self._low + self._high) / 2
        face = rng.choice((self._low[axis], self._high[axis]))
        if self._walls:
            wall = self.boxes[self._walls[rng.integers(len(self._walls))]]
            axis = int(wall[3:5].argmin())
            centre[1 - axis] = wall[1 - axis] + rng.uniform(-0.4, 0.4) * wall[4 - axis]
            face = wall[axis] + np.sign(middle[axis] - wall[axis]) * wall[3 + axis] / 2
        size[[axis, 1 - axis]] = np.sort(size[:2])
        centre[axis] = face + np.sign(middle[axis] - face) * size[axis] / 2
        centre[2] = self._floor + max(rng.uniform(1.0, 1.8), size[2] / 2)
        return np.concatenate([centre, size])


def _shape(sizes: np.ndarray) -> np.ndarray:
    """(..., 3) logarithms of the shorter side, the longer side and the height, with small differences evened out."""
    return np.log(np.concatenate([np.sort(sizes[..., :2]), sizes[..., 2:]], axis=-1) + 0.1)


@cache
def _substitutes(place: str) -> tuple[list[str], np.ndarray]:
    found = [thing for thing in things().values() if thing.place == place and thing.name not in SHELL]
    return [thing.name for thing in found], _shape(np.array([thing.size for thing in found]).reshape(-1, 3))


def swap_classes(scene: Scene, share: float, rng: np.random.Generator) -> Scene:
    """About `share` of the classes become other things that stand in the same place and have a similar size."""
    labels = list(scene.labels)
    classes = positions_by_class(scene)
    taken = {thing.name for thing in map(thing_of, classes) if thing}
    for name, members in classes.items():
        if name in SHELL or rng.random() > share or not (thing := thing_of(name)):
            continue
        names, shapes = _substitutes(thing.place)
        misfit = ((shapes - _shape(np.median(scene.boxes[members, 3:], axis=0))) ** 2).sum(-1)
        similar = [names[index] for index in np.flatnonzero(misfit < 0.5) if names[index] not in taken]
        if similar:
            taken.add(substitute := similar[rng.integers(len(similar))])
            for position in members:
                labels[position] = substitute
    return replace(scene, labels=tuple(labels), predicted_labels=None, scores=None)
