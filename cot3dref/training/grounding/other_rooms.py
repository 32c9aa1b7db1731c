"""Putting other rooms around a scene, so that its sentences are asked in a home and keep their answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cot3dref.training.grounding.examples import Example, is_vague
from dataset_scripts.lexicon import might_mean
from dataset_scripts.synthetic.rooms.homes import join_rooms
from modeling_cot3dref import Scene
from modeling_cot3dref.scenes.scene import class_name

NUM_OTHERS, OBJECTS_OF_EACH = 2, 13
SECOND_STOREY_SHARE = 0.3


def among_other_rooms(
    scene: Scene, examples: Sequence[Example], rooms: Sequence[Scene], rng: np.random.Generator
) -> Scene:
    """The others have no rival of any target, but what rivals of the anchors they can. Generated sentences may speak
    of everything in their scene ("the tallest thing"), so theirs stays as it is."""
    if scene.rooms or any(example.dataset == "generated" for example in examples):
        return scene
    targets = [example.steps[-1] for example in examples]
    anchors = {step.phrase for example in examples for step in example.steps[:-1] if step.candidates}
    missing = [step for example in examples for step in example.steps if not step.candidates]
    barred = {step.phrase for step in (*targets, *missing) if not is_vague(step.phrase)}
    others = []
    for number in rng.integers(len(rooms), size=NUM_OTHERS):
        room = replace(rooms[number], points=None, point_objects=None, rooms=None)
        names = [class_name(label) for label in room.labels]
        ranks = rng.random(len(room)) - [2 * (name == "floor") + (name in anchors) for name in names]
        allowed = [p for p in np.argsort(ranks).tolist() if not any(might_mean(phrase, names[p]) for phrase in barred)]
        others += [room.select(allowed[:OBJECTS_OF_EACH])] if allowed else []
    return join_rooms([scene, *others], rng, storeys=1 + (rng.random() < SECOND_STOREY_SHARE))
