"""PointNet++ over each object's own points."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.point_sampling import ball_query, farthest_point_indices, gather_points

CENTRES_AND_RADII = ((32, 0.2), (16, 0.4))
POINTS_PER_GROUP = 32


class PointLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.kaiming_normal_(self.weight)


def _linear_then_norm(rows: Tensor, linear: Any, norm: Any, counts: Tensor | None) -> Tensor:
    """`norm(linear(rows))`, as if each of `rows` (R, F) came `counts` (R,) times.

    The outputs' mean and variance follow from the inputs' moments, so BatchNorm folds into the one matrix product.
    """
    if counts is None or not norm.training:
        return norm(linear(rows))
    with torch.autocast("cpu" if rows.is_cpu else "cuda", enabled=False):
        # The matrix is asked of the layer, so that an adapter on it counts.
        identity = torch.eye(rows.shape[1], dtype=norm.weight.dtype, device=rows.device)
        total, inputs, weight = counts.sum(), rows.float(), linear(identity).T.float()
        weighted = inputs * (counts / total)[:, None]
        input_mean = weighted.sum(0)
        covariance = weighted.T @ inputs - input_mean[:, None] * input_mean
        mean, variance = weight @ input_mean, (weight @ covariance * weight).sum(1).clamp(min=0)
    with torch.no_grad():
        norm.num_batches_tracked += 1
        norm.running_mean.lerp_(mean, norm.momentum)
        norm.running_var.lerp_(variance * total / (total - 1), norm.momentum)
    scale = norm.weight * (variance + norm.eps).rsqrt()
    return functional.linear(rows, weight * scale[:, None], norm.bias - mean * scale)


class GroupEncoder(nn.Module):
    """A shared MLP over the points of each group, then the maximum."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.linears = nn.ModuleList(PointLinear(*sizes, bias=False) for sizes in pairwise(widths))
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for width in widths[1:])

    def forward(self, groups: Tensor, mask: Tensor | None) -> Tensor:
        """`groups` (K, G, P, F) -> (K, G, F'). Objects that are false in `mask` (K,) stay out of BatchNorm."""
        counts = None if mask is None else mask[:, None, None].expand(groups.shape[:3]).flatten().float()
        return self._mlp(groups.flatten(0, 2), counts).unflatten(0, groups.shape[:3]).max(2).values

    def without_repeats(self, points: Tensor, centres: Tensor, members: Tensor) -> Tensor:
        """As `forward` on `points` (K, P, F) at `members` (K, G, M), with no work on a group's spare places."""
        counts = (members != members[..., :1]).float()
        counts[..., 0] = members.shape[-1] - counts.sum(-1)
        objects, groups, places = counts.nonzero(as_tuple=True)
        rows = points.flatten(0, 1).index_select(0, objects * points.shape[1] + members[objects, groups, places])
        rows[:, :3] -= centres[objects, groups]
        rows = self._mlp(rows, counts[objects, groups, places])
        maxima = functional.embedding_bag(torch.arange(len(rows)), rows, (places == 0).nonzero()[:, 0], mode="max")
        return maxima.unflatten(0, members.shape[:2])

    def _mlp(self, rows: Tensor, counts: Tensor | None) -> Tensor:
        for linear, norm in zip(self.linears, self.norms, strict=True):
            rows = _linear_then_norm(rows, linear, norm, counts).relu_()
        return rows


class PointEncoder(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        input_widths = [3, *(widths[-1] for widths in config.point_widths[:-1])]
        self.output_size = config.point_widths[-1][-1]
        self.stages: Any = nn.ModuleList(
            GroupEncoder([3 + input_width, *widths])
            for input_width, widths in zip(input_widths, config.point_widths, strict=True)
        )
        self.output = nn.Linear(self.output_size, self.output_size)

    def forward(self, points: Tensor, mask: Tensor) -> Tensor:
        """`points` (S, N, P, 6) and `mask` (S, N) -> (S, N, F). Padding stays out of BatchNorm."""
        if not points.is_cpu:
            return self.encode(points.flatten(0, 1), mask.flatten()).unflatten(0, mask.shape) * mask[..., None]
        encoded = self.encode(points[mask])
        return encoded.new_zeros(*mask.shape, self.output_size).index_put((mask,), encoded)

    def encode(self, points: Tensor, mask: Tensor | None = None) -> Tensor:
        """(K, P, 6) -> (K, F). With `mask` (K,) no shape depends on the data, so the host never waits for a GPU."""
        for stage, (count, radius) in zip(self.stages, CENTRES_AND_RADII, strict=False):
            xyz = points.detach()[..., :3].contiguous()
            centres = gather_points(xyz, farthest_point_indices(xyz, count))
            members = ball_query(xyz, centres, radius, POINTS_PER_GROUP)
            if mask is None:
                features = stage.without_repeats(points, centres, members)
            else:
                origins = functional.pad(centres, (0, points.shape[-1] - 3))[:, :, None]
                features = stage(gather_points(points, members) - origins, mask)
            points = torch.cat([centres, features], dim=-1)
        return self.output(self.stages[-1](points[:, None], mask)[:, 0])
