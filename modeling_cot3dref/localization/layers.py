"""What the coarse and fine stages are both made of: query enhance, relative positions and the text branch."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ..configuration_localizer import LocalizerConfig
from ..nn.layers import Attention, EncoderLayer, FeedForwardBlock, mlp
from ..nn.padding import MASKED
from .cell_instances import Cells

RELATION_SIZE, NUM_WAVES = 32, 4


class Hints(NamedTuple):
    """B descriptions made of U distinct hints.

    Attributes:
        word_states, word_bias: (U, T, E) from the text encoder, and (U, T).
        places: (B, H) each description's hints, padded with -1.
    """

    word_states: Tensor
    word_bias: Tensor
    places: Tensor

    @property
    def bias(self) -> Tensor:
        return (self.places < 0) * MASKED


def masked_max(states: Tensor, bias: Tensor) -> Tensor:
    """`states` (..., L, D) and `bias` (..., L) -> (..., D)"""
    return (states + bias[..., None].to(states.dtype)).max(-2).values


def instance_bias(cells: Cells) -> Tensor:
    return (cells.labels < 0) * MASKED


def _waves(values: Tensor) -> Tensor:
    """(..., A) in about -1 to 1 -> (..., 9 A). A small MLP cannot draw fine boundaries from the values alone."""
    phases = (values[..., None] * torch.pi * 2.0 ** torch.arange(NUM_WAVES, device=values.device)).flatten(-2)
    return torch.cat([values, phases.sin(), phases.cos()], dim=-1)


class QueryEnhance(nn.Module):
    """Merges an instance's query with its label, centre, mean colour and point count."""

    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        extractor: Any = config.extractor_config
        width, self.half_size, self.query_dropout = config.hidden_size, config.cell_size / 2, config.query_dropout
        part, waves = width // 2, 1 + 2 * NUM_WAVES
        self.query = nn.Linear(extractor.hidden_size, part)
        self.label = nn.Embedding(len(extractor.class_names) + 1, part)
        self.centre, self.color, self.size = (mlp(size, part, part) for size in (3 * waves, waves + 3, 2))
        self.merge = mlp(5 * part, width, width)

    def forward(self, cells: Cells) -> Tensor:
        """(B, K, D)"""
        queries = cells.queries.to(self.query.weight.dtype)
        if self.training:
            queries = queries * (torch.rand_like(queries[:, :1, :1]) >= self.query_dropout)
        rgb = cells.colors / 128 - 1
        brightness = rgb.mean(-1, keepdim=True)
        parts = [
            self.query(queries),
            self.label(cells.labels + 1),
            self.centre(_waves(cells.centres / (2 * self.half_size))),
            self.color(torch.cat([_waves(brightness), 8 * (rgb - brightness)], dim=-1)),
            self.size(torch.stack([cells.point_counts.log1p() / 2 - 2, 2 * cells.scores - 1], dim=-1)),
        ]
        stacked = torch.stack([part.float() for part in parts], dim=-2)
        return self.merge(normalize(stacked, dim=-1).flatten(-2) * stacked.shape[-1] ** 0.5).float()


class RelativePositions(nn.Module):
    """Encodes the displacement between every two instances, and pools that table along its rows and its columns."""

    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        self.scale = config.cell_stride
        self.encoding = nn.Sequential(nn.Linear(2, RELATION_SIZE), nn.ReLU(), nn.Linear(RELATION_SIZE, RELATION_SIZE))
        self.rows, self.columns = (nn.Linear(RELATION_SIZE, config.hidden_size) for _ in range(2))

    def forward(self, cells: Cells) -> tuple[Tensor, Tensor]:
        """What is added to each instance's attention query and to its key, each (B, K, D)."""
        xy, bias = cells.centres[..., :2] / self.scale, instance_bias(cells)[:, None]
        table = self.encoding(xy[:, :, None] - xy[:, None])
        return self.rows(masked_max(table, bias)), self.columns(masked_max(table.transpose(1, 2), bias))


class NoRelativePositions(nn.Module):
    def forward(self, cells: Cells) -> tuple[None, None]:
        return None, None


def relative_positions(config: LocalizerConfig) -> nn.Module:
    return RelativePositions(config) if config.relative_positions else NoRelativePositions()


class PositionAwareAttention(nn.Module):
    """A pre-norm layer in which `states` read `memory`. The shifts enter the queries and the keys, not the values."""

    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.norm, self.memory_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attention = Attention(width, config.num_heads)
        self.feed_forward = FeedForwardBlock(width, config.intermediate_size, config.dropout)

    def forward(
        self, states: Tensor, memory: Tensor, bias: Tensor, query_shifts: Tensor | None, key_shifts: Tensor | None
    ) -> Tensor:
        queries = self.norm(states) if query_shifts is None else self.norm(states) + query_shifts
        return self.feed_forward(states + self.attention(queries, self.memory_norm(memory), bias, key_shifts))


class TextBranch(nn.Module):
    """One layer and max-pooling over each hint's words, then one layer over a description's hints."""

    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        sizes = config.hidden_size, config.num_heads, config.intermediate_size, config.dropout
        self.mapping = nn.Linear(config.text_config.hidden_size, config.hidden_size)  # type: ignore[union-attr]
        self.word_layer, self.hint_layer = EncoderLayer(*sizes), EncoderLayer(*sizes)
        self.norm = nn.LayerNorm(config.hidden_size)

    def forward(self, hints: Hints) -> Tensor:
        """(B, H, D)"""
        words = self.word_layer(self.mapping(hints.word_states), hints.word_bias)
        return self.hint_layer(self.norm(masked_max(words, hints.word_bias))[hints.places], hints.bias)
