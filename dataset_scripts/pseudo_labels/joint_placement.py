"""Place all anchors at once: a beam search for the distinct objects that agree best with the whole sentence."""

from dataclasses import replace

import numpy as np

from dataset_scripts.chain import AnchorSource
from dataset_scripts.pseudo_labels.evidence import Evidence
from dataset_scripts.pseudo_labels.names import BROADER, SAME_MEANING
from dataset_scripts.pseudo_labels.placement import MISSING, Placement, Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, VIEWER_RELATIONS, Link
from modeling_cot3dref.scenes.box_geometry import box_distances

BEAM_WIDTH = 128
CANDIDATE_MARGIN = 0.7  # An object that scores within this of the best also fits.
PLURAL_MARGIN = 1.5  # "The chairs" means several, so more of them fit.
SAME_OBJECT_PENALTY = 3.0
CLOSE_NAME_REACH = 1.2  # metres
LOOSE_NAME_REACH = 0.6
ANY_DISTANCE = ("far", "farthest", "closest", "opposite", *VIEWER_RELATIONS)


def place_jointly(query: Query) -> dict[int, Placement]:
    # The view is settled first, since "left of" cannot be scored without it; then outwards from the target.
    things = sorted(query.order, key=lambda thing: thing == query.graph.faced)[::-1]
    candidates = {thing: np.flatnonzero(query.fits[thing]) for thing in things}
    candidates = {thing: objects for thing, objects in candidates.items() if len(objects)}
    placements = dict.fromkeys(query.order, MISSING)
    if not candidates:
        return placements
    chosen, scores = _search(query, candidates)
    best = {thing: int(objects[0]) for thing, objects in chosen.items()}
    for thing, objects in candidates.items():
        margin = PLURAL_MARGIN if query.graph.things[thing].is_plural else CANDIDATE_MARGIN
        fitting = tuple(dict.fromkeys(chosen[thing][scores >= scores[0] - margin].tolist()))
        source: AnchorSource = "unique" if len(objects) == 1 else "geometry" if len(fitting) == 1 else "ambiguous"
        if not _is_far_fetched(query, thing, best):
            placements[thing] = Placement(fitting, source)
    return placements


def _is_far_fetched(query: Query, thing: int, best: dict[int, int]) -> bool:
    """A label that only resembles the noun must also be where the sentence puts it, or the scan lacks the object."""
    fit = query.fits[thing][best[thing]]
    links = [link for link in query.graph.links if thing in _things(link)]
    if fit >= SAME_MEANING or any(link.negated or link.relation in ANY_DISTANCE for link in links):
        return False
    neighbours = {TARGET}.union(*map(_things, links)) & best.keys() - {thing}
    boxes = query.scene.aligned_boxes
    gap = box_distances(boxes[[best[other] for other in neighbours]], boxes[best[thing]]).min()
    return bool(gap > (CLOSE_NAME_REACH if fit >= BROADER else LOOSE_NAME_REACH))


def _search(query: Query, candidates: dict[int, np.ndarray]) -> tuple[dict[int, np.ndarray], np.ndarray]:
    """The best assignments, best first: for each thing (B,) objects, and (B,) scores."""
    evidence = Evidence(query)
    waiting = _usable_links(query, {TARGET, *candidates})
    chosen, scores = {TARGET: np.array([query.target])}, np.zeros(1)
    for thing, objects in candidates.items():
        grid = {earlier: picks[:, None] for earlier, picks in chosen.items()} | {thing: objects[None]}
        totals = scores[:, None] + evidence.of_phrase(thing, objects)
        for picks in chosen.values():
            totals -= SAME_OBJECT_PENALTY * (picks[:, None] == objects)
        for link in [link for link in waiting if _things(link) <= grid.keys()]:
            waiting.remove(link)
            if totals.size > 1:
                totals += evidence.of_link(link, grid)
        best = np.argsort(-totals, axis=None, kind="stable")[:BEAM_WIDTH]
        rows, columns = np.divmod(best, len(objects))
        chosen = {earlier: picks[rows] for earlier, picks in chosen.items()} | {thing: objects[columns]}
        scores = totals[rows, columns]
    return chosen, scores


def _things(link: Link) -> set[int]:
    return {link.subject, *link.objects} | ({link.or_subject} if link.or_subject is not None else set())


def _usable_links(query: Query, present: set[int]) -> list[Link]:
    """The links among things that the scene has. An anchor with no link to the target is likelier near it than not."""
    links = []
    for link in query.graph.links:
        subjects = [thing for thing in (link.subject, link.or_subject) if thing in present]
        objects = tuple(thing for thing in link.objects if thing in present)
        if subjects and (objects or not link.objects):
            links.append(replace(link, subject=subjects[0], objects=objects, or_subject=[*subjects, None][1]))
    direct = {thing for link in links if TARGET in (link.subject, *link.objects) for thing in _things(link)}
    return links + [Link(TARGET, "unlinked", (thing,)) for thing in sorted(present - direct - {TARGET})]
