"""The query decoder: masked cross-attention, self-attention and feed-forward layers, and the mask module."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..configuration_segmenter import SegmenterConfig
from ..nn.layers import AttentionBlock, FeedForwardBlock, mlp
from ..nn.padding import MASKED
from .points import NUM_AFFINITIES, Votes, seed_affinities

# What an untrained query makes of `seed_affinities`: points of its seed's class that vote for a centre near its seed's.
FIRST_WEIGHTS = (4.0, -2.0, -3.0, -1.0, 0.0, -6.0)
WEIGHT_RANGE = 3.0


class Proposals(NamedTuple):
    """Q queries at one layer: `queries` (B, Q, D), `class_logits` (B, Q, C + 1) and `mask_logits` (B, Q, S)."""

    queries: Tensor
    class_logits: Tensor
    mask_logits: Tensor


class MaskModule(nn.Module):
    """A mask is the dot product of a query's mapping with each point's features and its affinities to the seed."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mapping = mlp(width, width, width + NUM_AFFINITIES)

    def forward(self, queries: Tensor, features: Tensor, affinities: Tensor) -> Tensor:
        """`queries` (B, Q, D), `features` (B, S, D) and `affinities` (B, Q, 6, S) -> (B, Q, S) logits"""
        mapped, weights = self.mapping(queries).split([features.shape[-1], NUM_AFFINITIES], dim=-1)
        learned = mapped @ features.mT.to(mapped.dtype)
        with torch.autocast(queries.device.type, enabled=False):
            weights = WEIGHT_RANGE * weights.float() + affinities.new_tensor(FIRST_WEIGHTS)
            return learned + (weights[:, :, None] @ affinities)[:, :, 0]


class QueryLayer(nn.Module):
    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.mask_summary = nn.Linear(NUM_AFFINITIES, width)
        self.cross_attention = AttentionBlock(width, config.num_heads, 0)
        self.self_attention = AttentionBlock(width, config.num_heads, 0)
        self.feed_forward = FeedForwardBlock(width, config.intermediate_size, 0)

    def forward(self, queries: Tensor, keys: Tensor, masks: Tensor, affinities: Tensor) -> Tensor:
        """Each query reads the `keys` (B, S, D) in its mask (B, Q, S), or all if that is empty."""
        with torch.autocast(queries.device.type, enabled=False):
            sums = (masks[:, :, None] @ affinities.mT)[:, :, 0]
            summary = torch.cat([sums[..., :1].log1p() / 3, sums[..., 1:] / sums[..., :1].clamp(min=1)], dim=-1)
        bias = (1 - masks) * (MASKED * sums[..., :1].clamp(max=1))
        queries = self.cross_attention(queries + self.mask_summary(summary), bias, keys)
        return self.feed_forward(self.self_attention(queries, torch.zeros_like(masks[..., 0])))


class QueryDecoder(nn.Module):
    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        width, self.num_passes = config.hidden_size, config.num_passes
        self.seed_mapping = nn.Linear(width, width)
        self.layers = nn.ModuleList(QueryLayer(config) for _ in config.widths[1:])
        self.norm = nn.LayerNorm(width)
        self.classifier = nn.Linear(width, len(config.class_names) + 1)
        self.mask_module = MaskModule(width)

    def forward(self, seeds: Votes, samples: Votes, keys: Sequence[Tensor]) -> list[Proposals]:
        """Before the first layer and after each. `keys` are (B, S, D) at the samples, from the coarsest scale on."""
        affinities, queries = seed_affinities(seeds, samples), self.seed_mapping(seeds.features).float()
        seed_classes = seeds.class_logits.detach().log_softmax(-1).clamp(min=-6)
        seed_classes[..., -1] = 0  # Whether a query is an instance is for the decoder to say.

        def propose(queries: Tensor) -> Proposals:
            normed = self.norm(queries)
            masks = self.mask_module(normed, samples.features, affinities)
            return Proposals(normed, seed_classes + self.classifier(normed), masks)

        proposals = [propose(queries)]
        for layer, scale in list(zip(self.layers, keys, strict=True)) * self.num_passes:
            masks = (proposals[-1].mask_logits > 0).float()
            queries = layer(queries, scale + samples.features, masks, affinities)
            proposals.append(propose(queries))
        return proposals
