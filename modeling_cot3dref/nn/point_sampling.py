"""Choosing and grouping points, in plain PyTorch and NumPy."""

import numpy as np
import torch
from torch import Tensor

from ..scenes.scene import Scene

ORIGIN_RADIUS_SQUARED = 1e-3
SMALLEST_RADIUS = 1e-5


def sample_object_points(scene: Scene, count: int, rng: np.random.Generator | None = None) -> np.ndarray:
    """(N, count, 6) points of each object, centred and scaled into the unit ball, with rgb in 0-255.

    Without `rng` the draw is fixed, and the same wherever the object stands in the scene's list.
    """
    sampled = np.zeros((len(scene), count, 6), dtype=np.float32)
    sizes = np.array([len(indices) for indices in scene.object_point_indices], dtype=np.int64)[:, None]
    if scene.points is not None and sizes.any():
        # One point from each of `count` equal runs of an object's points: none twice, unless there are too few.
        rng = rng or np.random.default_rng(0)
        runs, shares = rng.permutation(count), rng.random(count)
        firsts, ends = runs * sizes // count, (runs + 1) * sizes // count
        draws = sizes.cumsum(0) - sizes + firsts + (shares * (ends - firsts)).astype(np.int64)
        has_points = sizes[:, 0] > 0
        sampled[has_points] = scene.points[np.concatenate(scene.object_point_indices)[draws[has_points]]]
    xyz = sampled[..., :3]
    xyz -= xyz.mean(1, keepdims=True)
    radii = np.linalg.norm(xyz, axis=-1).max(1)
    xyz /= np.where(radii < SMALLEST_RADIUS, 1, radii)[:, None, None]
    return sampled


@torch.no_grad()
def farthest_point_indices(xyz: Tensor, count: int, ceilings: Tensor | None = None) -> Tensor:
    """(K, P, A) -> (K, count).

    A point's squared distance counts up to its value in `ceilings` (K, P), so among far points the highest is picked.
    Without them it is as in PointNet++: point 0 comes first, and points at the origin are never picked.
    """
    axes = xyz.float().mT.contiguous()
    if ceilings is None:
        nearest = torch.where(axes.square().sum(1) > ORIGIN_RADIUS_SQUARED, torch.inf, -1.0)
        picks = [torch.zeros(len(xyz), dtype=torch.long, device=xyz.device)]
    else:
        nearest, picks = ceilings.clone(), [ceilings.argmax(1)]
    for _ in range(count - 1):
        picked = axes.gather(2, picks[-1][:, None, None].expand(-1, axes.shape[1], 1))
        torch.minimum(nearest, (axes - picked).square_().sum(1), out=nearest)
        picks.append(nearest.argmax(1))
    return torch.stack(picks, dim=1)


@torch.no_grad()
def ball_query(xyz: Tensor, centres: Tensor, radius: float, count: int) -> Tensor:
    """The first `count` points of `xyz` (K, P, 3) within `radius` of each of `centres` (K, G, 3) -> (K, G, count).

    Spare places repeat the first hit. Each centre must be one of the points.
    """
    hits_so_far = (torch.cdist(centres.float(), xyz.float()) < radius).cumsum(-1, dtype=torch.int32)
    wanted = torch.arange(1, count + 1, dtype=torch.int32, device=xyz.device).expand(*centres.shape[:2], count)
    indices = torch.searchsorted(hits_so_far, wanted.contiguous())
    return torch.where(indices < xyz.shape[1], indices, indices[..., :1])


def gather_points(values: Tensor, indices: Tensor) -> Tensor:
    """`values` (K, P, F) at `indices` (K, ...) -> (K, ..., F)"""
    starts = torch.arange(len(values), device=values.device) * values.shape[1]
    rows = indices + starts.view(-1, *[1] * (indices.ndim - 1))
    return values.flatten(0, 1).index_select(0, rows.flatten()).view(*indices.shape, -1)
