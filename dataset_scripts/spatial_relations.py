"""What the spatial words mean, on axis-aligned boxes `[cx, cy, cz, sx, sy, sz]` in metres with z up.

Every relation returns scores in [0, 1] for "`subject` is RELATION `anchor`" and broadcasts over the leading axes.
The labeller compares the scores. A sentence writer asks `holds` and `fails`, and avoids the doubtful scores between.
"""

from collections.abc import Callable

import numpy as np

from modeling_cot3dref.scenes.box_geometry import (
    EPSILON,
    axis_overlaps,
    box_distances,
    footprint_shares,
    heights_above,
    lower_corners,
    rightward,
    shared_volumes,
    upper_corners,
    volumes,
)

SURELY = 0.9
SURELY_NOT = 0.1
CLEAR_LEAD = 0.3  # Metres by which a superlative's winner must lead to score 1.


def holds(scores: np.ndarray) -> np.ndarray:
    """Where anyone would agree."""
    return scores >= SURELY


def fails(scores: np.ndarray) -> np.ndarray:
    """Where anyone would disagree."""
    return scores <= SURELY_NOT


def ramp(values: np.ndarray, zero_at: float, one_at: float) -> np.ndarray:
    """0 at `zero_at`, 1 at `one_at`, straight between them and flat outside."""
    return ((values - zero_at) / (one_at - zero_at)).clip(0, 1)


def next_to(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return ramp(box_distances(subject, anchor), 0.9, 0.25)


def near(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return ramp(box_distances(subject, anchor), 1.8, 0.6)


def far(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return ramp(box_distances(subject, anchor), 1.0, 2.5)


def on(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Resting on it. A pillow rests below the top of its bed's box, so sinking in is allowed."""
    touching = ramp(heights_above(subject, anchor), 0.25, 0.1)
    raised = ramp(lower_corners(subject)[..., 2] - lower_corners(anchor)[..., 2], 0.05, 0.2)
    flat_anchor = ramp(anchor[..., 5], 0.3, 0.2) * ramp(subject[..., 2] - anchor[..., 2], 0.0, 0.02)
    return ramp(footprint_shares(subject, anchor), 0.2, 0.6) * touching * np.maximum(raised, flat_anchor)


def supporting(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return on(anchor, subject)


def above(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Higher up and over it, touching or not."""
    overlaps = axis_overlaps(subject, anchor)[..., :2]
    # Things on walls are too thin to share a footprint, so a small gap counts as long as one axis lines up.
    lined_up = (overlaps / np.minimum(subject[..., 3:5], anchor[..., 3:5]).clip(min=EPSILON)).max(-1)
    over = ramp(overlaps.min(-1), -0.3, -0.02) * ramp(lined_up, 0.1, 0.5)
    higher = ramp(heights_above(subject, anchor), -0.35, -0.08) * ramp(subject[..., 2] - anchor[..., 2], 0.0, 0.1)
    return over * higher


def below(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Lower down and under it, or tucked in beneath its top, as a bin is under a desk."""
    headroom = upper_corners(anchor)[..., 2] - upper_corners(subject)[..., 2]
    not_raised = ramp(lower_corners(subject)[..., 2] - lower_corners(anchor)[..., 2], 0.2, 0.08)
    tucked_in = ramp(footprint_shares(subject, anchor), 0.3, 0.7) * ramp(headroom, 0.0, 0.1) * not_raised
    return np.maximum(above(anchor, subject), tucked_in)


def inside(subject: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return ramp(shared_volumes(subject, anchor) / volumes(subject).clip(min=EPSILON**2), 0.3, 0.8)


def between(subject: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """On the floor plan, in the strip that joins the two anchors."""
    line, offset = second[..., :2] - first[..., :2], subject[..., :2] - first[..., :2]
    length = np.linalg.norm(line, axis=-1).clip(min=EPSILON)
    direction = line / length[..., None]
    along = (offset * direction).sum(-1) / length
    across = direction[..., ::-1]
    half_width = (1 - along.clip(0, 1)) * _reach(first, across) + along.clip(0, 1) * _reach(second, across)
    outside = np.abs(rightward(offset, direction)) - half_width
    return ramp(np.minimum(along, 1 - along), 0.0, 0.15) * ramp(outside, 0.5, 0.0)


def view_towards(boxes: np.ndarray, viewpoint: np.ndarray) -> np.ndarray:
    """Unit directions (..., 2) in which someone at `viewpoint` (..., 2+) looks to face the boxes."""
    offsets = boxes[..., :2] - viewpoint[..., :2]
    return offsets / np.linalg.norm(offsets, axis=-1, keepdims=True).clip(min=EPSILON)


def right_of(subject: np.ndarray, anchor: np.ndarray, view: np.ndarray) -> np.ndarray:
    """For someone who looks along the unit direction `view` (..., 2); so too the next three."""
    return _towards(subject, anchor, np.stack([view[..., 1], -view[..., 0]], axis=-1))


def left_of(subject: np.ndarray, anchor: np.ndarray, view: np.ndarray) -> np.ndarray:
    return right_of(subject, anchor, -view)


def behind(subject: np.ndarray, anchor: np.ndarray, view: np.ndarray) -> np.ndarray:
    return _towards(subject, anchor, view)


def in_front_of(subject: np.ndarray, anchor: np.ndarray, view: np.ndarray) -> np.ndarray:
    return _towards(subject, anchor, -view)


def room_box(boxes: np.ndarray) -> np.ndarray:
    """(N, 6) -> (6,) the box that holds all the others."""
    lower, upper = lower_corners(boxes).min(0), upper_corners(boxes).max(0)
    return np.concatenate([(lower + upper) / 2, upper - lower])


def in_corner(subject: np.ndarray, room: np.ndarray) -> np.ndarray:
    gaps = (room[..., 3:5] - subject[..., 3:5]) / 2 - np.abs(subject[..., :2] - room[..., :2])
    return ramp(gaps.max(-1), 1.1, 0.45)


def in_middle(subject: np.ndarray, room: np.ndarray) -> np.ndarray:
    off_centre = np.abs(subject[..., :2] - room[..., :2]) / (room[..., 3:5] / 2).clip(min=EPSILON)
    return ramp(off_centre.max(-1), 0.55, 0.28)


def greatest(values: np.ndarray, clear_lead: float = CLEAR_LEAD) -> np.ndarray:
    """Any superlative. `values` (K, ...) of K rivals -> (K, ...): 1 for a clear winner, 0.5 for a tie."""
    if len(values) == 1:
        return np.ones(values.shape)
    runner_up, best = np.sort(values, axis=0)[-2:]
    return ramp(values - np.where(values == best, runner_up, best), -clear_lead, clear_lead)


def closest(rivals: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Which of the `rivals` (K, ..., 6) is the closest to `anchor`, (K, ...)."""
    return greatest(-box_distances(rivals, anchor))


def farthest(rivals: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    return greatest(box_distances(rivals, anchor))


def _reach(boxes: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How far the footprint reaches from its centre along the unit `directions` (..., 2)."""
    return (boxes[..., 3:5] * np.abs(directions)).sum(-1) / 2


def _towards(subject: np.ndarray, anchor: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Past the anchor along `direction`, and not much farther off to the side than that."""
    offset = subject[..., :2] - anchor[..., :2]
    along = (offset * direction).sum(-1)
    aside = (np.abs(rightward(offset, direction)) - _reach(anchor, direction[..., ::-1])).clip(min=0)
    past_edge = ramp(along / _reach(anchor, direction).clip(min=0.15), 0.2, 1.0)
    return past_edge * ramp(aside / along.clip(min=EPSILON), 1.5, 0.6)


BINARY_RELATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    relation.__name__: relation for relation in (next_to, near, far, on, supporting, above, below, inside)
}
VIEW_RELATIONS: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]] = {
    relation.__name__: relation for relation in (left_of, right_of, in_front_of, behind)
}
SUPERLATIVE_RELATIONS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    relation.__name__: relation for relation in (closest, farthest)
}
# "A is RELATION B" says the same as "B is INVERSES[RELATION] A".
INVERSES = {"next_to": "next_to", "near": "near", "far": "far"} | {
    one: other
    for pair in (("on", "supporting"), ("above", "below"), ("left_of", "right_of"), ("in_front_of", "behind"))
    for one, other in (pair, pair[::-1])
}
