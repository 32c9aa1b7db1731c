"""The coarse stage, which embeds cells and descriptions in one space."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from ..configuration_localizer import LocalizerConfig
from ..nn.layers import mlp
from ..nn.padding import MASKED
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


class CoarseStage(nn.Module):
    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        width, size, self.temperature = config.hidden_size, config.embedding_size, config.temperature
        self.enhance, self.positions, self.text = QueryEnhance(config), relative_positions(config), TextBranch(config)
        self.layers = nn.ModuleList(PositionAwareAttention(config) for _ in range(config.num_coarse_layers))
        self.cell_output = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, size))
        self.text_output = mlp(width, width, size)
        self.cell_mixing, self.text_mixing = nn.Linear(size, size), nn.Linear(size, size)

    def embed_cells(self, cells: Cells) -> Tensor:
        """(N, E) unit vectors, by row-column relative-position-aware self-attention and max-pooling."""
        states, bias, shifts = self.enhance(cells), instance_bias(cells), self.positions(cells)
        for layer in self.layers:
            states = layer(states, states, bias, *shifts)
        return normalize(self.cell_mixing(masked_max(self.cell_output(states), bias)).float(), dim=-1)

    def embed_texts(self, hints: Hints) -> Tensor:
        """(B, E) unit vectors"""
        return normalize(self.text_mixing(masked_max(self.text_output(self.text(hints)), hints.bias)).float(), dim=-1)

    def loss(self, hints: Hints, cells: Cells, cell_numbers: Tensor) -> Tensor:
        """Symmetric InfoNCE over B pairs. A cell that comes twice in `cell_numbers` (B,) is not its own rival."""
        texts, embeddings = self.embed_texts(hints), self.embed_cells(cells)
        pairs = torch.arange(len(texts), device=texts.device)
        is_repeat = (cell_numbers[:, None] == cell_numbers) & (pairs[:, None] != pairs)
        with torch.autocast(texts.device.type, enabled=False):
            logits = texts @ embeddings.T / self.temperature + is_repeat * MASKED
        return (cross_entropy(logits, pairs) + cross_entropy(logits.T, pairs)) / 2
