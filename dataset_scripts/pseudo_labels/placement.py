"""What every placer is given and returns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dataset_scripts.chain import AnchorSource
from dataset_scripts.pseudo_labels.name_matching import SceneLabels
from dataset_scripts.pseudo_labels.sentence_graph import SentenceGraph
from modeling_cot3dref.scenes.scene import Scene


@dataclass(frozen=True)
class Query:
    """Objects are positions in the scene; things are positions in the graph.

    Attributes:
        order: The anchors in the order of the chain.
        fits: For each anchor, (N,) how well its noun fits each object; 0 for the target.
    """

    graph: SentenceGraph
    order: list[int]
    fits: dict[int, np.ndarray]
    scene: Scene
    labels: SceneLabels
    target: int


@dataclass(frozen=True)
class Placement:
    """The objects that an anchor may be, the best first."""

    objects: tuple[int, ...]
    source: AnchorSource
    is_loose: bool = False


MISSING = Placement((), "missing")

Placer = Callable[[Query], dict[int, Placement]]
