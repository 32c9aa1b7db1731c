"""Rooms with fewer objects."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from modeling_cot3dref.scenes.scene import Scene, class_name

MOST_OBJECTS = 45  # The cost of training grows with its square.
SHELL = frozenset({"wall", "floor", "ceiling"})


def positions_by_class(scene: Scene) -> dict[str, list[int]]:
    classes = defaultdict(list)
    for position, label in enumerate(scene.labels):
        classes[class_name(label)].append(position)
    return dict(classes)


def keep(scene: Scene, positions: list[int]) -> Scene:
    """These objects, numbered from 0."""
    return replace(scene.select(sorted(positions)), object_ids=tuple(range(len(positions))))


def drop_classes(scene: Scene, most: int, rng: np.random.Generator) -> Scene:
    """At most `most` objects. Classes go whole, those of small things first, so that the rest keep their rivals."""
    classes = list(positions_by_class(scene).values())
    bulk = np.array([scene.boxes[members, 3:].max() for members in classes]).clip(max=1.5)
    kept: list[int] = []
    for index in np.argsort(-bulk * rng.uniform(0.2, 1, len(classes))):
        if len(kept) + len(classes[index]) <= most:
            kept += classes[index]
    return keep(scene, kept or list(range(most)))


def as_typed(scene: Scene, rng: np.random.Generator) -> Scene:
    """Two to twelve objects, without walls or floor, as in a table that someone typed."""
    classes = [members for name, members in positions_by_class(scene).items() if name not in SHELL]
    kept = [
        position
        for index in np.argsort(-rng.random(len(classes)) * [min(len(members), 2) for members in classes])
        for position in rng.permutation(classes[index])[: rng.integers(2, 5)].tolist()
    ]
    return keep(scene, kept[: rng.integers(2, 13)]) if kept else scene
