"""What a batch of augmented scenes is trained towards."""

from collections.abc import Sequence

import numpy as np
import torch

from cot3dref.training.grounding.augmentation import AugmentedScene
from cot3dref.training.grounding.examples import Example, Step
from dataset_scripts.lexicon import is_known, might_mean
from dataset_scripts.synthetic.language.nouns import STRUCTURE
from modeling_cot3dref.structures import IGNORED, ChainLabels, CheckLabels

MAY_FIT_OTHERS = ("scanrefer", "pinning")  # Nobody made sure that these sentences fit only their target.
NEVER_UNMATCHED = STRUCTURE | {"walls", "ground"}  # A table of furniture leaves them out, and every room has them.


def chain_labels(
    scenes: Sequence[AugmentedScene],
    true_classes: Sequence[np.ndarray],
    num_steps: int,
    num_objects: int,
    num_pieces: int,
) -> ChainLabels:
    """`true_classes` describe each stored scene, before it was augmented."""
    examples = [example for scene in scenes for example in scene.examples]
    shape = (len(examples), num_steps)
    used, objects = np.zeros(shape, bool), np.full(shape, -1)
    classes, present = np.full(shape, IGNORED), np.full(shape, IGNORED)
    candidates, words = np.zeros((*shape, num_objects), bool), np.zeros((*shape, num_pieces), bool)
    orders = np.tile(np.arange(num_steps), (len(examples), 1 + max(len(example.orders) for example in examples), 1))
    distractors = np.zeros((len(examples), num_objects), bool)
    object_classes = np.full((len(scenes), num_objects), IGNORED)
    fits, holds = np.full(distractors.shape, IGNORED), np.full(len(examples), IGNORED)
    unmatched = np.zeros((len(examples), num_pieces), np.int64)

    row = 0
    for number, scene in enumerate(scenes):
        originals, names = scene.originals, np.array(scene.true_labels)
        positions = {original: position for position, original in enumerate(originals.tolist())}
        object_classes[number, : len(originals)] = np.append(true_classes[number], IGNORED)[originals]
        for example in scene.examples:
            has_its_anchors = True
            for slot, step in zip([*range(len(example.steps) - 1), -1], example.steps, strict=True):
                left = [positions[original] for original in step.candidates if original in positions]
                used[row, slot], classes[row, slot] = True, step.class_index
                objects[row, slot] = left[0] if left else -1
                candidates[row, slot, left] = True
                words[row, slot, slice(*step.pieces)] = True
                present[row, slot] = 1 if left else _presence(step, example, scene)
                unmatched[row, slice(*step.pieces)] = _is_unmatched(step, present[row, slot])
                has_its_anchors &= slot < 0 or bool(left) or not step.candidates
            for pieces in example.wrong_colors if scene.scene.colors is not None else ():
                unmatched[row, slice(*pieces)] = 1
            for choice, order in enumerate(example.orders, start=1):
                orders[row, choice, : len(order)] = order

            is_classmate = names == names[left[0]] if left else np.zeros(len(names), bool)
            is_target = candidates[row, -1, : len(names)] & bool(example.targets)
            distractors[row, : len(names)] = is_classmate & ~is_target
            holds[row] = _holds(example, scene, bool(left), present[row, -1], has_its_anchors)
            if is_target.any() and has_its_anchors:
                may_fit = distractors[row, : len(names)] & (example.dataset in MAY_FIT_OTHERS)
                fits[row, : len(names)] = np.where(may_fit, IGNORED, is_target)
            row += 1

    has_several = np.array([len(example.targets) > 1 for example in examples])
    arrays = (used, objects, candidates, words, classes, orders, present, has_several, distractors, object_classes)
    checks = CheckLabels(*map(torch.from_numpy, (fits, holds, unmatched)))
    return ChainLabels._make([*map(torch.from_numpy, arrays), checks, None])


def _presence(step: Step, example: Example, scene: AugmentedScene) -> int:
    """Of a step that has no object. Something else may answer to its words, and then the data does not say."""
    is_target = step is example.steps[-1]
    if is_target and not scene.has_true_labels and scene.scene.scores is None:
        return IGNORED  # The model is not told that a missing name need not be a missing object.
    if not step.candidates:
        return int(is_target and example.absence == "relation")
    if any(might_mean(step.phrase, label) for label in set(scene.true_labels)):
        return IGNORED
    return IGNORED if is_target and step.phrase and not is_known(step.phrase) else 0


def _is_unmatched(step: Step, present: int) -> int:
    if present == 1 or step.phrase in NEVER_UNMATCHED:
        return 0
    is_sure = step.is_surely_missing or (step.candidates and is_known(step.phrase))
    return 1 if present == 0 and is_sure else IGNORED


def _holds(example: Example, scene: AugmentedScene, has_object: bool, present: int, has_its_anchors: bool) -> int:
    if example.targets and has_object:
        return 1
    if not (scene.has_true_labels and has_its_anchors):
        return IGNORED
    if example.absence == "relation":
        return 0 if present == 1 else IGNORED
    # People describe their target too closely for its kin to fit, once it has been removed.
    is_replaced = (
        present == IGNORED and example.dataset != "generated" and (len(example.steps) > 1 or example.dataset == "nr3d")
    )
    return 0 if is_replaced and is_known(example.steps[-1].phrase) else IGNORED
