"""The sparse voxel U-Net."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from .sparse_voxels import Downsample, Grid, SparseConvolution, Upsample


class ResidualConvolution(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolution = SparseConvolution(width, width)

    def forward(self, features: Tensor, grid: Grid) -> Tensor:
        return features + self.convolution(self.norm(features).relu(), grid)


class SparseUNet(nn.Module):
    def __init__(self, input_size: int, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.stem = nn.Linear(input_size, widths[0])
        self.encoder = nn.ModuleList(
            nn.ModuleList(ResidualConvolution(width) for _ in range(depth))
            for width, depth in zip(widths, depths, strict=True)
        )
        self.down = nn.ModuleList(Downsample(fine, coarse) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(Upsample(coarse, fine) for fine, coarse in pairwise(widths))
        self.decoder = nn.ModuleList(ResidualConvolution(width) for width in widths[:-1])

    def forward(self, features: Tensor, grids: Sequence[Grid]) -> list[Tensor]:
        """`features` (V, F) of the finest grid -> (V_s, width_s) at every scale, from fine to coarse."""
        scales: list[Tensor] = []
        for scale, grid in enumerate(grids):
            features = self.down[scale - 1](features, grid) if scale else self.stem(features)
            for block in self.encoder[scale]:  # type: ignore[attr-defined]
                features = block(features, grid)
            scales.append(features)
        for scale in reversed(range(len(grids) - 1)):
            from_above = self.up[scale](scales[scale + 1], grids[scale + 1], grids[scale])
            scales[scale] = self.decoder[scale](scales[scale] + from_above, grids[scale])
        return scales
