"""Plain things to say of an object, each with everything else in the room that it is true of."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.spatial_relations import fails, holds
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.everyday.subjects import by_name
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES, plainly_wrong
from dataset_scripts.synthetic.language.nouns import CONTAINERS, NEVER_CARRIED, OPEN_CONTAINERS, SEATS, TABLES
from dataset_scripts.synthetic.room_facts import RoomFacts
from modeling_cot3dref.scenes.box_geometry import axis_overlaps, footprint_areas, lower_corners, pairwise

# Gaps in metres beyond which it is plainly false, and not just a loose way of speaking.
NOT_NEXT_TO, NOT_NEAR = 1.5, 2.2
# The rarer a colour is, the sooner people mention it.
COLOR_WEIGHTS = np.array([{"gray": 1, "brown": 1, "beige": 1, "black": 2, "white": 3}.get(c, 12) for c in COLOR_NAMES])


class Condition(NamedTuple):
    """Each set holds the one before it.

    Attributes:
        sure: The objects of which anyone would say it.
        possible: Those of which somebody might.
        conceivable: Those of which it is not plainly false.
    """

    clue: Clue
    anchors: list[Mention]
    sure: set[int]
    possible: set[int]
    conceivable: set[int]


def condition(name: str, masks: Sequence[np.ndarray], anchors: Sequence[Mention] = (), word: str = "") -> Condition:
    """From two or three masks (N,): sure, possible and, if it is wider, conceivable."""
    sure, possible, *wider = (set(mask.nonzero()[0].tolist()) for mask in masks)
    possible |= sure
    return Condition(Clue(name, (), (), word=word), list(anchors), sure, possible, possible.union(*wider))


class Conditions:
    """Those of one room."""

    def __init__(self, room: RoomFacts, rng: random.Random) -> None:
        self._room, self._rng = room, rng
        self._masks: dict[str, np.ndarray] = {}
        self._pairs: dict[str, list[list[int]]] = {}

    def masks(self, relation: str) -> np.ndarray:
        """(3, N, N) sure, possible and conceivable, for "object is RELATION object"."""
        if relation not in self._masks:
            self._masks[relation] = np.stack(self._work_out(relation))
        return self._masks[relation]

    def true_pair(self, relation: str) -> tuple[int, int] | None:
        """An object, and a named one to which it stands in the relation. Large anchors are favoured."""
        if relation not in self._pairs:
            usable = self.masks(relation)[0] & self._is_named & self._is_named[:, None]
            self._pairs[relation] = np.argwhere(usable).tolist()
        if not self._pairs[relation]:
            return None
        subject, anchor = self._rng.choice(self._pairs[relation])
        if relation in ("next_to", "near") and self._room.lengths[subject] > self._room.lengths[anchor]:
            return (anchor, subject) if self._rng.random() < 0.7 else (subject, anchor)
        return subject, anchor

    def related_to(self, relation: str, anchor: Mention, generously: bool = False) -> Condition:
        masks = self.masks(relation)
        rivals = self._room.read(anchor.noun).possible if generously else anchor.rivals
        sure = masks[0][:, anchor.candidates].any(-1)
        return condition(relation, (sure, masks[1][:, rivals].any(-1), masks[2][:, rivals].any(-1)), [anchor])

    def relation_of(self, position: int, relation: str) -> Condition | None:
        if relation == "between":
            return self.between(position)
        anchors = (self.masks(relation)[0, position] & self._is_named).nonzero()[0].tolist()
        if not anchors:
            return None
        anchor = self._rng.choices(anchors, [min(self._room.lengths[other], 1.3) + 0.01 for other in anchors])[0]
        return self.related_to(relation, by_name(self._room, anchor, self._rng))

    def between(self, position: int) -> Condition | None:
        room = self._room
        around = (self.masks("near")[0, position] & self._is_named).nonzero()[0].tolist()
        around = [other for other in around if len(room.labelled(room.labels[other])) == 1]
        if len(around) < 2:
            return None
        first, second = self._rng.sample(around, 2)
        offsets = room.boxes[[first, second], :2] - room.boxes[position, :2]
        anchors = [by_name(room, end, self._rng) for end in (first, second)]
        if offsets[0] @ offsets[1] >= 0 or any(len(anchor.rivals) > 1 for anchor in anchors):
            return None
        scores = spatial.between(room.boxes, room.boxes[first], room.boxes[second])
        near = self.masks("near")[0][:, [first, second]]
        detours = room.distances[:, [first, second]].sum(-1) - room.distances[first, second]
        return condition("between", (holds(scores) & near.all(-1), ~fails(scores), detours < 1), anchors)

    def color_of(self, position: int) -> Condition | None:
        scores = self._room.color_scores
        columns = holds(scores[position]).nonzero()[0].tolist()
        if not columns:
            return None
        column = self._rng.choice(columns)
        return condition("color", (holds(scores[:, column]), ~fails(scores[:, column])), word=COLOR_NAMES[column])

    def colorful(self) -> int | None:
        """A named object of a clear colour."""
        return self._rng.choices(self._room.named, self._color_weights)[0] if any(self._color_weights) else None

    @cached_property
    def wrong_colors(self) -> np.ndarray:
        return plainly_wrong(self._room.colors)

    @cached_property
    def places(self) -> list[Condition]:
        room = self._room
        scores = {
            "in_corner": spatial.in_corner(room.boxes, room.box),
            "in_middle": spatial.in_middle(room.boxes, room.box),
        }
        return [condition(name, (holds(score), score > 0.5)) for name, score in scores.items()]

    @cached_property
    def standing(self) -> set[int]:
        """The furniture: what "the one in the corner" may be, unlike a picture or a cup there."""
        room = self._room
        low = lower_corners(room.boxes)[:, 2] - lower_corners(room.box)[2] < 0.5
        fixed = room.where(lambda label: label.endswith(("door", "doors", "window", "curtain", "radiator")))
        return set((low & ~fixed & (np.array(room.lengths) > 0.3)).nonzero()[0].tolist())

    @cached_property
    def _color_weights(self) -> list[float]:
        return (holds(self._room.color_scores[list(self._room.named)]) * COLOR_WEIGHTS).max(-1).tolist()

    @cached_property
    def _is_named(self) -> np.ndarray:
        return np.isin(np.arange(len(self._room.labels)), self._room.named)

    def _ending(self, endings: tuple[str, ...]) -> np.ndarray:
        return self._room.where(lambda label: label.endswith(endings))

    def _work_out(self, relation: str) -> Sequence[np.ndarray]:
        room = self._room
        if relation == "supporting":
            return list(self.masks("on").transpose(0, 2, 1))
        if relation == "at":
            sure, *doubtful = self.masks("next_to")
            tucked_in = holds(room.scores("next_to")[0])
            return (sure | tucked_in) & self._ending(SEATS)[:, None] & self._ending(TABLES), *doubtful
        on, inside, above, scores = (room.scores(name)[0] for name in ("on", "inside", "above", relation))
        higher = room.boxes[:, None, 2] > room.boxes[:, 2]
        if relation in ("next_to", "near"):
            level = fails(np.maximum.reduce([on, on.T, inside, inside.T, above, above.T]))
            return (
                holds(scores) & level,
                ~fails(scores),
                room.distances < (NOT_NEAR if relation == "near" else NOT_NEXT_TO),
            )
        areas = footprint_areas(room.boxes)
        smaller, carried = areas[:, None] < areas, ~self._ending(NEVER_CARRIED)[:, None]
        if relation == "on":
            touching = higher & ((room.distances < 0.12) | (~fails(above) & (room.distances < 0.5)))
            return holds(on) & smaller, (~fails(on) | ~fails(inside)) & carried, touching | ~fails(on) | ~fails(inside)
        if relation == "inside":
            # Nothing is in a refrigerator that lies on top of it.
            loosely = self._ending(OPEN_CONTAINERS) & (~fails(on) | (room.distances < 0.05))
            return holds(inside) & smaller & self._ending(CONTAINERS), ~fails(inside), loosely | (inside > 0)
        over = pairwise(axis_overlaps, room.boxes)[..., :2].min(-1) > -0.4
        if relation == "above":
            return holds(scores) & fails(on), ~fails(scores), over & higher
        return holds(scores) & fails(on.T), ~fails(scores), over & higher.T
