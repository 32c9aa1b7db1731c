"""Choosing the points that stand for a cloud, and among them those that seed the queries."""

import torch
from torch import Tensor

from ..nn.point_sampling import farthest_point_indices
from .points import Votes

BETWEEN_CLASSES = 2.0  # Beyond every ceiling, so a seed does not hold back those of other classes.


def balanced_sample(classes: Tensor, voxel_rows: Tensor, count: int) -> Tensor:
    """(count,) of P points, spread evenly over the voxels. A class's share is by the root of its size.

    So a cup is not lost beside the floor. `classes` (P,) are predicted, and nothing is left to chance.
    """
    order = (classes * (voxel_rows.max() + 1) + voxel_rows).argsort(stable=True)
    ordered = classes[order].cpu()  # The sum needs float64, which Apple's GPUs lack.
    shares = ordered.bincount().double().rsqrt()[ordered].cumsum(0)
    marks = (torch.arange(count) + 0.5) / count * shares[-1]
    return order[torch.searchsorted(shares, marks)]


@torch.no_grad()
def seed_indices(votes: Votes, count: int) -> Tensor:
    """(B, count) of S points, by farthest-point sampling among the centres that they vote for.

    Distances are in the mean radius of the points' class, and the surest points come first.
    """
    probabilities = votes.class_logits.softmax(-1)[..., :-1]
    sureness, classes = probabilities.max(-1)
    radii = torch.zeros_like(probabilities[:, 0]).scatter_reduce(1, classes, votes.radii, "mean", include_self=False)
    space = torch.cat([votes.centres / radii.gather(1, classes)[..., None], classes[..., None] * BETWEEN_CLASSES], -1)
    return farthest_point_indices(space, count, ceilings=sureness.square())
