"""What the name adapter is trained towards: which of all known labels each phrase of a batch means."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch

from cot3dref.training.grounding.augmentation import AugmentedScene
from cot3dref.training.grounding.examples import Example, Step, is_vague
from dataset_scripts.lexicon import LabelIndex, is_known, other_labels, thing_of, things, traits
from modeling_cot3dref.scenes.scene import class_name
from modeling_cot3dref.structures import IGNORED, NameLabels

RANDOM_NAMES = 96


class Lesson(NamedTuple):
    """`positions` (B, 3): a word piece of the target, of an anchor and of neither. `meant` (B, 3, K) is for `names`."""

    names: list[str]
    positions: np.ndarray
    meant: np.ndarray

    def labels(self, before: int, after: int) -> NameLabels:
        """For a table of names that has other rows `before` and `after` the lesson's."""
        meant = np.pad(self.meant, ((0, 0), (0, 0), (before, after)), constant_values=IGNORED)
        return NameLabels(torch.from_numpy(self.positions), torch.from_numpy(meant))


class NameLessons:
    """A room has few kinds of thing, so each batch's phrases are also held against labels from the whole lexicon."""

    def __init__(self, labels: Iterable[str]) -> None:
        lexicon = (name for thing in things() for name in (thing, *other_labels(thing)))
        self.names = sorted({class_name(label) for label in (*labels, *lexicon)} - {""})
        self._numbers = {name: number for number, name in enumerate(self.names)}
        self._index = LabelIndex(self.names)
        of_names = (thing.traits if (thing := thing_of(name)) else () for name in self.names)
        self._traits = np.array([[trait in own for trait in traits()] for own in of_names], order="F")
        self._has_no_traits = ~self._traits.any(1)

    def draw(self, scenes: Sequence[AugmentedScene], lengths: Sequence[int], rng: np.random.Generator) -> Lesson:
        """`lengths` are the sentences' numbers of word pieces."""
        pairs = [(scene, example) for scene in scenes for example in scene.examples]
        positions = np.zeros((len(pairs), 3), np.int64)
        meant = np.full((len(pairs), 3, len(self.names)), IGNORED, np.int8)
        chosen = set(rng.integers(len(self.names), size=RANDOM_NAMES).tolist())
        for row, ((scene, example), draws) in enumerate(zip(pairs, rng.random((len(pairs), 6)).tolist(), strict=True)):
            steps = example.steps[-1], example.steps[int(draws[5] * (len(example.steps) - 1))]
            for slot, step in enumerate(steps):
                if step.phrase and not is_vague(step.phrase) and step.pieces[1]:
                    positions[row, slot] = _pick(range(*step.pieces), draws[slot])
                    own = self._own_name(step, scene)
                    meant[row, slot] = self._meaning(step.phrase, own)
                    if own is not None:
                        meant[row, slot, own] = 1
                    if len(right := np.flatnonzero(meant[row, slot] == 1)):
                        chosen |= {int(right[0] if own is None else own), _pick(right.tolist(), draws[2 + slot])}
            if others := _other_pieces(example, lengths[row]):
                positions[row, 2], meant[row, 2] = _pick(others, draws[4]), 0
        numbers = sorted(chosen)
        return Lesson([self.names[number] for number in numbers], positions, meant[..., numbers])

    def _own_name(self, step: Step, scene: AugmentedScene) -> int | None:
        shown = np.flatnonzero(scene.originals == (step.candidates[0] if step.candidates else None))
        return self._numbers.get(class_name(scene.true_labels[shown[0]])) if len(shown) else None

    def _meaning(self, phrase: str, own: int | None) -> np.ndarray | int:
        """Words that the lexicon lacks rule out only the things that have no trait in common with their object."""
        if is_known(phrase):
            verdicts = np.zeros(len(self.names), np.int8)
            verdicts[self._index.perhaps_meant(phrase)] = IGNORED
            verdicts[self._index.meant(phrase)] = 1
            return verdicts
        if own is None or not self._traits[own].any():
            return IGNORED
        return np.where(self._traits[:, self._traits[own]].any(1) | self._has_no_traits, IGNORED, 0)


def _other_pieces(example: Example, length: int) -> list[int]:
    """Those that name no object. Only in a generated sentence is every noun a step."""
    if example.dataset != "generated":
        return []
    return [at for at in range(length) if not any(start <= at < end for _, (start, end), *_ in example.steps)]


def _pick(items: Sequence[int], draw: float) -> int:
    return items[int(draw * len(items))]
