"""How much a choice of objects agrees with what the sentence says. Scores are log-odds: they add up."""

from collections.abc import Mapping

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.pseudo_labels.function_words import COLORS, LARGE, SMALL
from dataset_scripts.pseudo_labels.placement import Query
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, Link
from modeling_cot3dref.scenes.box_geometry import box_distances, centre_distances, volumes

NAME_WEIGHT = 6.0
INEXACT_NAME_PENALTY = 0.7
PROMINENCE_WEIGHT = 0.3  # People pick large things as landmarks.
SIZE_WEIGHT = 0.5
SECOND_READING_PENALTY = 0.3
# For each relation, the weights of nearness and of its own test. Nearness is the better guide even for "left of",
# since the speaker's viewpoint is a guess.
WEIGHTS = {
    **dict.fromkeys(("next_to", "against", "with"), (4.5, 0.0)),
    **dict.fromkeys(("on", "supporting", "above", "below", "inside", "left_of", "right_of"), (4.5, 1.5)),
    **dict.fromkeys(("in_front_of", "behind"), (4.5, 0.5)),
    **dict.fromkeys(("far", "farthest"), (0.0, 2.0)),
    **dict.fromkeys(("facing", "seen_from"), (0.3, 0.0)),
    "near": (1.0, 1.0),
    "related": (1.5, 0.0),
    "between": (1.5, 2.5),
    "closest": (1.5, 2.0),
    "faces": (1.0, 0.0),
    "opposite": (0.5, 1.0),
    "unlinked": (1.0, 0.0),
}
ROOM_WIDE = 3.0  # Metres. What is said to be far gains nothing by being farther than this.
_POINT = np.array([1, 1, 1, 0, 0, 0])


class Evidence:
    """Scores for one sentence. `chosen` maps things to objects, as arrays that broadcast against each other."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.boxes = query.scene.aligned_boxes
        self.room = spatial.room_box(self.boxes)
        self.faced = query.graph.faced

    def of_phrase(self, thing: int, objects: np.ndarray) -> np.ndarray:
        """The noun, and its adjectives of colour and size."""
        phrase, fits = self.query.graph.things[thing], self.query.fits[thing][objects]
        scores = NAME_WEIGHT * (fits - 1) - INEXACT_NAME_PENALTY * (fits < 1)
        if len(objects) == 1:
            return scores
        scores += PROMINENCE_WEIGHT * np.log(np.linalg.norm(self.boxes[objects, 3:], axis=-1).clip(min=0.01))
        if phrase.colors and self.query.scene.colors is not None:
            named = np.array([COLORS[color] for color in phrase.colors])
            errors = _color_errors(self.query.scene.colors[objects, None], named).min(-1)
            if np.isfinite(errors).all():
                scores -= (errors - errors.min()).clip(max=2)
        if sign := (not LARGE.isdisjoint(phrase.modifiers)) - (not SMALL.isdisjoint(phrase.modifiers)):
            sizes = sign * np.log(volumes(self.boxes[objects]).clip(min=1e-3))
            scores += SIZE_WEIGHT * (sizes - sizes.max()).clip(min=-2)
        return scores

    def of_link(self, link: Link, chosen: Mapping[int, np.ndarray]) -> np.ndarray:
        scores = self._of_reading(link, link.subject, chosen)
        if link.or_subject is not None and link.or_subject in chosen:
            scores = np.maximum(scores, self._of_reading(link, link.or_subject, chosen) - SECOND_READING_PENALTY)
        return scores

    def _of_reading(self, link: Link, subject_thing: int, chosen: Mapping[int, np.ndarray]) -> np.ndarray:
        subject, anchors = self.boxes[chosen[subject_thing]], [self.boxes[chosen[other]] for other in link.objects]
        if link.relation == "in_corner":
            return -np.abs(spatial.in_corner(subject, self.room) - (not link.negated))
        if link.negated:
            is_far = spatial.far(subject, anchors[0])
            return -is_far if link.relation in ("far", "farthest") else is_far - 1
        nearness_weight, test_weight = WEIGHTS[link.relation]
        scores = -nearness_weight * np.sum(np.broadcast_arrays(*(_remoteness(subject, a) for a in anchors)), axis=0)
        if test_weight:
            scores = scores + test_weight * (self._test(link.relation, subject_thing, subject, anchors, chosen) - 1)
        return scores

    def _test(
        self,
        relation: str,
        subject_thing: int,
        subject: np.ndarray,
        anchors: list[np.ndarray],
        chosen: Mapping[int, np.ndarray],
    ) -> np.ndarray:
        """How well the relation holds, from 0 to 1."""
        anchor = anchors[0]
        if relation == "between":
            return spatial.between(subject, *anchors) if len(anchors) == 2 else spatial.near(subject, anchor)
        if relation in ("closest", "near"):  # "The chair near the door" is nearer to it than the other chairs.
            return self._lead("closest", subject_thing, anchor)
        if relation in ("far", "farthest"):
            distance = (box_distances(subject, anchor) / ROOM_WIDE).clip(max=1)
            return (2 * self._lead("farthest", subject_thing, anchor) + distance) / 3
        if relation == "opposite":
            return 1 - spatial.next_to(subject, anchor)
        if relation in spatial.VIEW_RELATIONS:
            faced = (subject + anchor) / 2
            if self.faced is not None and self.faced in chosen:
                faced = self.boxes[chosen[self.faced]]
            return spatial.VIEW_RELATIONS[relation](subject, anchor, spatial.view_towards(faced, self.room))
        holds = spatial.BINARY_RELATIONS[relation](subject, anchor)
        is_upright = anchor[..., 5] > 4 * anchor[..., 3:5].min(-1)  # What is "on the wall" is beside it.
        return np.maximum(holds, is_upright) if relation == "on" else holds

    def _lead(self, superlative: str, subject_thing: int, anchor: np.ndarray) -> np.ndarray:
        """Whether the target is the closest or farthest of its class. Other subjects have no known rivals."""
        if subject_thing != TARGET:
            return np.ones(anchor.shape[:-1])
        classes, target = self.query.labels.classes, self.query.target
        rivals = np.flatnonzero(classes == classes[target])
        rival_boxes = self.boxes[rivals].reshape(len(rivals), *[1] * (anchor.ndim - 1), 6)
        return spatial.SUPERLATIVE_RELATIONS[superlative](rival_boxes, anchor)[rivals.searchsorted(target)]


def _remoteness(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Of two walls that a desk touches, the distance from its centre picks the one it runs along."""
    metres = box_distances(subject, anchor) + box_distances(subject * _POINT, anchor)
    return np.log1p(metres + 0.06 * centre_distances(subject, anchor))


def _color_errors(colors: np.ndarray, named: np.ndarray) -> np.ndarray:
    """Lighting changes brightness more than hue, so hue counts for more."""
    difference = colors - named
    brightness = difference.mean(-1, keepdims=True)
    return np.abs(brightness[..., 0]) / 70 + np.linalg.norm(difference - brightness, axis=-1) / 30
