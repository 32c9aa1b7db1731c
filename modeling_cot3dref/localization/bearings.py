"""Where each spot in the middle of a cell lies from an instance's nearest point, as one byte: a ring and a sector."""

import torch
from torch import Tensor

SPOTS_ACROSS = 8
NUM_SPOTS = SPOTS_ACROSS**2
RING_EDGES = (0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.5, 7.0, 9.0, 11.0, 13.0, 15.0, 18.0)  # metres
NUM_RINGS, NUM_SECTORS = len(RING_EDGES) + 1, 16
NUM_BEARINGS = NUM_RINGS * NUM_SECTORS


def spot_offsets(stride: float) -> Tensor:
    """(G, 2) from a cell's centre. The spots of all cells cover the map once."""
    steps = ((torch.arange(SPOTS_ACROSS) + 0.5) / SPOTS_ACROSS - 0.5) * stride
    return torch.cartesian_prod(steps, steps)


def bearings_of(offsets: Tensor) -> Tensor:
    """(..., 2) -> (...)"""
    sectors = (torch.atan2(offsets[..., 1], offsets[..., 0]) / (2 * torch.pi) * NUM_SECTORS).floor() % NUM_SECTORS
    rings = torch.bucketize(offsets.norm(dim=-1), offsets.new_tensor(RING_EDGES))
    return (rings * NUM_SECTORS + sectors).to(torch.uint8)


def typical_offsets() -> Tensor:
    """(NUM_BEARINGS, 2) an offset that has each bearing."""
    distances = torch.tensor([0, *RING_EDGES]) + RING_EDGES[0] / 2
    angles = (torch.arange(NUM_SECTORS) + 0.5) / NUM_SECTORS * 2 * torch.pi
    return (distances[:, None, None] * torch.stack([angles.cos(), angles.sin()], dim=-1)).flatten(0, 1)


def instance_bearings(xy: Tensor, spots: Tensor) -> Tensor:
    """An instance's points (P, 2) and `spots` (G, 2) -> (G,)"""
    return bearings_of(spots - xy[(xy.square().sum(1) - 2 * spots @ xy.T).min(1).indices])
