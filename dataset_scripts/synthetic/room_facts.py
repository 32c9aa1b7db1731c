"""What a speaker knows about a room: its distances and relations, worked out once for all its sentences."""

from collections import Counter, defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.synthetic.inventory import Group, Inventory
from dataset_scripts.synthetic.language.nouns import LANDMARKS, NAMELESS, NEVER_CARRIED, STRUCTURE
from modeling_cot3dref.scenes.box_geometry import axis_overlaps, box_distances, pairwise
from modeling_cot3dref.scenes.scene import Scene

MOST_RIVALS = 16
DESCRIBED_WEIGHT = 6.0  # Chains are what there is to learn, so anchors that need one are favoured.
AGAINST_WALL = 0.35
THICKEST_WALL = 0.6
# Nearer than this to the room's centre, in metres, a thing has no side that everyone would face it from.
OFF_CENTRE = 0.8
# These stand with a short side to the wall.
HEAD_TO_WALL = frozenset({"bed", "toilet"})


class Reference(NamedTuple):
    """A possible anchor: all the objects that a noun covers, or one of them that clues must single out."""

    members: Group
    described: bool = False


class RoomFacts(Inventory):
    """N objects and R references.

    Attributes:
        salience: (R,) how readily a speaker would use each reference; 0 for walls, floor and ceiling.
        gaps: (N, R) the distance from each object to the nearest member other than itself.
        facings: (N, 2) the direction in which one looks to face each object; NaN where people would differ.
    """

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.box = spatial.room_box(self.boxes)
        self.distances = pairwise(box_distances, self.boxes)
        np.fill_diagonal(self.distances, np.inf)
        weights = self._weigh_references()
        self.references, self.salience = list(weights), np.array(list(weights.values()))
        self.sizes = np.array([len(reference.members) for reference in weights], dtype=np.int64)
        self.described = np.array([reference.described for reference in weights], dtype=bool)
        self._members = np.array([member for reference in weights for member in reference.members], dtype=np.int64)
        self._starts = self.sizes.cumsum() - self.sizes
        self._scores: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def over_members(self, reduction: np.ufunc, values: np.ndarray) -> np.ndarray:
        """(..., N) -> (..., R)"""
        return reduction.reduceat(values[..., self._members], self._starts, axis=-1)

    def includes(self, group: Group) -> np.ndarray:
        """(R,) whether each reference has a member in the group."""
        return np.logical_or.reduce(self._membership[list(group)])

    def scores(self, relation: str) -> tuple[np.ndarray, np.ndarray]:
        """Scores of "object is RELATION object", (N, N), and of "object is RELATION some member", (N, R)."""
        if relation not in self._scores:
            if relation in spatial.VIEW_RELATIONS:
                pairs = spatial.VIEW_RELATIONS[relation](self.boxes[:, None], self.boxes, self.facings)
                # Across the room it is still not false, but nobody would say it.
                pairs = np.nan_to_num(np.minimum(pairs, np.maximum(self.scores("near")[0], 0.5)), nan=0.5)
            elif relation == "supporting":
                pairs = self.scores("on")[0].T
            else:
                pairs = pairwise(spatial.BINARY_RELATIONS[relation], self.boxes)
            if relation in ("on", "inside"):
                pairs = np.minimum(pairs, [[0.5 if label.endswith(NEVER_CARRIED) else 1] for label in self.labels])
            np.fill_diagonal(pairs, 0)
            self._scores[relation] = pairs, self.over_members(np.maximum, pairs)
        return self._scores[relation]

    @cached_property
    def _membership(self) -> np.ndarray:
        return self.over_members(np.logical_or, np.eye(len(self.labels), dtype=bool))

    @cached_property
    def gaps(self) -> np.ndarray:
        return self.over_members(np.minimum, self.distances)

    @cached_property
    def centres(self) -> np.ndarray:
        """(R, 2)"""
        return (self.over_members(np.add, self.boxes[:, :2].T) / self.sizes).T

    @cached_property
    def walls(self) -> Group:
        """The walls that are straight. The box of one that turns a corner says little about where it is."""
        return tuple(wall for wall in self.labelled("wall") if self.boxes[wall, 3:5].min() < THICKEST_WALL)

    @cached_property
    def facings(self) -> np.ndarray:
        """Towards the wall that the object, or else what it rests on, has its back to."""
        sides = np.tile(self.box, (4, 1))
        for side, (axis, sign) in zip(sides, ((0, -1), (0, 1), (1, -1), (1, 1)), strict=True):
            side[axis] += sign * (side[3 + axis] / 2 + 0.05)
            side[3 + axis] = 0
        walls = np.concatenate([self.boxes[list(self.walls)], sides])
        across = walls[:, 3:5].argmin(-1)
        extents = self.boxes[:, 3:5]
        depth, width = extents[:, across], extents[:, 1 - across]
        overlaps = axis_overlaps(self.boxes[:, None], walls)
        alongside = overlaps[:, np.arange(len(walls)), 1 - across] > width / 2
        head_first = np.array([label in HEAD_TO_WALL for label in self.labels])[:, None]
        sideways = np.where(head_first, width > 1.05 * depth, depth > 1.4 * width)
        backing = alongside & ~sideways & (box_distances(self.boxes[:, None], walls) < AGAINST_WALL)
        # A door or a window lies in its wall, and is seen from inside the room.
        offsets = walls[np.arange(len(walls)), across] - self.boxes[:, across]
        outwards = self.boxes[:, across] - self.box[across]
        signs = np.sign(np.where(np.abs(offsets) > 0.2, offsets, outwards))
        votes = np.sign((backing * signs) @ np.eye(2)[across])
        facings = np.where(np.abs(votes).sum(-1, keepdims=True) == 1, votes, np.nan)
        resting = self.scores("on")[0] * ~np.isnan(facings[:, 0]) * [label not in STRUCTURE for label in self.labels]
        return np.where(spatial.holds(resting.max(1))[:, None], facings[resting.argmax(1)], facings)

    @cached_property
    def reference_facings(self) -> np.ndarray:
        """(R, 2); NaN unless all the members are faced alike."""
        mean = (self.over_members(np.add, self.facings.T) / self.sizes).T
        return np.where(np.abs(mean).max(-1, keepdims=True) == 1, mean, np.nan)

    def _weigh_references(self) -> dict[Reference, float]:
        weights: dict[Reference, float] = defaultdict(float)
        counts = Counter(self.labels)
        for position, (label, extent) in enumerate(zip(self.labels, self.boxes[:, 3:].max(-1).tolist(), strict=True)):
            if label in NAMELESS or label in STRUCTURE:
                weights[Reference((position,))] += 0
                continue
            weight = min(max(extent, 0.3), 1.3) * (2.5 if label in LANDMARKS else 1.0) / counts[label]
            nouns = self.nouns_for(position)
            for noun in nouns:
                weights[Reference(self.covered_by(noun))] += weight / len(nouns)
            if 1 < len(self.covered_by(label)) <= MOST_RIVALS:
                weights[Reference((position,), described=True)] += DESCRIBED_WEIGHT * weight
        return weights
