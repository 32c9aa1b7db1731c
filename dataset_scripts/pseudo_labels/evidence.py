"""How much a choice of objects agrees with what the sentence says. Scores are log-odds: they add up."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.pseudo_labels.function_words import COLORS, LARGE, SMALL
from dataset_scripts.pseudo_labels.localization import Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, Link
from modeling_cot3dref.box_geometry import box_distances, centre_distances, volumes

W = dict(
    name=6.0,
    exact=0.5,
    color=1.0,
    size=0.5,
    centre=0.3,
    point=0.3,
    soft=0.3,
    close=3.0,
    side=1.5,
    vert=2.0,
    front=0.5,
    sup=2.0,
    opp=0.5,
    vague=1.5,
    btw=2.5,
    alt=0.3,
    unl=1.0,
    view=0.3,
    near=1.5,
    miss=7.0,
    unit=1.0,
)

ROOM_WIDE = 3.0  # Metres. What is said to be far or opposite gains nothing by being farther than this.
_POINT = np.array([1, 1, 1, 0, 0, 0])


class Evidence:
    """Scores for one sentence. `chosen` maps things to objects, as arrays that broadcast against each other."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.boxes = query.scene.aligned_boxes
        self.room = spatial.room_box(self.boxes)
        self.faced = next((link.objects[0] for link in query.graph.links if link.relation == "facing"), None)

    def of_phrase(self, thing: int, objects: np.ndarray) -> np.ndarray:
        """The noun, and its adjectives of colour and size."""
        phrase, fits = self.query.graph.things[thing], self.query.fits[thing][objects]
        scores = W["name"] * (fits - 1) - W["exact"] * (fits < 1)
        if len(objects) == 1:
            return scores
        if phrase.colors and self.query.scene.colors is not None:
            named = np.array([COLORS[color] for color in phrase.colors])
            errors = _color_errors(self.query.scene.colors[objects, None], named).min(-1)
            if np.isfinite(errors).all():
                scores -= W["color"] * (errors - errors.min()).clip(max=2)
        if sign := (not LARGE.isdisjoint(phrase.modifiers)) - (not SMALL.isdisjoint(phrase.modifiers)):
            sizes = sign * np.log(volumes(self.boxes[objects]).clip(min=1e-3))
            scores += W["size"] * (sizes - sizes.max()).clip(min=-2)
        return scores

    def of_link(self, link: Link, chosen: Mapping[int, np.ndarray]) -> np.ndarray:
        scores = self._of_reading(link, link.subject, chosen)
        if link.or_subject in chosen:
            scores = np.maximum(scores, self._of_reading(link, link.or_subject, chosen) - W["alt"])
        return scores

    def _of_reading(self, link: Link, subject_thing: int, chosen: Mapping[int, np.ndarray]) -> np.ndarray:
        relation, subject = link.relation, self.boxes[chosen[subject_thing]]
        if relation == "in_corner":
            return (1 - 2 * link.negated) * spatial.in_corner(subject, self.room) - (not link.negated)
        others = [self.boxes[chosen[other]] for other in link.objects]
        anchor = others[0]
        if link.negated:
            return spatial.far(subject, anchor) - 1
        if relation in ("far", "farthest"):
            lead = self._lead("farthest", subject_thing, anchor)
            return W["sup"] * (lead - 1) + (box_distances(subject, anchor) / ROOM_WIDE).clip(max=1) - 1
        remoteness = _remoteness(subject, anchor)
        if len(others) == 2:
            remoteness = remoteness + _remoteness(subject, others[1])
            return W["btw"] * (spatial.between(subject, *others) - 1) - W["close"] / 2 * remoteness
        if relation == "closest":
            return W["sup"] * (self._lead("closest", subject_thing, anchor) - 1) - W["vague"] * remoteness
        if relation == "near":  # It may mean no more than "nearer than the others".
            return -W["near"] * remoteness
        if relation in ("facing", "seen_from"):
            return -W["view"] * remoteness
        if relation in ("opposite", "faces"):
            return -W["opp"] * remoteness - (relation == "opposite") * spatial.next_to(subject, anchor)
        if relation in ("related", "unlinked"):
            return -W["vague" if relation == "related" else "unl"] * remoteness
        scores = -W["close"] * remoteness
        if relation in spatial.VIEW_RELATIONS:
            faced = self.boxes[chosen[self.faced]] if self.faced in chosen else (subject + anchor) / 2
            agreement = spatial.VIEW_RELATIONS[relation](subject, anchor, spatial.view_towards(faced, self.room))
            return scores + W["side" if relation in ("left_of", "right_of") else "front"] * (agreement - 1)
        if relation in ("on", "supporting", "above", "below", "inside"):
            is_upright = anchor[..., 5] > 4 * anchor[..., 3:5].min(-1)  # "On the wall" is beside it.
            agreement = spatial.BINARY_RELATIONS[relation](subject, anchor)
            return scores + W["vert"] * (np.maximum(agreement, is_upright & (relation == "on")) - 1)
        return scores

    def _lead(self, superlative: str, subject_thing: int, anchor: np.ndarray) -> np.ndarray:
        """Whether the target is the closest or farthest of its class. Other subjects have no known rivals."""
        if subject_thing != TARGET:
            return np.ones(anchor.shape[:-1])
        classes, target = self.query.labels.classes, self.query.target
        rivals = np.flatnonzero(classes == classes[target])
        rival_boxes = self.boxes[rivals].reshape(len(rivals), *[1] * (anchor.ndim - 1), 6)
        return spatial.SUPERLATIVE_RELATIONS[superlative](rival_boxes, anchor)[rivals.searchsorted(target)]


def _remoteness(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Mostly the gap. Of two walls that a desk touches, the distance from its centre picks the one it runs along."""
    metres = box_distances(subject, anchor) + W["point"] * box_distances(subject * _POINT, anchor)
    return np.log1p((metres + W["centre"] * 0.3 * centre_distances(subject, anchor)) / W["unit"])


def _color_errors(colors: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Lighting changes brightness more than hue, so hue counts for more."""
    difference = colors - named
    brightness = difference.mean(-1, keepdims=True)
    return np.abs(brightness[..., 0]) / 70 + np.linalg.norm(difference - brightness, axis=-1) / 30
