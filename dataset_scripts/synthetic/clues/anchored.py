"""Clues that relate the rivals to other furniture, from wherever one looks."""

from collections.abc import Iterator

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.synthetic.clues.clue import Clue, anchored_clues, scored_columns, winner
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.language.nouns import CONTAINERS, SEATS, TABLES
from dataset_scripts.synthetic.language.phrases import NUMBERS, ORDINALS
from dataset_scripts.synthetic.room_facts import RoomFacts
from modeling_cot3dref.scenes.box_geometry import footprint_areas, rightward

ANCHORS_TO_PAIR = 10


def _others(room: RoomFacts, rivals: Group) -> np.ndarray:
    """(R,) the salience of the references that are not rivals."""
    return room.salience * ~room.includes(rivals)


def _named(room: RoomFacts, endings: tuple[str, ...]) -> np.ndarray:
    """(R,) whether all the members' labels end in one of these."""
    return room.over_members(np.logical_and, np.array([label.endswith(endings) for label in room.labels]))


def _gaps(room: RoomFacts, rivals: Group) -> np.ndarray:
    """(K, R), and finite."""
    return room.gaps[list(rivals)].clip(max=1e3)


def closest(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """With several objects of the anchor's class, the closest pair is meant."""
    gaps = _gaps(room, rivals)
    weights = _others(room, rivals) / (0.5 + gaps.min(0))
    yield from anchored_clues(room, "closest", rivals, winner(-gaps, spatial.CLEAR_LEAD), weights)


def farthest(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    gaps = _gaps(room, rivals)
    weights = _others(room, rivals) / (0.7 + gaps.min(0)) / room.sizes
    yield from anchored_clues(room, "farthest", rivals, winner(gaps, spatial.CLEAR_LEAD), weights)
    yield from anchored_clues(room, "far", rivals, winner(gaps, 1.0) * (gaps > 2), weights / 4)


def in_order_of_distance(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    if len(rivals) < 3:
        return
    gaps = _gaps(room, rivals)
    ranks = gaps.argsort(0).argsort(0)
    clear = np.diff(np.sort(gaps, 0), axis=0) > spatial.CLEAR_LEAD
    weights = _others(room, rivals) * (room.sizes == 1) / (0.5 + gaps.min(0))
    for rank in range(1, min(len(rivals) - 1, 3)):
        for clue in anchored_clues(room, "nth_closest", rivals, (ranks == rank) * clear[: rank + 1].all(0), weights):
            yield clue._replace(word=ORDINALS[rank])


def beside(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    rows, weights = list(rivals), _others(room, rivals)
    stacked = np.maximum.reduce([room.scores(name)[1][rows] for name in ("on", "supporting", "above", "inside")])
    doubt = np.where(spatial.fails(stacked), 1, 0.5)
    next_to = np.minimum(room.scores("next_to")[1][rows], doubt)
    yield from anchored_clues(room, "next_to", rivals, next_to, weights)
    yield from anchored_clues(room, "near", rivals, np.minimum(room.scores("near")[1][rows], doubt), weights / 2)
    if room.labels[rivals[0]].endswith(SEATS):
        yield from anchored_clues(room, "at", rivals, next_to, 3 * weights * _named(room, TABLES))


def stacked(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """On, under, over or in. The anchor may be another of the rivals."""
    rows = list(rivals)
    weights = room.salience * np.where(room.includes(rivals), 0.4 * ~room.described, 1)
    on, supporting, above, below, inside = (
        room.scores(name)[1][rows] for name in ("on", "supporting", "above", "below", "inside")
    )
    # A shelf's box overlaps a lot that it does not carry.
    areas = footprint_areas(room.boxes)
    smaller = room.over_members(np.minimum, areas) < 1.5 * areas[rows].max()
    larger = 1.5 * room.over_members(np.maximum, areas) > areas[rows].min()
    yield from anchored_clues(room, "on", rivals, np.maximum(on, np.minimum(inside, 0.5)), 2 * weights * larger)
    yield from anchored_clues(room, "supporting", rivals, supporting, 2.0 * (weights > 0) * smaller * ~room.described)
    yield from anchored_clues(room, "above", rivals, np.minimum(above, 1 - on / 2), 1.5 * weights)
    yield from anchored_clues(room, "below", rivals, np.minimum(below, 1 - supporting / 2), 1.5 * weights)
    yield from anchored_clues(room, "inside", rivals, inside, _others(room, rivals) * _named(room, CONTAINERS))


def negated(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    rows, weights = list(rivals), _others(room, rivals)
    for name, weight in (("next_to", 0.5), ("near", 0.25), ("on", 2), ("supporting", 3), ("above", 1), ("below", 1)):
        scores = room.scores(name)[1][rows]
        usable = spatial.holds(scores).any(0) & ~(room.described & (name == "supporting"))
        yield from anchored_clues(room, f"not_{name}", rivals, 1 - scores, weight * weights * usable)


def counted(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """The table with four chairs; the desk with two monitors on it."""
    weights = _others(room, rivals) * (room.sizes > 1)
    kinds = [("supporting", "count_on", weights)]
    if room.labels[rivals[0]].endswith(TABLES):
        kinds.append(("next_to", "count_around", weights * _named(room, SEATS)))
    for relation, name, usable in kinds:
        pairs = room.scores(relation)[0][list(rivals)]
        least, most = (room.over_members(np.add, 1 * mask) for mask in (spatial.holds(pairs), ~spatial.fails(pairs)))
        for count in range(1, min(least.max(), len(NUMBERS) - 1) + 1):
            scores = ((least <= count) & (count <= most)) * np.where(least == most, 1, 0.5)
            for clue in anchored_clues(room, name, rivals, scores, usable * (most.max(0) > 1)):
                yield clue._replace(word=NUMBERS[count])


def between(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """Between two different things, or between the two of a kind."""
    gaps = _gaps(room, rivals)
    weights = _others(room, rivals) * ~room.described
    singles = np.flatnonzero((weights > 0) & (room.sizes == 1))
    singles = singles[np.argsort(gaps.min(0)[singles] - weights[singles])[:ANCHORS_TO_PAIR]].tolist()
    columns = [(a, b) for a in singles for b in singles if a != b]
    ends = [(room.references[a].members[0], room.references[b].members[0]) for a, b in columns]
    for column in np.flatnonzero((weights > 0) & (room.sizes == 2)).tolist():
        columns.append((column, column))
        ends.append((room.references[column].members[0], room.references[column].members[1]))
    if not columns:
        return
    first, second = np.array(ends).T
    scores = spatial.between(room.boxes[list(rivals), None], room.boxes[first], room.boxes[second])
    to_first, to_second = room.distances[np.ix_(rivals, first)], room.distances[np.ix_(rivals, second)]
    carried = np.maximum(room.scores("on")[0], room.scores("supporting")[0])[list(rivals)]
    natural = (np.maximum(to_first, to_second) < 1.5) & spatial.fails(np.maximum(carried[:, first], carried[:, second]))
    closeness = 1 / (0.3 + (to_first + to_second).min(0))
    for index, sure, possible, weight in scored_columns(rivals, np.minimum(scores, 0.5 + natural), closeness):
        a, b = (room.references[column] for column in columns[index])
        if a == b:
            yield Clue("between_two", sure, possible, (a,), 6 * weight)
        else:
            yield Clue("between", sure, possible, (a, b), weight)


def by_wall(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """On the same wall as the anchor, or across the room from it."""
    facings, anchor_facings = room.facings[list(rivals), None], room.reference_facings
    offsets = room.boxes[list(rivals), None, :2] - room.centres
    agreement = (facings * anchor_facings).sum(-1)
    depth, aside = np.abs((offsets * anchor_facings).sum(-1)), np.abs(rightward(offsets, anchor_facings))
    weights = _others(room, rivals) * ~np.isnan(anchor_facings[:, 0])
    same = np.where(depth > 1.2, 0, np.where((agreement == 1) & (depth < 0.5), 1, 0.5))
    opposite = np.where((depth < 0.6) | (agreement == 1), 0, np.where((agreement == -1) & (depth > 1), 1, 0.5))
    yield from anchored_clues(room, "same_wall", rivals, same, weights)
    yield from anchored_clues(room, "opposite_wall", rivals, opposite, weights / 2)
    yield from anchored_clues(room, "across", rivals, np.minimum(opposite, spatial.ramp(aside, 2.0, 0.7)), 2 * weights)
