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
from dataset_scripts.pseudo_labels.placement import Localizer, Placement, Query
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

    def label(self, text: str, scene: Scene, target_id: ObjectId) -> Chain:
        return self.label_many([text], scene, [target_id])[0]

    def label_many(self, texts: Sequence[str], scene: Scene, target_ids: Sequence[ObjectId]) -> list[Chain]:
        """The same chains as from `label`, sooner: the sentences share the work on the scene and on their nouns."""
        check_limit(max(map(len, texts), default=0), MAX_CHARACTERS, "characters", "the sentence")
        targets = [scene.index_of(target_id) for target_id in target_ids]
        labels = SceneLabels(scene)
        graphs = [parse(text, labels.of_objects[n], labels.keys) for text, n in zip(texts, targets, strict=True)]
        noun_fits = self.matcher.match((phrase for graph in graphs for phrase in graph.things[1:]), labels)
        chains = []
        for graph, target in zip(graphs, targets, strict=True):
            fits = {thing: _fits(graph, thing, noun_fits, labels, target) for thing in graph.anchors}
            query = Query(graph, self.orderer(graph), fits, scene, labels, target)
            chains.append(_chain(query, self.localizer(query)))
        return chains


def _fits(
    graph: SentenceGraph, thing: int, noun_fits: dict[str, np.ndarray], labels: SceneLabels, target: int
) -> np.ndarray:
    """Whoever calls the target a bucket calls the others of its class buckets too, and not by a vaguer word."""
    phrase = graph.things[thing]
    fits = noun_fits[phrase.name].copy()
    classmates = labels.classes == labels.classes[target]
    if name_fit(phrase.name, graph.things[TARGET].name) >= BROADER:
        fits[classmates] = fits[classmates].clip(min=SAME_MEANING)
    elif not phrase.is_contrasted:
        fits[classmates & (fits <= LOOSE)] = 0
    fits[target] = 0
    return fits * ("no" not in phrase.modifiers)  # "With no lamp on it" is about no lamp in particular.


def _chain(query: Query, placements: dict[int, Placement]) -> Chain:
    graph = query.graph
    steps = {thing: step for step, thing in enumerate([*query.order, TARGET])}
    return Chain(
        target_name=query.labels.of_objects[query.target],
        target_span=graph.things[TARGET].span,
        anchors=tuple(_anchor(graph.things[thing], placements[thing], query) for thing in query.order),
        relations=tuple(
            Relation(steps[link.subject], "not_" * link.negated + link.relation, tuple(steps[n] for n in link.objects))
            for link in graph.links
        ),
        other_orders=other_orders(graph, query.order),
    )


def _anchor(phrase: NounPhrase, placement: Placement, query: Query) -> Anchor:
    if not placement.objects:
        return Anchor(phrase.name, phrase.span, NO_OBJECT, (), "missing")
    candidates = tuple(query.scene.object_ids[position] for position in placement.objects)
    return Anchor(
        query.labels.of_objects[placement.objects[0]], phrase.span, candidates[0], candidates, placement.source
    )
