"""Numbers that describe each object and each pair, and stay the same if the room is moved or quarter-turned."""

from collections.abc import Iterator

import torch
from torch import Tensor

from .box_geometry import (
    box_distances,
    centre_distances,
    footprint_shares,
    heights_above,
    lower_corners,
    pairwise,
    rightward,
    upper_corners,
    volumes,
)
from .room_frame import RoomFrame, infer_room_frame, soft_unit

NUM_MEASURES = 24
NUM_PAIR_FEATURES = 40
LIKELY_SAME_CLASS = NUM_PAIR_FEATURES - 1  # This channel is filled in once the objects have been classified.
SIZE_FLOOR = 0.03


@torch.no_grad()
def describe_layout(
    boxes: Tensor, mask: Tensor, colors: Tensor, kinds: Tensor, label_cosines: Tensor, viewpoints: Tensor | None
) -> tuple[Tensor, Tensor]:
    """Returns `measures` (S, N, U) and `pairs` (S, N, N, P), where `pairs[s, i, j]` is about i relative to j.

    Args:
        boxes: (S, N, 6)
        mask: (S, N)
        colors: (S, N, 3) in 0-1, NaN where unknown.
        kinds: (S, N) equal for objects with the same label.
        label_cosines: (S, N, N)
        viewpoints: (S, 3) the speaker's x, y and heading, if known.
    """
    room = infer_room_frame(boxes, mask)
    is_self = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
    classmates = (kinds[:, :, None] == kinds[:, None]) & mask[:, None] & ~is_self
    sight = None if viewpoints is None else _lines_of_sight(boxes, viewpoints)

    channels = boxes.new_zeros(NUM_PAIR_FEATURES, *classmates.shape)
    groups = (
        (label_cosines, classmates, is_self),
        _distance_features(room, mask, kinds, is_self),
        _vertical_features(room.boxes),
        _appearance_features(room.boxes, colors),
        _direction_features(room, sight),
    )
    features = (feature for group in groups for feature in group)
    for channel, feature in zip(channels[:LIKELY_SAME_CLASS], features, strict=True):
        channel.copy_(feature)
    return _measures(room, colors, classmates, sight), channels.permute(1, 2, 3, 0).contiguous()


def _differences(values: Tensor) -> Tensor:
    """(S, N, ...) -> (S, N, N, ...), i minus j."""
    return values[:, :, None] - values[:, None]


def _lines_of_sight(boxes: Tensor, viewpoints: Tensor) -> Tensor:
    """(S, N, 2) which way the speaker looks at each object: along the heading, turning round for what is behind."""
    heading = torch.stack([viewpoints[:, 2].cos(), viewpoints[:, 2].sin()], dim=-1)[:, None]
    toward = soft_unit(boxes[..., :2] - viewpoints[:, None, :2], 0.1)
    return torch.where((toward * heading).sum(-1, keepdim=True) > -0.5, heading, toward)


def _distance_features(room: RoomFrame, mask: Tensor, kinds: Tensor, is_self: Tensor) -> Iterator[Tensor]:
    centres, gaps = pairwise(centre_distances, room.boxes), pairwise(box_distances, room.boxes)
    yield from (centres.clamp(max=12) / 3, (-centres).exp(), centres / room.radius[..., None])
    yield from (gaps.clamp(max=12) / 3, (-gaps / 0.12).exp(), (-gaps / 0.6).exp(), (-gaps / 2).exp())

    # Is i, of all objects with its label, the nearest to j, or the farthest? Centres break the ties of touching boxes.
    distances = gaps + 0.1 * centres
    left_out = is_self | ~mask[:, :, None]
    rows = kinds[:, :, None].expand_as(distances)
    for signed in (distances, -distances):
        signed = signed.masked_fill(left_out, 1e3)
        best = torch.zeros_like(signed).scatter_reduce_(1, rows, signed, "amin", include_self=False).gather(1, rows)
        is_best = ((best - signed) / 0.2).exp() * ~left_out
        yield from (is_best, is_best.mT)


def _vertical_features(boxes: Tensor) -> Iterator[Tensor]:
    rise, shares = _differences(boxes[..., 2]), pairwise(footprint_shares, boxes)
    higher = (rise / 0.15).tanh()
    rests_on = (-pairwise(heights_above, boxes).abs() / 0.15).exp() * shares.sqrt()
    yield from (
        rise.tanh(),
        higher,
        shares,
        shares.mT,
        rests_on,
        rests_on.mT,
        torch.maximum(shares, shares.mT) * higher,
    )


def _comparables(boxes: Tensor, colors: Tensor) -> Tensor:
    """(S, N, 4) what speakers compare: volume, height, length and brightness, in units of a noticeable difference."""
    sizes = boxes[..., 3:] + SIZE_FLOOR
    logs = torch.stack([sizes.prod(-1).log() * 2, sizes[..., 2].log() * 4, sizes[..., :2].amax(-1).log() * 4], dim=-1)
    return torch.cat([logs, colors.mean(-1, keepdim=True) * 10], dim=-1)


def _appearance_features(boxes: Tensor, colors: Tensor) -> Iterator[Tensor]:
    for values in _comparables(boxes, colors).unbind(-1):
        yield (_differences(values) / 2).tanh().nan_to_num()


def _direction_features(room: RoomFrame, sight: Tensor | None) -> Iterator[Tensor]:
    """Left and right for each place where the speaker may be standing. A known viewpoint overrides them all."""
    plan = room.boxes[..., :2]
    offsets = _differences(plan)
    outward = soft_unit(plan, 0.3) if sight is None else sight
    at_front = -room.facings if sight is None else sight
    at_both = soft_unit(plan[:, :, None] + plan[:, None], 0.5) if sight is None else sight[:, None]

    for view in (at_both, at_front[:, None]):
        right = rightward(offsets, view)
        yield from ((right / 0.3).tanh(), (right / 2.5).tanh() * 2, (offsets * view).sum(-1).tanh())
    yield (rightward(offsets, at_front[:, :, None]) / 0.3).tanh()
    yield (offsets * at_front[:, :, None]).sum(-1).tanh()
    yield rightward(soft_unit(offsets, 0.2), outward[:, None])
    yield (room.facings[:, :, None] * room.facings[:, None]).sum(-1)
    yield rightward(at_front[:, :, None], at_front[:, None])
    yield (-offsets.abs().amin(-1) / 0.3).exp()
    yield (-offsets.norm(dim=-1) / 0.5).exp()
    yield (_differences(plan.norm(dim=-1)) / 0.7).tanh()


def _measures(room: RoomFrame, colors: Tensor, classmates: Tensor, sight: Tensor | None) -> Tensor:
    boxes = room.boxes
    plan_sizes = (boxes[..., 3:5] + SIZE_FLOOR).sort(-1).values
    heights = torch.stack([lower_corners(boxes)[..., 2], boxes[..., 2], upper_corners(boxes)[..., 2]], dim=-1)
    near_walls = room.clearances.amin(-1).sort(-1).values
    from_centre = boxes[..., :2].norm(dim=-1)
    count = classmates.sum(-1, keepdim=True)

    # Where the object ranks among those with its label, from -1 to 1.
    at_front = -room.facings if sight is None else sight
    right = rightward(_differences(boxes[..., :2]), at_front[:, :, None])[..., None] / 0.3
    values = torch.cat([_comparables(boxes, colors), heights[..., 1:2] / 0.15], dim=-1)
    leads = torch.cat([_differences(values).nan_to_num(), right], dim=-1).tanh()
    ranks = (leads * classmates[..., None]).sum(2) / count.clamp(min=1)

    scalars = [
        (boxes[..., 5] + SIZE_FLOOR).log(),
        (volumes(boxes) + 1e-4).log() / 3,
        (plan_sizes[..., 1] / plan_sizes[..., 0]).log(),
        from_centre.clamp(max=8) / 2,
        from_centre / room.radius * 2,
        room.radius.clamp(max=10).log().expand_as(from_centre),
        room.facings.norm(dim=-1),
    ]
    walls = [(-near_walls / 0.25).exp(), (-near_walls).exp()]
    counts = [count.clamp(max=20).log1p(), (count == 0).to(boxes.dtype)]
    return torch.cat([plan_sizes.log(), heights.clamp(max=4), torch.stack(scalars, -1), *walls, *counts, ranks], dim=-1)
