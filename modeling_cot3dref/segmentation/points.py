"""From raw points to a feature for each, and its guess at the class, centre and size of its instance."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..configuration_segmenter import SegmenterConfig
from ..nn.layers import normed_linear
from ..nn.sparse_unet import SparseUNet
from ..nn.sparse_voxels import build_grids

NUM_TRAITS, NUM_AFFINITIES = 9, 6
USUAL_RADIUS = 5  # voxels


class Voxels(NamedTuple):
    """P points, after the U-Net.

    Attributes:
        points: (P, 6) xyz and rgb.
        traits: (P, 9) colour, height, and place in the voxel.
        features: For each scale, (V, D).
        rows: For each scale, (P,) each point's voxel.
    """

    points: Tensor
    traits: Tensor
    features: list[Tensor]
    rows: list[Tensor]

    def at(self, scale: int, indices: Tensor) -> Tensor:
        """(..., D) the features of the voxels that hold the points `indices` (...)."""
        return self.features[scale].index_select(0, self.rows[scale][indices].flatten()).unflatten(0, indices.shape)


class Votes(NamedTuple):
    """What some points (...) say about their instances.

    Attributes:
        points: (..., 6) xyz and rgb.
        features: (..., D) what masks are read from.
        class_logits: (..., C + 1) where the last is the background.
        directions: (..., 3) to the instance's centre, in radii.
        log_radii: (...) of the root mean square distance of its points from that centre, in metres.
    """

    points: Tensor
    features: Tensor
    class_logits: Tensor
    directions: Tensor
    log_radii: Tensor

    @property
    def radii(self) -> Tensor:
        return self.log_radii.clamp(-6, 6).exp()

    @property
    def centres(self) -> Tensor:
        return self.points[..., :3] + self.directions * self.radii[..., None]


class PointVoter(nn.Module):
    """A point has its own colour and place on top of its voxel's features, so masks can be finer than voxels."""

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.voxel_size, width = config.voxel_size, config.hidden_size
        self.unet = SparseUNet(NUM_TRAITS, config.widths, config.depths)
        self.scale_mappings = nn.ModuleList([nn.Linear(config.widths[0], width)])
        self.scale_mappings.extend(normed_linear(size, width) for size in config.widths[1:])
        self.trait_mapping = nn.Linear(NUM_TRAITS, width)
        self.refinement = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.guesses = nn.Linear(width, len(config.class_names) + 5)

    def voxelize(self, points: Tensor, counts: Tensor) -> Voxels:
        """`points` (P, 6) of B clouds end to end, each with its ground at z = 0, and their `counts` (B,)."""
        places = points[:, :3] / self.voxel_size
        lowest = torch.stack([cloud.amin(0) for cloud in places.split(counts.tolist())]).floor()
        clouds = torch.repeat_interleave(counts)
        grids = build_grids((places.floor() - lowest[clouds]).long(), clouds, len(self.scale_mappings))
        rows = [grids[0].parents]
        for grid in grids[1:]:
            rows.append(grid.parents[rows[-1]])
        rgb, heights = points[:, 3:] / 64 - 2, places[:, 2:].clamp(-8, 64)
        brightness = rgb.mean(1, keepdim=True)
        parts = [brightness, 3 * (rgb - brightness), heights / 8, (heights / 2).tanh(), 3 * (places % 1 - 0.5)]
        traits = torch.cat(parts, dim=1)
        sums = traits.new_zeros(grids[0].size, NUM_TRAITS).index_add_(0, rows[0], traits)
        means, dtype = sums / rows[0].bincount(minlength=len(sums)).clamp(min=1)[:, None], next(self.parameters()).dtype
        scales = self.unet(means.to(dtype), grids)
        features = [mapping(scale) for mapping, scale in zip(self.scale_mappings, scales, strict=True)]
        return Voxels(points, traits.to(dtype), features, rows)

    def forward(self, voxels: Voxels, indices: Tensor) -> Votes:
        features = self.refinement(voxels.at(0, indices) + self.trait_mapping(voxels.traits[indices]))
        guesses = self.guesses(features).float()
        log_radii = guesses[..., -1] + torch.tensor(USUAL_RADIUS * self.voxel_size).log()
        return Votes(voxels.points[indices], features.float(), guesses[..., :-4], guesses[..., -4:-1], log_radii)


@torch.no_grad()
def seed_affinities(seeds: Votes, others: Votes) -> Tensor:
    """(B, Q, 6, S) signs that each of S points is of one instance with each of Q seeds, the first being constant."""
    with torch.autocast(seeds.points.device.type, enabled=False):
        radii = seeds.radii[..., None]
        between_centres = torch.cdist(seeds.centres, others.centres) / radii
        to_points = torch.cdist(seeds.centres, others.points[..., :3]) / radii
        between_colors = torch.cdist(seeds.points[..., 3:] / 64, others.points[..., 3:] / 64)
        own_class, classes = (normalize(votes.class_logits.softmax(-1), dim=-1) for votes in (seeds, others))
        signs = [between_centres.clamp(max=4), between_centres.clamp(max=1), (to_points - 1.5).clamp(0, 4)]
        signs += [between_colors.clamp(max=2), 1 - own_class @ classes.mT]
        return torch.stack([torch.ones_like(to_points), *signs], dim=2)
