"""Two simpler placers to measure the joint one against. They share its parser."""

import random

import numpy as np

from dataset_scripts.pseudo_labels.names import name_key
from dataset_scripts.pseudo_labels.placement import MISSING, Placement, Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, VIEWER_RELATIONS
from dataset_scripts.spatial_relations import INVERSES
from modeling_cot3dref.scenes.box_geometry import centre_distances

# Algorithm 1 knows no viewpoint: these are the axis and the side on which the subject lies.
_AXIS_SIDES = {"left_of": (0, -1), "right_of": (0, 1), "in_front_of": (1, 1), "behind": (1, -1)}
_AXIS_SIDES |= {"on": (2, 1), "above": (2, 1), "supporting": (2, -1), "below": (2, -1)}


def place_nearest(query: Query) -> dict[int, Placement]:
    """The object nearest to the target whose label is the noun itself, singular or plural."""
    boxes, placements = query.scene.boxes, {}
    for thing in query.order:
        key = name_key(query.graph.things[thing].name)
        objects = [int(n) for n in np.flatnonzero(query.fits[thing]) if name_key(query.labels.of_objects[n]) == key]
        if objects:
            nearest = objects[centre_distances(boxes[objects], boxes[query.target]).argmin()]
            placements[thing] = Placement((nearest,), "unique" if len(objects) == 1 else "geometry")
        else:
            placements[thing] = MISSING
    return placements


def place_algorithm1(query: Query) -> dict[int, Placement]:
    """The paper's Algorithm 1: a lone object of the class, else one relation to a placed object, else a random one."""
    candidates = {thing: _best_class(query, thing) for thing in query.order}
    placements = {thing: MISSING for thing, objects in candidates.items() if not objects}
    placements |= {
        thing: Placement((objects[0],), "unique") for thing, objects in candidates.items() if len(objects) == 1
    }
    placed = {TARGET: query.target} | {thing: found.objects[0] for thing, found in placements.items() if found.objects}
    for thing in query.order:
        if thing in placements:
            continue
        objects = candidates[thing]
        if related := _first_relation(query, thing, placed):
            placements[thing] = Placement((objects[_find(query.scene.boxes[objects], *related)],), "geometry")
        else:
            placements[thing] = Placement((random.Random(query.graph.text).choice(objects),), "ambiguous")
        placed[thing] = placements[thing].objects[0]
    return placements


def _best_class(query: Query, thing: int) -> list[int]:
    fits, classes = query.fits[thing], query.labels.classes
    return np.flatnonzero((classes == classes[fits.argmax()]) & (fits > 0)).tolist()


def _first_relation(query: Query, thing: int, placed: dict[int, int]) -> tuple[str, np.ndarray] | None:
    """How the thing stands to an object that is placed, and that object's box."""
    for link in query.graph.links:
        for other in link.objects if link.relation not in VIEWER_RELATIONS else ():
            if link.subject == thing and other in placed:
                return link.relation, query.scene.boxes[placed[other]]
            if other == thing and link.subject in placed:
                return INVERSES.get(link.relation, link.relation), query.scene.boxes[placed[link.subject]]
    return None


def _find(boxes: np.ndarray, relation: str, placed: np.ndarray) -> int:
    """The paper's FIND, on box centres."""
    distances = centre_distances(boxes, placed)
    if relation in _AXIS_SIDES:
        axis, side = _AXIS_SIDES[relation]
        offsets = side * (boxes[:, axis] - placed[axis])
        if (offsets > 0).any():
            return int(np.where(offsets > 0, offsets, np.inf).argmin())
    return int(distances.argmax() if relation in ("far", "farthest") else distances.argmin())
