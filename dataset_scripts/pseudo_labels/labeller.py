"""Make a sentence's chain from its words, its scene and its target: parse, order, place."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from dataset_scripts.chain import NO_OBJECT, Anchor, Chain, Relation
from dataset_scripts.pseudo_labels.baseline_placement import place_algorithm1, place_nearest
from dataset_scripts.pseudo_labels.joint_placement import place_jointly
from dataset_scripts.pseudo_labels.llm_ordering import LlmOrderer
from dataset_scripts.pseudo_labels.name_matching import Embedder, NameMatcher, SceneLabels, embed_with_minilm
from dataset_scripts.pseudo_labels.names import BROADER, LOOSE, SAME_MEANING, name_fit
from dataset_scripts.pseudo_labels.noun_phrases import NounPhrase
from dataset_scripts.pseudo_labels.ordering import Orderer, order_by_graph, other_orders
from dataset_scripts.pseudo_labels.parsing import parse
from dataset_scripts.pseudo_labels.placement import MISSING, Placement, Placer, Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, SentenceGraph
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scene_loading import load_scene
from modeling_cot3dref.scenes.scene import ObjectId, Scene

PLACERS: dict[str, Placer] = {
    "joint": place_jointly,
    "algorithm1": place_algorithm1,
    "nearest": place_nearest,
}
MAX_CHARACTERS = 5_000
UNKNOWN_TARGET = "unknown"  # No noun fits it, so the parser takes the sentence's subject for the target.

Targets = ObjectId | list[ObjectId] | tuple[ObjectId, ...]


class PseudoLabeller:
    """
    Args:
        placer: A key of `PLACERS`.
        orderer: `order_by_graph`, or an `LlmOrderer`.
        embedder: Matches the nouns that share no word with any label. With None they are missing.
    """

    def __init__(
        self, placer: str = "joint", orderer: Orderer = order_by_graph, embedder: Embedder | None = embed_with_minilm
    ) -> None:
        if placer not in PLACERS:
            raise InputError(f"no placer is called {placer!r}; choose from {', '.join(PLACERS)}")
        self.placer, self.orderer, self.matcher = PLACERS[placer], orderer, NameMatcher(embedder)

    @property
    def llm_fallbacks(self) -> int:
        """How many sentences kept the relation graph's order for want of a valid reply, in this process."""
        return self.orderer.fallbacks if isinstance(self.orderer, LlmOrderer) else 0

    def label(self, text: str, scene: Any, target_id: Targets, **loading: Any) -> Chain:
        """
        Args:
            scene: Anything that `load_scene` takes.
            target_id: An id, or a list of them. The chain leads to the first; an empty list says that nothing fits.
            loading: `load_scene`'s `scan_id`, `up` and `units`.
        """
        return self.label_many([text], scene, [target_id], **loading)[0]

    def label_many(
        self, texts: Sequence[str], scene: Any, target_ids: Sequence[Targets], **loading: Any
    ) -> list[Chain]:
        """The same chains as from `label`, sooner: the sentences share the work on the scene and on their nouns."""
        check_limit(max(map(len, texts), default=0), MAX_CHARACTERS, "characters", "the sentence")
        scene = scene if isinstance(scene, Scene) and not loading else load_scene(scene, **loading)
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
                found = self.placer(Query(graph, order, fits, scene, labels, targets[0]))
                placements = {thing: _marking_loose(placement, fits[thing]) for thing, placement in found.items()}
                target_name = labels.of_objects[targets[0]]
            else:
                placements = {thing: _place_by_name(noun_fits[graph.things[thing].name]) for thing in order}
                target_name = graph.things[TARGET].name
            _separate_pairs(graph, placements)
            anchors = tuple(_anchor(graph.things[thing], placements[thing], scene, labels) for thing in order)
            chains.append(_chain(graph, order, anchors, target_name).with_nouns(graph.text))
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


def _marking_loose(placement: Placement, fits: np.ndarray) -> Placement:
    """A label that only resembles the noun leaves the anchor in doubt, even if no other object has it."""
    is_loose = placement.objects and fits[placement.objects[0]] < BROADER
    return Placement(placement.objects, "ambiguous", is_loose=True) if is_loose else placement


def _separate_pairs(graph: SentenceGraph, placements: dict[int, Placement]) -> None:
    """The two anchors of "between two windows" fit the same objects, so each gives up the other's pick."""
    for pair in combinations(graph.anchors, 2):
        for kept, other in (pair, pair[::-1]) if graph.things[pair[0]] is graph.things[pair[1]] else ():
            old = placements[other]
            left = tuple(position for position in old.objects if position not in placements[kept].objects[:1])
            source = "geometry" if len(left) == 1 < len(old.objects) and not old.is_loose else old.source
            placements[other] = Placement(left, source, old.is_loose) if left else MISSING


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
    name = labels.of_objects[placement.objects[0]]
    return Anchor(name, phrase.span, candidates[0], candidates, placement.source, placement.is_loose)
