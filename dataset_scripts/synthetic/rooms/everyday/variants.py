"""The same layout as someone else might have it: with other things, colours and labels, or with fewer objects."""

from collections import Counter
from dataclasses import replace

import numpy as np

from dataset_scripts.lexicon import other_labels
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES
from dataset_scripts.synthetic.rooms.everyday.clutter import add_things, swap_classes
from dataset_scripts.synthetic.rooms.everyday.colors import clean_colors, scanned_colors
from dataset_scripts.synthetic.rooms.everyday.thinning import (
    MOST_OBJECTS,
    SHELL,
    as_typed,
    drop_classes,
    keep,
    positions_by_class,
)
from modeling_cot3dref.scenes.scene import Scene, class_name

_NUMBERINGS = ("{snake}_{n}", "{title} {n}", "{snake}.{n:03}", "{camel}_{hash:08x}", "{camel}{n}", "{name} ({n})")


def vary(scene: Scene, rng: np.random.Generator) -> Scene:
    """A variant without points or rooms. Its labels are a person's own, so none is predicted or scored."""
    scene = replace(scene, points=None, point_objects=None, predicted_labels=None, scores=None, rooms=None)
    if rng.random() < 0.25:
        furniture = [position for position, label in enumerate(scene.labels) if class_name(label) not in SHELL]
        scene = keep(scene, furniture) if furniture else scene
    if rng.random() < 0.9:
        count = int(rng.integers(5, 13))
        scene = swap_classes(drop_classes(scene, MOST_OBJECTS - count, rng), rng.uniform(0.1, 0.7), rng)
        scene = add_things(scene, count, rng, None, scanned_colors)
    scene = as_typed(scene, rng) if rng.random() < 0.22 else drop_classes(scene, MOST_OBJECTS, rng)
    return restyle(scene, rng, 0.75)


def restyle(scene: Scene, rng: np.random.Generator, chance: float) -> Scene:
    """By `chance` the scene gets clean colours or none, and by half of that other labels."""
    if rng.random() < chance:
        scene = _recolor(scene, rng) if rng.random() < 0.7 else replace(scene, colors=None)
    return _relabel(scene, rng) if rng.random() < chance / 2 else scene


def _recolor(scene: Scene, rng: np.random.Generator) -> Scene:
    """Classmates often match, so that colour does not always tell them apart."""
    paints = rng.choice(COLOR_NAMES, len(scene))
    for name, members in positions_by_class(scene).items():
        if name in SHELL:
            paints[members] = rng.choice(("white", "gray", "beige"))
        else:
            paints[[position for position in members if rng.random() < 0.35]] = paints[members[0]]
    return replace(scene, colors=clean_colors(paints.tolist(), rng))


def _relabel(scene: Scene, rng: np.random.Generator) -> Scene:
    labels, classes = list(scene.labels), positions_by_class(scene)
    for name, members in classes.items():
        others = [label for label in other_labels(name) if label not in classes]
        if others and name not in SHELL and rng.random() < 0.6:
            label = others[rng.integers(len(others))]
            for position in members:
                labels[position] = label
    return replace(scene, labels=tuple(labels), predicted_labels=None, scores=None)


def number_labels(scene: Scene, rng: np.random.Generator) -> Scene:
    """`chair_1`, `Chair 3`, `chair.002` or `Chair_a1b2c3d4`, as editors and simulators name their objects."""
    style, first_is_bare = _NUMBERINGS[rng.integers(len(_NUMBERINGS))], rng.random() < 0.3
    seen: Counter[str] = Counter()
    labels = []
    for name in scene.labels:
        seen[name] += 1
        forms = {"snake": name.replace(" ", "_"), "title": name.title(), "camel": name.title().replace(" ", "")}
        label = style.format(name=name, n=seen[name], hash=rng.integers(1 << 32), **forms)
        is_bare = (first_is_bare and seen[name] == 1) or class_name(label) != class_name(name)
        labels.append(name if is_bare else label)
    return replace(scene, labels=tuple(labels), predicted_labels=None, scores=None)
