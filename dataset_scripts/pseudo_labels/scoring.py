"""Measure a labeller's anchors against given ones, and its order against a reference order."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from dataset_scripts.chain import AnchorSource, Chain
from dataset_scripts.pseudo_labels.labeller import PseudoLabeller
from dataset_scripts.pseudo_labels.names import meanings
from dataset_scripts.sources.annotation import Annotation
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.scene import Scene, normalize_label


def label_rows(labeller: PseudoLabeller, rows: Sequence[Annotation], scenes: Mapping[str, Scene]) -> list[Chain]:
    """The labeller sees each row's sentence, scene and target, and nothing else."""
    by_scan = defaultdict(list)
    for number, row in enumerate(rows):
        if row.scan_id not in scenes or row.target_id not in scenes[row.scan_id]:
            raise InputError(f"{row.place}: the scenes have no object {row.target_id} in scan {row.scan_id}")
        by_scan[row.scan_id].append(number)
    chains: dict[int, Chain] = {}
    for scan_id, numbers in by_scan.items():
        texts, targets = [rows[n].utterance for n in numbers], [rows[n].target_id for n in numbers]
        chains.update(zip(numbers, labeller.label_many(texts, scenes[scan_id], targets), strict=True))
    return [chains[number] for number in range(len(rows))]


@dataclass
class Agreement:
    """A pick is right if it is in one of its row's given sets; a given set is found if it holds a pick."""

    picks: int = 0
    right: int = 0
    anchors: int = 0
    found: int = 0

    def add(self, picks: Sequence[bool], anchors: Sequence[bool]) -> None:
        self.picks, self.right = self.picks + len(picks), self.right + sum(picks)
        self.anchors, self.found = self.anchors + len(anchors), self.found + sum(anchors)

    def figures(self) -> dict[str, float | None]:
        precision, recall = _percent(self.right, self.picks), _percent(self.found, self.anchors)
        return {"precision": precision, "recall": recall, "picks": self.picks, "anchors": self.anchors}


def score_anchors(rows: Sequence[Annotation], chains: Sequence[Chain], scenes: Mapping[str, Scene]) -> dict[str, dict]:
    """For all anchors, and for those whose label another object of the scene, the target aside, also has."""
    everything, not_unique = Agreement(), Agreement()
    for row, chain in zip(rows, chains, strict=True):
        if row.anchors is None:
            raise InputError(f"{row.place}: has no labelled anchors to score against")
        given = {frozenset(anchor.object_ids) for anchor in row.anchors}
        picks = {str(anchor.object_id) for anchor in chain.anchors if anchor.candidates}
        right = {pick: any(pick in ids for ids in given) for pick in picks}
        found = {ids: not ids.isdisjoint(picks) for ids in given}
        repeated = _objects_with_classmates(scenes[row.scan_id], row.target_id)
        everything.add(list(right.values()), list(found.values()))
        not_unique.add([right[pick] for pick in picks & repeated], [found[ids] for ids in given if ids & repeated])
    return {"all": everything.figures(), "not_unique": not_unique.figures()}


def score_sources(rows: Sequence[Annotation], chains: Sequence[Chain]) -> dict[str, dict]:
    """For each `anchor_source`, its share of the anchors, and how often the pick or any candidate is a given anchor."""
    outcomes = defaultdict(list)
    for row, chain in zip(rows, chains, strict=True):
        given = {object_id for anchor in row.anchors or () for object_id in anchor.object_ids}
        for anchor in chain.anchors:
            outcomes[anchor.source].append([str(candidate) in given for candidate in anchor.candidates])
    total = sum(map(len, outcomes.values()))
    return {
        source: {
            "share": _percent(len(anchors), total),
            "pick": _percent(sum(hits[0] for hits in anchors if hits), sum(map(bool, anchors))),
            "any_candidate": _percent(sum(map(any, anchors)), sum(map(bool, anchors))),
        }
        for source in get_args(AnchorSource)
        if (anchors := outcomes.get(source))
    }


def score_orders(chains: Sequence[Chain], references: Sequence[Sequence[str]]) -> dict[str, float | None]:
    """Mean normalised edit distance over the names that both mention.

    One shared name is always in order and two nearly always, so rows with three or more are also given alone.
    """
    measured = []
    for chain, reference in zip(chains, references, strict=True):
        ours = _classes([*(anchor.name for anchor in chain.anchors), chain.target_name])
        theirs = _classes(reference)
        ours, theirs = [name for name in ours if name in theirs], [name for name in theirs if name in ours]
        if ours:
            measured.append((len(ours), edit_distance(ours, theirs) / len(ours)))
    figures: dict[str, float | None] = {}
    for suffix, least in (("", 1), ("_two_or_more", 2), ("_three_or_more", 3)):
        distances = [distance for shared, distance in measured if shared >= least]
        figures[f"distance{suffix}"] = round(sum(distances) / len(distances), 3) if distances else None
        figures[f"rows{suffix}"] = len(distances)
    return figures


def edit_distance(first: Sequence[str], second: Sequence[str]) -> int:
    costs = list(range(len(second) + 1))
    for row, item in enumerate(first, 1):
        above, costs = costs, [row]
        for column, other in enumerate(second):
            costs.append(min(above[column] + (item != other), above[column + 1] + 1, costs[-1] + 1))
    return costs[-1]


def _classes(names: Sequence[str]) -> list[str]:
    """Synonyms are one name, and so are "office chair" and "chair". A repeated name keeps its last place."""
    return list(dict.fromkeys(meanings(normalize_label(name))[-1] for name in reversed(names)))[::-1]


def _objects_with_classmates(scene: Scene, target_id: str) -> set[str]:
    labels = {str(object_id): label for object_id, label in zip(scene.object_ids, scene.labels, strict=True)}
    del labels[target_id]
    counts = Counter(labels.values())
    return {object_id for object_id, label in labels.items() if counts[label] > 1}


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None
