"""The objects of a room or a home, and which of them a noun stands for."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dataset_scripts.lexicon import means, might_mean, thing_of
from dataset_scripts.lexicon.meanings import head_of
from dataset_scripts.lexicon.plurals import noun_key
from dataset_scripts.synthetic.language.color_names import color_scores
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE, VAGUE, nouns_for
from modeling_cot3dref.scenes.scene import Scene, class_name

Group = tuple[int, ...]
"""Positions of objects in the scene, in rising order."""

_BUILDING_PARTS = ("wall", "walls", "floor", "ceiling", "doorframe", "door frame")


class Reading(NamedTuple):
    """What a noun stands for here. Each group holds the one before it.

    Attributes:
        exact: The objects whose label is the very word.
        sure: Those that anyone would take it to mean.
        rivals: Those that a description has to rule out.
        possible: Those that somebody might mean by it.
    """

    exact: Group
    sure: Group
    rivals: Group
    possible: Group


class Inventory:
    """`labels` are class names, without the numbers of instances."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.boxes = scene.aligned_boxes
        self.labels = [class_name(label) for label in scene.labels]
        self.colors = np.full((len(scene), 3), np.nan) if scene.colors is None else scene.colors
        self._classes: dict[str, Group] = defaultdict(tuple)
        for position, label in enumerate(self.labels):
            self._classes[label] += (position,)
        self._readings: dict[str, Reading] = {}
        self._nouns: dict[str, list[str]] = {}

    def labelled(self, label: str) -> Group:
        return self._classes.get(label, ())

    def read(self, noun: str) -> Reading:
        if noun not in self._readings:
            self._readings[noun] = self._read(noun)
        return self._readings[noun]

    def covered_by(self, noun: str) -> Group:
        return self.read(noun).rivals

    def nouns_for(self, position: int) -> list[str]:
        """Without those that are another object's label: beside a cup, a mug is not called one."""
        label = self.labels[position]
        if label not in self._nouns:
            self._nouns[label] = [noun for noun in nouns_for(label) if position in self.read(noun).sure]
        return self._nouns[label]

    def where(self, test: Callable[[str], bool]) -> np.ndarray:
        """(N,) whether each object's label passes."""
        return np.array([test(label) for label in self.labels], dtype=bool)

    @cached_property
    def color_scores(self) -> np.ndarray:
        return color_scores(self.colors)

    @cached_property
    def things(self) -> Group:
        """All but the building itself."""
        return tuple(p for p, label in enumerate(self.labels) if not label.endswith(_BUILDING_PARTS))

    @cached_property
    def named(self) -> Group:
        """The objects that one can ask for by name."""
        return tuple(p for p, label in enumerate(self.labels) if label not in NAMELESS and label not in STRUCTURE)

    @cached_property
    def unknown_lengths(self) -> list[float]:
        """The longest side of each object whose label leaves open what it is."""
        unknown = (p for p in self.things if self.labels[p] in VAGUE or thing_of(self.labels[p]) is None)
        return [self.lengths[position] for position in unknown]

    @cached_property
    def lengths(self) -> list[float]:
        return self.boxes[:, 3:].max(-1).tolist()

    def _read(self, noun: str) -> Reading:
        key = noun_key(noun)
        possible = [label for label in self._classes if label == noun or might_mean(noun, label)]
        exact = [label for label in possible if noun_key(label) == key]
        sure = [label for label in possible if label in exact or (means(noun, label) and label not in NAMELESS)]
        rivals = possible
        if exact:
            rivals = [label for label in possible if label in sure or noun_key(label).endswith(key)]
            thing = thing_of(noun)
            sure = [
                label
                for label in sure
                if label in exact or (thing and thing_of(label) is thing) or noun_key(head_of(label) or "") == key
            ]
        groups = (exact, sure, rivals, possible)
        return Reading(*(tuple(sorted(p for label in labels for p in self._classes[label])) for labels in groups))
