"""What a batch of augmented scenes is trained towards."""

from collections.abc import Sequence

import numpy as np
import torch

from cot3dref.training.grounding.augmentation import AugmentedScene
from modeling_cot3dref.structures import IGNORED, ChainLabels


def chain_labels(
    scenes: Sequence[AugmentedScene],
    true_labels: Sequence[Sequence[str]],
    true_classes: Sequence[np.ndarray],
    num_steps: int,
    num_objects: int,
    num_pieces: int,
) -> ChainLabels:
    """`true_labels` and `true_classes` describe each stored scene, before it was augmented."""
    examples = [example for scene in scenes for example in scene.examples]
    shape = (len(examples), num_steps)
    used, objects, classes = np.zeros(shape, bool), np.full(shape, -1), np.full(shape, IGNORED)
    candidates, words = np.zeros((*shape, num_objects), bool), np.zeros((*shape, num_pieces), bool)
    orders = np.tile(np.arange(num_steps), (len(examples), 1 + max(len(example.orders) for example in examples), 1))
    distractors = np.zeros((len(examples), num_objects), bool)
    object_classes = np.full((len(scenes), num_objects), IGNORED)

    row = 0
    for number, (scene, labels) in enumerate(zip(scenes, true_labels, strict=True)):
        originals = scene.originals
        positions = {original: position for position, original in enumerate(originals.tolist())}
        names = np.array([*labels, ""])[originals]
        object_classes[number, : len(originals)] = np.append(true_classes[number], IGNORED)[originals]
        for example in scene.examples:
            for slot, step in zip([*range(len(example.steps) - 1), -1], example.steps, strict=True):
                present = [positions[original] for original in step.candidates if original in positions]
                used[row, slot], classes[row, slot] = True, step.class_index
                objects[row, slot] = present[0] if present else -1
                candidates[row, slot, present] = True
                words[row, slot, step.pieces[0] : step.pieces[1]] = True
            for choice, order in enumerate(example.orders, start=1):
                orders[row, choice, : len(order)] = order
            target = example.steps[-1].candidates[0]
            distractors[row, : len(originals)] = (names == labels[target]) & (originals != target)
            row += 1

    presence_known = np.array([scene.has_true_labels for scene in scenes for _ in scene.examples])
    arrays = (used, objects, candidates, words, classes, orders, presence_known, distractors, object_classes)
    return ChainLabels(*map(torch.from_numpy, arrays))
