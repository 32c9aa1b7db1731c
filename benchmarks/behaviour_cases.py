"""What the behaviour checks share. Their questions are worded here, apart from the training data's generator."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from dataset_scripts.lexicon import might_mean
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE
from modeling_cot3dref import GroundingPipeline, Scene
from modeling_cot3dref.scenes.scene import class_name

Outcomes = Iterator[tuple[str, list[bool]]]
Rows = Sequence[tuple[Scene, dict[str, Any]]]
Case = tuple[dict[str, Any], int]  # A query, and the position of its answer.
Item = TypeVar("Item")
MOST_CASES = 600


def sample(items: Sequence[Item], rng: np.random.Generator, count: int = MOST_CASES) -> list[Item]:
    return [items[number] for number in rng.permutation(len(items))[:count]]


def answers(ground: GroundingPipeline, queries: Sequence[dict[str, Any]]) -> np.ndarray:
    return np.array([result["target"]["object_id"] for result in ground(queries, top_k=0)])


def accuracy_of(ground: GroundingPipeline, cases: Sequence[Case], must_be_found: bool = False) -> list[bool]:
    results = ground([query for query, _ in cases], top_k=0)
    return [
        query["scene"].index_of(result["target"]["object_id"]) == target and (result["found"] or not must_be_found)
        for (query, target), result in zip(cases, results, strict=True)
    ]


def classes_of(scene: Scene) -> dict[str, list[int]]:
    """The positions of each class that someone would ask for."""
    groups = defaultdict(list)
    for position, label in enumerate(scene.labels):
        groups[class_name(label)].append(position)
    return {name: group for name, group in groups.items() if name not in NAMELESS | STRUCTURE | {"unknown", "remove"}}


def clear_classes(scene: Scene) -> dict[str, list[int]]:
    """Those whose name could mean nothing else in the scene, so that a question has one right answer."""
    groups = classes_of(scene)
    return {name: group for name, group in groups.items() if sum(might_mean(name, other) for other in groups) == 1}
