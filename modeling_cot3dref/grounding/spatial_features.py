"""Numbers that describe each object and each pair, and stay the same if the room is moved or quarter-turned."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..scenes.box_geometry import (
    box_distances,
    centre_distances,
    footprint_shares,
    heights_above,
    lower_corners,
    rightward,
    upper_corners,
    volumes,
)
from ..structures import Layout, row_blocks
from .room_frame import RoomFrame, infer_room_frame, soft_unit

NUM_MEASURES = 24
NUM_PAIR_FEATURES = 40
LIKELY_SAME_CLASS = NUM_PAIR_FEATURES - 1  # This channel is filled in once the objects have been classified.
SIZE_FLOOR = 0.03
LOWEST_EXPONENT = -30
# Metres, and radii of the zone, beyond which all distances look alike.
FARTHEST_IN_ROOM, FARTHEST_IN_HOME = (12, torch.inf), (24, 4)


@torch.no_grad()
def describe_layout(
    boxes: Tensor,
    mask: Tensor,
    colors: Tensor,
    kinds: Tensor,
    label_cosines: Tensor,
    viewpoints: Tensor | None,
    zones: Tensor | None = None,
    may_be_home: bool = False,
) -> Layout:
    """With `zones`, a room is described as if the rest of the scene were not there.

    Args:
        boxes: (S, N, 6)
        mask: (S, N)
        colors: (S, N, 3) in 0-1, NaN where unknown.
        kinds: (S, N) equal for objects with the same label, and below N.
        label_cosines: (S, N, N)
        viewpoints: (S, 3) the speaker's x, y and heading; NaN where unknown.
        zones: (S, N), or None if every scene is one zone.
        may_be_home: Whether the model tells distances apart up to the size of a home.
    """
    farthest = FARTHEST_IN_HOME if may_be_home else FARTHEST_IN_ROOM
    room = infer_room_frame(boxes, mask, torch.zeros_like(kinds) if zones is None else zones)
    room = room._replace(boxes=_planar(room.boxes), facings=_planar(room.facings))
    placed = _planar(boxes) if may_be_home else room.boxes  # In one frame for all zones.
    is_self = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)[None]
    rivals = kinds if zones is None else first_equal(kinds + zones * mask.shape[1])
    classmates = (rivals[:, :, None] == rivals[:, None]) & mask[:, None] & ~is_self
    sight = None if viewpoints is None else _planar(_lines_of_sight(boxes, viewpoints))
    comparables = _planar(_comparables(boxes, colors))
    extremes = _extremes(placed, mask, rivals, is_self)
    if zones is not None:  # Seen from another zone, the rivals are all objects with that label.
        same_zone, overall = zones[:, :, None] == zones[:, None], _extremes(placed, mask, kinds, is_self)
        extremes = [within.where(same_zone, across) for within, across in zip(extremes, overall, strict=True)]

    channels = _uninitialised(boxes, *mask.shape, NUM_PAIR_FEATURES, mask.shape[1])
    channels[:, :, LIKELY_SAME_CLASS] = 0
    ranks = []
    for rows in row_blocks(mask.shape[1]):
        groups = (
            (label_cosines[:, rows], classmates[:, rows], is_self[:, rows]),
            _distance_features(*_pairs(placed, rows), room.radius[:, rows, None], farthest),
            (both_ways[:, rows] for is_best in extremes for both_ways in (is_best, is_best.mT)),
            _vertical_features(*_pairs(placed, rows)),
            ((_differences(values, rows) / 2).tanh().nan_to_num() for values in comparables.unbind(-1)),
            _direction_features(room, _differences(placed[..., :2], rows), sight, rows),
        )
        features = (feature for group in groups for feature in group)
        for channel, feature in zip(channels[:, rows, :LIKELY_SAME_CLASS].unbind(2), features, strict=True):
            channel.copy_(feature)
        ranks.append(_ranks(room, comparables, classmates, sight, rows))
    return Layout(torch.cat([_measures(room, classmates), torch.cat(ranks, dim=1)], dim=-1), channels.mT)


def first_equal(values: Tensor) -> Tensor:
    """(S, N) for each object, the position of the first one with the same value."""
    return (values[:, :, None] == values[:, None]).byte().argmax(-1)


def with_likely_classmates(layout: Layout, class_logits: Tensor) -> Layout:
    """Fill in the last pair feature from `class_logits` (S, N, C). Without gradients, a gigabyte is not copied."""
    likely = class_logits.detach().softmax(-1).sqrt()
    pairs = layout.pairs.clone() if torch.is_grad_enabled() else layout.pairs
    pairs[..., LIKELY_SAME_CLASS] = likely @ likely.mT
    return layout._replace(pairs=pairs)


def _planar(values: Tensor) -> Tensor:
    """(S, N, F), stored feature by feature. What is computed from it is too, so that kernels run along N and not F."""
    return values.movedim(-1, 0).contiguous().movedim(0, -1)


def _uninitialised(like: Tensor, *shape: int) -> Tensor:
    """NumPy asks for huge pages, which are six times as quick to fill for the first time."""
    return torch.from_numpy(np.empty(shape, np.float32)) if like.is_cpu else like.new_empty(shape)


def _pairs(values: Tensor, rows: slice) -> tuple[Tensor, Tensor]:
    """(S, N, ...) -> (S, K, 1, ...) for the K objects i of `rows`, and (S, 1, N, ...) for every j."""
    return values[:, rows, None], values[:, None]


def _differences(values: Tensor, rows: slice) -> Tensor:
    """(S, N, ...) -> (S, K, N, ...), i minus j."""
    return torch.sub(*_pairs(values, rows))


def _fading(distances: Tensor, reach: float) -> Tensor:
    """1 at no distance, falling towards 0. It stops short of the numbers that underflow, which are slow."""
    return (distances * (-1 / reach)).clamp_(min=LOWEST_EXPONENT).exp_()


def _lines_of_sight(boxes: Tensor, viewpoints: Tensor) -> Tensor:
    """(S, N, 2) which way the speaker looks at each object: along the heading, turning round for what is behind."""
    heading = torch.stack([viewpoints[:, 2].cos(), viewpoints[:, 2].sin()], dim=-1)[:, None]
    toward = soft_unit(boxes[..., :2] - viewpoints[:, None, :2], 0.1)
    return torch.where((toward * heading).sum(-1, keepdim=True) > -0.5, heading, toward)


def _seen_along(sight: Tensor | None, guess: Tensor) -> Tensor:
    """The line of sight where it is known, and else the `guess`."""
    return guess if sight is None else torch.where(sight.isnan(), guess, sight)


def _distance_features(
    first: Tensor, second: Tensor, radius: Tensor, farthest: tuple[float, float]
) -> Iterator[Tensor]:
    metres, radii = farthest
    centres, gaps = centre_distances(first, second), box_distances(first, second)
    yield from (centres.clamp(max=metres) / 3, _fading(centres, 1), (centres / radius).clamp(max=radii))
    yield from (gaps.clamp(max=metres) / 3, _fading(gaps, 0.12), _fading(gaps, 0.6), _fading(gaps, 2))


def _extremes(boxes: Tensor, mask: Tensor, kinds: Tensor, is_self: Tensor) -> list[Tensor]:
    """Twice (S, N, N): is i, of all objects with its label, the nearest to j? And the farthest?"""
    blocks = (_pairs(boxes, rows) for rows in row_blocks(mask.shape[1]))
    # Centres break the ties of touching boxes.
    distances = torch.cat([box_distances(*block) + 0.1 * centre_distances(*block) for block in blocks], dim=1)
    left_out = is_self | ~mask[:, :, None]
    groups = kinds[:, :, None].expand_as(distances)
    extremes = []
    for sign in (1, -1):
        signed = (sign * distances).masked_fill_(left_out, 1e3)
        best = torch.full_like(signed, torch.inf).scatter_reduce_(1, groups, signed, "amin").gather(1, groups)
        extremes.append(_fading(signed.sub_(best), 0.2).masked_fill_(left_out, 0))
    return extremes


def _vertical_features(first: Tensor, second: Tensor) -> Iterator[Tensor]:
    rise = first[..., 2] - second[..., 2]
    higher = (rise / 0.15).tanh()
    both_ways = (first, second), (second, first)
    shares = [footprint_shares(*boxes) for boxes in both_ways]
    yield from (rise.tanh(), higher, *shares)
    for boxes, share in zip(both_ways, shares, strict=True):
        yield _fading(heights_above(*boxes).abs(), 0.15) * share.sqrt()  # It rests on the other.
    yield torch.maximum(*shares) * higher


def _comparables(boxes: Tensor, colors: Tensor) -> Tensor:
    """(S, N, 4) what speakers compare: volume, height, length and brightness, in units of a noticeable difference."""
    sizes = boxes[..., 3:] + SIZE_FLOOR
    logs = torch.stack([sizes.prod(-1).log() * 2, sizes[..., 2].log() * 4, sizes[..., :2].amax(-1).log() * 4], dim=-1)
    return torch.cat([logs, colors.mean(-1, keepdim=True) * 10], dim=-1)


def _direction_features(room: RoomFrame, offsets: Tensor, sight: Tensor | None, rows: slice) -> Iterator[Tensor]:
    """Left and right for each place where the speaker may be standing. A known viewpoint overrides them all."""
    plan = room.boxes[..., :2]
    outward = _seen_along(sight, soft_unit(plan, 0.3))
    at_own_front, at_others_front = _pairs(_seen_along(sight, -room.facings), rows)
    at_both = _seen_along(None if sight is None else sight[:, None], soft_unit(torch.add(*_pairs(plan, rows)), 0.5))

    for view in (at_both, at_others_front):
        right = rightward(offsets, view)
        yield from ((right / 0.3).tanh(), (right / 2.5).tanh() * 2, (offsets * view).sum(-1).tanh())
    yield (rightward(offsets, at_own_front) / 0.3).tanh()
    yield (offsets * at_own_front).sum(-1).tanh()
    yield rightward(soft_unit(offsets, 0.2), outward[:, None])
    yield torch.mul(*_pairs(room.facings, rows)).sum(-1)
    yield rightward(at_own_front, at_others_front)
    yield _fading(offsets.abs().amin(-1), 0.3)
    yield _fading(offsets.square().sum(-1).sqrt(), 0.5)
    yield (_differences(plan.norm(dim=-1), rows) / 0.7).tanh()


def _ranks(room: RoomFrame, comparables: Tensor, classmates: Tensor, sight: Tensor | None, rows: slice) -> Tensor:
    """(S, K, 6) from -1 to 1 among the objects with its label: in `comparables`, in elevation, and to the right."""
    at_front = _seen_along(sight, -room.facings)
    leads = [
        *(_differences(values, rows).nan_to_num() for values in comparables.unbind(-1)),
        _differences(room.boxes[..., 2] / 0.15, rows),
        rightward(_differences(room.boxes[..., :2], rows), at_front[:, rows, None]) / 0.3,
    ]
    rivals = classmates[:, rows].to(comparables.dtype)
    totals = torch.stack([(lead.tanh() * rivals).sum(-1) for lead in leads], dim=-1)
    return totals / rivals.sum(-1, keepdim=True).clamp(min=1)


def _measures(room: RoomFrame, classmates: Tensor) -> Tensor:
    boxes = room.boxes
    plan_sizes = (boxes[..., 3:5] + SIZE_FLOOR).sort(-1).values
    heights = torch.stack([lower_corners(boxes)[..., 2], boxes[..., 2], upper_corners(boxes)[..., 2]], dim=-1)
    near_walls = room.clearances.amin(-1).sort(-1).values
    from_centre = boxes[..., :2].norm(dim=-1)
    count = classmates.sum(-1, keepdim=True)

    scalars = [
        (boxes[..., 5] + SIZE_FLOOR).log(),
        (volumes(boxes) + 1e-4).log() / 3,
        (plan_sizes[..., 1] / plan_sizes[..., 0]).log(),
        from_centre.clamp(max=8) / 2,
        from_centre / room.radius * 2,
        room.radius.clamp(max=10).log(),
        room.facings.norm(dim=-1),
    ]
    walls = [(-near_walls / 0.25).exp(), (-near_walls).exp()]
    counts = [count.clamp(max=20).log1p(), (count == 0).to(boxes.dtype)]
    return torch.cat([plan_sizes.log(), heights.clamp(max=4), torch.stack(scalars, -1), *walls, *counts], dim=-1)
