"""Where the room's walls and centre are and which way each object faces, from the boxes alone."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..scenes.box_geometry import lower_corners, upper_corners
from ..scenes.zones import WALL_MAX_THICKNESS, WALL_MIN_HEIGHT, WALL_MIN_LENGTH
from ..structures import row_blocks


class RoomFrame(NamedTuple):
    """A batch of scenes, in which each zone is seen from its own centre.

    Attributes:
        boxes: (S, N, 6) with the origin on the floor, at the centre of the object's zone.
        radius: (S, N) half the diagonal of the zone's floor plan.
        clearances: (S, N, 2, 2) metres to the nearest wall, along x and y, in the lower and the upper direction.
        facings: (S, N, 2) about a unit vector out of the object's front; shorter where that is unclear.
    """

    boxes: Tensor
    radius: Tensor
    clearances: Tensor
    facings: Tensor


def soft_unit(vectors: Tensor, softness: float) -> Tensor:
    """Unit vectors, except that those shorter than about `softness` fade to zero instead of jumping about."""
    return vectors * (vectors.square().sum(-1, keepdim=True) + softness**2).rsqrt()


def room_bounds(boxes: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """`boxes` (S, N, 6) and `mask` (S, N) -> each room's lowest and highest corner, (S, 1, 3)."""
    lower = lower_corners(boxes).masked_fill(~mask[..., None], torch.inf).amin(1, keepdim=True)
    upper = upper_corners(boxes).masked_fill(~mask[..., None], -torch.inf).amax(1, keepdim=True)
    return lower, upper


def zone_bounds(boxes: Tensor, mask: Tensor, zones: Tensor) -> tuple[Tensor, Tensor]:
    """The lowest and highest corner of each object's zone, (S, N, 3). `zones` (S, N) are from 0 to N - 1."""
    groups = zones[..., None].expand(-1, -1, 3)
    lower, upper = (
        torch.full_like(corners, torch.inf).scatter_reduce_(1, groups, corners.where(mask[..., None], 1e9), "amin")
        for corners in (lower_corners(boxes), -upper_corners(boxes))
    )
    return lower.gather(1, groups), -upper.gather(1, groups)


def infer_room_frame(boxes: Tensor, mask: Tensor, zones: Tensor) -> RoomFrame:
    """`boxes` (S, N, 6), `mask` and `zones` (S, N). Padding is in zone 0."""
    room_lower, room_upper = zone_bounds(boxes, mask, zones)
    origin = torch.cat([(room_lower + room_upper)[..., :2] / 2, room_lower[..., 2:]], dim=-1)
    boxes = torch.cat([(boxes[..., :3] - origin).masked_fill(~mask[..., None], 0), boxes[..., 3:]], dim=-1)
    half_extent = (room_upper - room_lower)[..., :2] / 2
    blocks = row_blocks(mask.shape[1])
    by_axis = [
        torch.cat([_clearances(boxes, mask, zones, half_extent, axis, rows) for rows in blocks], 1) for axis in (0, 1)
    ]
    clearances = torch.stack(by_axis, dim=2)

    # Things stand with their back to the nearest wall and, in a corner, show their broad side.
    backed = (-clearances / 0.35).exp()
    breadths = boxes[..., [4, 3]] + 0.05
    away_from_walls = (backed[..., 0] - backed[..., 1]) * (breadths / breadths.amax(-1, keepdim=True)).square()
    facings = soft_unit(away_from_walls - 0.15 * soft_unit(boxes[..., :2], 0.5), 0.1)
    return RoomFrame(boxes, half_extent.norm(dim=-1).clamp(min=0.5), clearances, facings)


def _clearances(boxes: Tensor, mask: Tensor, zones: Tensor, half_extent: Tensor, axis: int, rows: slice) -> Tensor:
    """(S, K, 2) for `rows`. Walls are told by their shape, since labels may be wrong; the room's bounds count too."""
    along, across, depth, breadth = (boxes[..., i].contiguous() for i in (axis, 1 - axis, 3 + axis, 4 - axis))
    is_wall = _ramp(boxes[..., 5] - WALL_MIN_HEIGHT) * _ramp(breadth - WALL_MIN_LENGTH) * mask
    is_wall = is_wall * _ramp(WALL_MAX_THICKNESS - depth)
    offsets = along[:, None] - along[:, rows, None]
    in_line = _ramp(breadth[:, None] / 2 - (across[:, None] - across[:, rows, None]).abs())
    in_line = in_line * (zones[:, None] == zones[:, rows, None])
    gaps = (offsets.abs() - (depth[:, None] + depth[:, rows, None]) / 2).clamp(min=0)
    sides = []
    for sign in (-1, 1):
        blocks = is_wall[:, None] * in_line * _ramp(sign * offsets - 0.1)
        to_bounds = half_extent[..., axis] - sign * along - depth / 2
        sides.append(torch.minimum((gaps + 8 * (1 - blocks)).amin(-1), to_bounds[:, rows].clamp(min=0)))
    return torch.stack(sides, dim=-1)


def _ramp(excess: Tensor) -> Tensor:
    """A step at 0 that takes 10 cm, so that rounding cannot flip an answer."""
    return (excess * 10 + 0.5).clamp(0, 1)
