"""PointNet++ over each object's own points."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from .configuration_cot3dref import CoT3DRefConfig
from .point_sampling import ball_query, farthest_point_indices, gather_points

CENTRES_AND_RADII = ((32, 0.2), (16, 0.4))
POINTS_PER_GROUP = 32


class PointLinear(nn.Linear):
    def reset_parameters(self) -> None:
        nn.init.kaiming_normal_(self.weight)


class GroupEncoder(nn.Module):
    """A shared MLP over the points of each group, then the maximum: (K, G, P, F) -> (K, G, F')."""

    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for input_width, width in pairwise(widths):
            self.layers.extend([PointLinear(input_width, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(True)])

    def forward(self, groups: Tensor) -> Tensor:
        return self.layers(groups.flatten(0, 2)).unflatten(0, groups.shape[:3]).max(2).values


class PointEncoder(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        input_widths = [3, *(widths[-1] for widths in config.point_widths[:-1])]
        self.output_size = config.point_widths[-1][-1]
        self.stages = nn.ModuleList(
            GroupEncoder([3 + input_width, *widths])
            for input_width, widths in zip(input_widths, config.point_widths, strict=True)
        )
        self.output = nn.Linear(self.output_size, self.output_size)

    def forward(self, points: Tensor, mask: Tensor) -> Tensor:
        """`points` (S, N, P, 6) and `mask` (S, N) -> (S, N, F). Padding costs nothing and stays out of BatchNorm."""
        xyz, features = points[mask].split(3, dim=-1)
        for stage, (count, radius) in zip(self.stages, CENTRES_AND_RADII, strict=False):
            centres = gather_points(xyz, farthest_point_indices(xyz, count))
            members = ball_query(xyz, centres, radius, POINTS_PER_GROUP)
            offsets = gather_points(xyz, members) - centres[:, :, None]
            xyz, features = centres, stage(torch.cat([offsets, gather_points(features, members)], dim=-1))
        encoded = self.output(self.stages[-1](torch.cat([xyz, features], dim=-1)[:, None])[:, 0])
        return encoded.new_zeros(*mask.shape, self.output_size).index_put((mask,), encoded)
