"""The fine stage, which regresses the position in a cell, and shares its encoders with the re-ranker."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ..configuration_localizer import LocalizerConfig
from ..nn.layers import mlp
from .bearings import spot_offsets
from .cell_instances import Cells
from .layers import (
    Hints,
    PositionAwareAttention,
    QueryEnhance,
    TextBranch,
    instance_bias,
    masked_max,
    relative_positions,
)
from .matching import HintMatcher, Matching

NEAR_CELLS = 2  # A training description's first cells hold its position: its own, and a neighbour.
SPOT_SPREAD = 0.7  # metres


class FineStage(nn.Module):
    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        width, self.stride = config.hidden_size, config.cell_stride
        self.enhance, self.positions, self.text = QueryEnhance(config), relative_positions(config), TextBranch(config)
        self.reading_hints = nn.ModuleList(PositionAwareAttention(config) for _ in range(config.num_fine_layers))
        self.reading_instances = nn.ModuleList(PositionAwareAttention(config) for _ in range(config.num_fine_layers))
        self.regression = nn.Sequential(nn.LayerNorm(width), mlp(width, width, 2))
        self.matcher = HintMatcher(config)

    def forward(self, hints: Hints, cells: Cells, regressed: int | None = None) -> tuple[Tensor, Matching]:
        """For `cells` (B, C): the positions (B, C, 2) in metres from the centres of the first `regressed`, or all."""
        texts = self.text(hints)
        instances = self.enhance(_flat(cells)).unflatten(0, cells.labels.shape[:2])
        near = slice(None), slice(regressed)
        positions = self._regress(texts, hints.bias, instances[near], _flat(cells.at(near)))
        return positions, self.matcher(texts, hints.bias, instances, cells)

    def _regress(self, texts: Tensor, text_bias: Tensor, instances: Tensor, cells: Cells) -> Tensor:
        """Relative-position-aware cross-attention, both ways, then max-pooling over the hints."""
        shape, (rows, columns), bias = instances.shape[:2], self.positions(cells), instance_bias(cells)
        texts, text_bias = (part.repeat_interleave(shape[1], dim=0) for part in (texts, text_bias))
        instances = instances.flatten(0, 1)
        for read_hints, read_instances in zip(self.reading_hints, self.reading_instances, strict=True):
            instances = read_hints(instances, texts, text_bias, rows, None)
            texts = read_instances(texts, instances, bias, None, columns)
        return (self.regression(masked_max(texts, text_bias)).float() * self.stride).unflatten(0, shape)

    def losses(self, hints: Hints, cells: Cells, offsets: Tensor) -> dict[str, Tensor]:
        """`offsets` (B, C, 2) lead from the centre of each of `cells` (B, C) to the true position."""
        positions, matching = self(hints, cells, NEAR_CELLS)
        to_spots = (spot_offsets(self.stride).to(offsets) - offsets[:, :, None]).square().sum(-1).flatten(1)
        wanted = (-to_spots / (2 * SPOT_SPREAD**2)).softmax(1)
        return {
            "position": torch.linalg.vector_norm(positions - offsets[:, :NEAR_CELLS], dim=-1).mean() / 2,
            "matching": cross_entropy(matching.spot_logits.flatten(1), wanted),
        }


def _flat(cells: Cells) -> Cells:
    return Cells(*(part.flatten(0, 1) for part in cells))
