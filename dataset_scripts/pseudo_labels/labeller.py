"""Make a sentence's chain from its words, its scene and its target: parse, order, localize."""

from collections.abc import Sequence

import numpy as np

from dataset_scripts.chain import NO_OBJECT, Anchor, Chain, Relation
from dataset_scripts.pseudo_labels.baseline_placement import localize_algorithm1, localize_nearest
from dataset_scripts.pseudo_labels.joint_placement import localize_jointly
from dataset_scripts.pseudo_labels.llm_ordering import LlmOrderer
from dataset_scripts.pseudo_labels.name_matching import Embedder, NameMatcher, SceneLabels, embed_with_minilm
from dataset_scripts.pseudo_labels.names import BROADER, LOOSE, SAME_MEANING, name_fit
from dataset_scripts.pseudo_labels.noun_phrases import NounPhrase
from dataset_scripts.pseudo_labels.ordering import Orderer, order_by_graph, other_orders
from dataset_scripts.pseudo_labels.parsing import parse
from dataset_scripts.pseudo_labels.placement import MISSING, Localizer, Placement, Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, SentenceGraph
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.scene import ObjectId, Scene

LOCALIZERS: dict[str, Localizer] = {
    "joint": localize_jointly,
    "algorithm1": localize_algorithm1,
    "nearest": localize_nearest,
}
MAX_CHARACTERS = 5_000
UNKNOWN_TARGET = "unknown"  # No noun fits it, so the parser takes the sentence's subject for the target.

Targets = ObjectId | list[ObjectId] | tuple[ObjectId, ...]


class PseudoLabeller:
    """
    Args:
        localizer: A key of `LOCALIZERS`.
        orderer: `order_by_graph`, or an `LlmOrderer`.
        embedder: Matches the nouns that share no word with any label. With None they are missing.
    """

    def __init__(
        self, localizer: str = "joint", orderer: Orderer = order_by_graph, embedder: Embedder | None = embed_with_minilm
    ) -> None:
        if localizer not in LOCALIZERS:
            raise InputError(f"no localizer is called {localizer!r}; choose from {', '.join(LOCALIZERS)}")
        self.localizer, self.orderer, self.matcher = LOCALIZERS[localizer], orderer, NameMatcher(embedder)

    @property
    def llm_fallbacks(self) -> int:
        """How many sentences kept the relation graph's order for want of a valid reply, in this process."""
        return self.orderer.fallbacks if isinstance(self.orderer, LlmOrderer) else 0

    def label(self, text: str, scene: Scene, target_id: Targets) -> Chain:
        """`target_id` may be a list. The chain then leads to its first object; an empty one means none."""
        return self.label_many([text], scene, [target_id])[0]

    def label_many(self, texts: Sequence[str], scene: Scene, target_ids: Sequence[Targets]) -> list[Chain]:
        """The same chains as from `label`, sooner: the sentences share the work on the scene and on their nouns."""
        check_limit(max(map(len, texts), default=0), MAX_CHARACTERS, "characters", "the sentence")
        positions = [[*map(scene.index_of, ids if isinstance(ids, list | tuple) else [ids])] for ids in target_ids]
        labels = SceneLabels(scene)
        target_labels = [labels.of_objects[targets[0]] if targets else UNKNOWN_TARGET for targets in positions]
        graphs = [parse(text, label, labels.keys) for text, label in zip(texts, target_labels, strict=True)]
        noun_fits = self.matcher.match((phrase for graph in graphs for phrase in graph.things[1:]), labels)
        chains = []
        for graph, targets in zip(graphs, positions, strict=True):
            order = self.orderer(graph)
            if targets:
                fits = {thing: _fits(graph, thing, noun_fits, labels, targets) for thing in graph.anchors}
                placements = self.localizer(Query(graph, order, fits, scene, labels, targets[0]))
                target_name = labels.of_objects[targets[0]]
            else:
                placements = {thing: _place_by_name(noun_fits[graph.things[thing].name]) for thing in order}
                target_name = graph.things[TARGET].name
            anchors = tuple(_anchor(graph.things[thing], placements[thing], scene, labels) for thing in order)
            chains.append(_chain(graph, order, anchors, target_name))
        return chains


def _fits(
    graph: SentenceGraph, thing: int, noun_fits: dict[str, np.ndarray], labels: SceneLabels, targets: list[int]
) -> np.ndarray:
    """Whoever calls the target a bucket calls the others of its class buckets too, and not by a vaguer word."""
    phrase = graph.things[thing]
    fits = noun_fits[phrase.name].copy()
    classmates = labels.classes == labels.classes[targets[0]]
    if name_fit(phrase.name, graph.things[TARGET].name) >= BROADER:
        fits[classmates] = fits[classmates].clip(min=SAME_MEANING)
    elif not phrase.is_contrasted:
        fits[classmates & (fits <= LOOSE)] = 0
    fits[targets] = 0
    return fits * ("no" not in phrase.modifiers)  # "With no lamp on it" is about no lamp in particular.


def _place_by_name(fits: np.ndarray) -> Placement:
    """Without a target to measure from, only the name can place an anchor."""
    objects = tuple(np.flatnonzero(fits >= max(fits.max(), BROADER)).tolist())
    return Placement(objects, "unique" if len(objects) == 1 else "ambiguous") if objects else MISSING


def _chain(graph: SentenceGraph, order: list[int], anchors: tuple[Anchor, ...], target_name: str) -> Chain:
    steps = {thing: step for step, thing in enumerate([*order, TARGET])}
    return Chain(
        target_name=target_name,
        target_span=graph.things[TARGET].span,
        anchors=anchors,
        relations=tuple(
            Relation(steps[link.subject], "not_" * link.negated + link.relation, tuple(steps[n] for n in link.objects))
            for link in graph.links
        ),
        other_orders=other_orders(graph, order),
    )


def _anchor(phrase: NounPhrase, placement: Placement, scene: Scene, labels: SceneLabels) -> Anchor:
    if not placement.objects:
        return Anchor(phrase.name, phrase.span, NO_OBJECT, (), "missing")
    candidates = tuple(scene.object_ids[position] for position in placement.objects)
    return Anchor(labels.of_objects[placement.objects[0]], phrase.span, candidates[0], candidates, placement.source)
