"""Pictures of each object's points from several cameras, as LAR takes them, in plain PyTorch."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..room_frame import room_bounds

CAMERA_SPACING = math.radians(30)
DISTANCE, LIFT = 2.0, 1.0
RANDOM_DISTANCES, RANDOM_LIFTS, RANDOM_YAWS = (1.5, 4.0), (0.5, 2.5), (math.radians(5), math.radians(25))
CLEARANCE = 1.3  # A camera stays this many radii from the centre of a large object.
EXACT_IN_FLOAT32 = 2**24


def place_cameras(boxes: Tensor, mask: Tensor, count: int, at_random: bool = False) -> Tensor:
    """(S, N, V, 3) offsets from the centres of `boxes` (S, N, 6), fanned out on the side of the room's centre."""
    lowest, highest = room_bounds(boxes, mask)
    inward = (lowest + highest) / 2 - boxes[..., :3]
    # The centimetre settles the side of a floor, which lies exactly at the centre.
    yaws = torch.atan2(inward[..., 1:2], inward[..., :1] + 0.01)
    yaws = yaws + (torch.arange(count, device=boxes.device) - (count - 1) / 2) * CAMERA_SPACING
    distances, lifts = torch.full_like(yaws, DISTANCE), torch.full_like(yaws, LIFT)
    if at_random:
        distances, lifts = distances.uniform_(*RANDOM_DISTANCES), lifts.uniform_(*RANDOM_LIFTS)
        yaws = yaws + torch.empty_like(yaws).uniform_(*RANDOM_YAWS) * torch.randn_like(yaws).sign()
    offsets = torch.stack([distances * yaws.cos(), distances * yaws.sin(), lifts], dim=-1)
    least = CLEARANCE * boxes[..., None, 3:].norm(dim=-1, keepdim=True) / 2
    return offsets * (least / offsets.norm(dim=-1, keepdim=True)).clamp(min=1)


def camera_axes(offsets: Tensor) -> Tensor:
    """(..., 3) -> (..., 3, 3) whose rows point right, down and forward, for upright cameras that face the object."""
    forward = -functional.normalize(offsets, dim=-1)
    x, y, z = forward.unbind(-1)
    right = functional.normalize(torch.stack([y, -x, torch.zeros_like(z)], dim=-1), dim=-1)
    return torch.stack([right, torch.linalg.cross(forward, right), forward], dim=-2)


@torch.no_grad()
def render_points(points: Tensor, sizes: Tensor, offsets: Tensor, pixels: int, background: float) -> Tensor:
    """Perspective pictures (K, V, 3, pixels, pixels), zoomed until the object fills them. The nearest point shows.

    Args:
        points: (K, P, 6) xyz at any scale and origin, and rgb.
        sizes: (K, 3) of each object's box, in metres.
        offsets: (K, V, 3) from `place_cameras`.
    """
    count = points.shape[1]
    columns, rows, depths = _project(points[..., :3].float(), sizes, offsets)
    reach = torch.maximum(columns.abs(), rows.abs()).amax(-1, keepdim=True).clamp(min=1e-6)
    columns, rows = (((x / reach + 1) * pixels / 2).long().clamp(0, pixels - 1) for x in (columns, rows))

    # One number holds a point's nearness and its index, so that a maximum finds the point to show.
    nearness = (depths.amin(-1, keepdim=True) / depths * (EXACT_IN_FLOAT32 // count - 1)).floor()
    keys = nearness * count + torch.arange(count, device=points.device)
    shown = keys.new_full((*keys.shape[:2], pixels**2), -1).scatter_reduce_(2, rows * pixels + columns, keys, "amax")
    spread = round(0.6 * pixels / count**0.5)  # Wide enough to close the gaps between points.
    shown = functional.max_pool2d(shown.unflatten(-1, (pixels, pixels)), 2 * spread + 1, 1, spread).flatten(1).long()
    colors = points[..., 3:].gather(1, (shown % count)[..., None].expand(-1, -1, 3))
    colors = colors.masked_fill(shown[..., None] < 0, background)
    return colors.unflatten(1, (-1, pixels, pixels)).movedim(-1, 2)


def _project(xyz: Tensor, sizes: Tensor, offsets: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each point's place on the image plane, rightward and downward, and its depth: three of (K, V, P)."""
    lowest, highest = xyz.amin(1, keepdim=True), xyz.amax(1, keepdim=True)
    scales = sizes[:, None].norm(dim=-1, keepdim=True) / (highest - lowest).norm(dim=-1, keepdim=True).clamp(min=1e-6)
    x, y, z = ((xyz - (lowest + highest) / 2) * scales)[:, None].unbind(-1)
    # No matrix product, which autocast would round to bfloat16.
    right, down, forward = (
        x * axis[..., :1] + y * axis[..., 1:2] + z * axis[..., 2:] for axis in camera_axes(offsets).unbind(-2)
    )
    depths = forward + offsets.norm(dim=-1, keepdim=True)
    return right / depths, down / depths, depths
