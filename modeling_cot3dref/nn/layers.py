"""Transformer pieces that the backbones and chain heads share. Masks are additive biases throughout."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_layers import GradientCheckpointingLayer

Record = list[Tensor] | None  # Where given, a layer appends its attention weights.


def mlp(input_size: int, hidden_size: int, output_size: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_size, hidden_size), nn.GELU(), nn.Linear(hidden_size, output_size))


def normed_linear(input_size: int, output_size: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_size, output_size), nn.LayerNorm(output_size))


def word_mapping(text_size: int, width: int) -> nn.Module:
    return nn.Identity() if text_size == width else nn.Linear(text_size, width)


def split_heads(states: Tensor, num_heads: int) -> Tensor:
    """(B, L, D) -> (B, H, L, D / H)"""
    return torch.unflatten(states, -1, (num_heads, -1)).transpose(1, 2)


class SilentLinear(nn.Linear):
    """Its output is zero until it has been trained."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class ChannelDropout(nn.Module):
    """Drops the same channels at every position of (B, L, D). On a CPU, one draw for each element would dominate."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, states: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return states
        return states * functional.dropout(states.new_ones(len(states), 1, states.shape[-1]), self.rate)


class Attention(nn.Module):
    def __init__(self, width: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.query = nn.Linear(width, width)
        self.key_value = nn.Linear(width, 2 * width)
        self.output = nn.Linear(width, width)

    def forward(
        self, queries: Tensor, memory: Tensor, bias: Tensor, key_shifts: Tensor | None = None, record: Record = None
    ) -> Tensor:
        """`queries` (B, Q, D) read `memory` (B, K, D). `bias` is (B, K) or (B, Q, K). Returns (B, Q, D)."""
        bias = bias.view(bias.shape[0], 1, -1, bias.shape[-1])
        queries, (keys, values) = split_heads(self.query(queries), self.num_heads), self._keys_and_values(memory)
        if key_shifts is not None:
            keys = keys + split_heads(key_shifts, self.num_heads)
        if record is not None:
            record.append(_attention_weights(queries, keys, bias))
        return self.output(attend(queries, keys, values, bias).transpose(1, 2).flatten(2))

    def with_weights(self, queries: Tensor, memory: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """As `forward`, but it also returns the weights (B, H, Q, K), to whose shape `bias` must broadcast."""
        queries, (keys, values) = split_heads(self.query(queries), self.num_heads), self._keys_and_values(memory)
        weights = _attention_weights(queries, keys, bias)
        return self.output((weights.to(values.dtype) @ values).transpose(1, 2).flatten(2)), weights

    def folded(self, queries: Tensor, memory: Tensor, bias: Tensor) -> Tensor:
        """As `forward` with a `bias` of (B, K), for many queries and a short memory.

        The query and output matrices are multiplied into the K keys and values, and not into each of the Q queries.
        """
        if not (isinstance(self.query, nn.Linear) and isinstance(self.output, nn.Linear)):
            return self(queries, memory, bias)  # An adapter is more than its matrix.
        keys, values = self._keys_and_values(memory)
        _, heads, length, size = keys.shape
        keys = keys * size**-0.5
        offsets = (keys * self.query.bias.view(heads, 1, size)).sum(-1) + bias[:, None]
        keys = torch.einsum("bhks,hsd->bhkd", keys, self.query.weight.view(heads, size, -1)).flatten(1, 2)
        values = torch.einsum("bhks,dhs->bhkd", values, self.output.weight.view(-1, heads, size)).flatten(1, 2)
        weights = ((keys @ queries.mT).unflatten(1, (heads, length)) + offsets[..., None]).softmax(2)
        return torch.baddbmm(self.output.bias, weights.flatten(1, 2).mT.to(values.dtype), values)

    def _keys_and_values(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = self.key_value(memory).chunk(2, dim=-1)
        return split_heads(keys, self.num_heads), split_heads(values, self.num_heads)


def _attention_weights(queries: Tensor, keys: Tensor, bias: Tensor) -> Tensor:
    return ((queries @ keys.mT).float() * keys.shape[-1] ** -0.5 + bias).softmax(-1)


def attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, dropout: float = 0) -> Tensor:
    """Fused attention of `queries` (B, H, Q, D) over `keys` and `values` (B, H, K, D)."""
    fused = functional.scaled_dot_product_attention
    if not queries.is_cpu:
        return fused(queries, keys, values, bias.to(queries.dtype), dropout)
    if queries.dtype == keys.dtype == bias.dtype == torch.float32 and not torch.is_autocast_enabled("cpu"):
        return fused(queries, keys, values, bias, dropout)
    # On a CPU, the bfloat16 kernel's backward pass takes ten times as long as float32's.
    with torch.autocast("cpu", enabled=False):
        return fused(queries.float(), keys.float(), values.float(), bias.float(), dropout).to(queries.dtype)


class AttentionBlock(nn.Module):
    """Pre-norm residual attention; self-attention if there is no `memory`."""

    def __init__(self, width: int, num_heads: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, num_heads)
        self.dropout = ChannelDropout(dropout)

    def forward(self, states: Tensor, bias: Tensor, memory: Tensor | None = None, record: Record = None) -> Tensor:
        normed = self.norm(states)
        return states + self.dropout(self.attention(normed, normed if memory is None else memory, bias, record=record))


class FeedForwardBlock(nn.Module):
    """Pre-norm residual MLP."""

    def __init__(self, width: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mlp = mlp(width, inner_width, width)
        self.dropout = ChannelDropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.dropout(self.mlp(self.norm(states)))


class DecoderLayer(GradientCheckpointingLayer):
    """A post-norm decoder layer, in two halves."""

    def __init__(self, width: int, num_heads: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.self_attention = Attention(width, num_heads)
        self.word_attention = Attention(width, num_heads)
        self.mlp = mlp(width, inner_width, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = ChannelDropout(dropout)

    def forward(
        self,
        objects: Tensor,
        bias: Tensor | None,
        words: Tensor,
        word_bias: Tensor,
        fold: bool = False,
        record: Record = None,
    ) -> Tensor:
        """Without `bias`, the first half has been run already."""
        if bias is not None:
            objects = self.attend_to_objects(objects, bias, record)
        return self.attend_to_words(objects, words, word_bias, fold, record)

    def attend_to_objects(self, objects: Tensor, bias: Tensor, record: Record = None) -> Tensor:
        """`objects` (B, V * N, D) attend within each of their V views. `bias` is (B * V, N)."""
        views = objects.reshape(*bias.shape, -1)
        read = self.self_attention(views, views, bias, record=record)
        return self.norms[0](objects + self.dropout(read.view_as(objects)))

    def attend_to_words(
        self, objects: Tensor, words: Tensor, word_bias: Tensor, fold: bool = False, record: Record = None
    ) -> Tensor:
        """All views read the words in one call, so the words are projected once."""
        attention = self.word_attention.folded if fold else partial(self.word_attention, record=record)
        read = attention(objects, words, word_bias)
        objects = self.norms[1](objects + self.dropout(read))
        return self.norms[2](objects + self.dropout(self.mlp(objects)))


class EncoderLayer(GradientCheckpointingLayer):
    """A post-norm encoder layer, as in BERT."""

    def __init__(self, width: int, num_heads: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.attention = Attention(width, num_heads)
        self.mlp = mlp(width, inner_width, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.dropout = ChannelDropout(dropout)

    def forward(self, states: Tensor, bias: Tensor, record: Record = None) -> Tensor:
        states = self.norms[0](states + self.dropout(self.attention(states, states, bias, record=record)))
        return self.norms[1](states + self.dropout(self.mlp(states)))


class JointEncoder(nn.Module):
    """Encoder layers over several sequences laid end to end."""

    def __init__(self, depth: int, width: int, num_heads: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(EncoderLayer(width, num_heads, inner_width, dropout) for _ in range(depth))

    def forward(self, parts: Sequence[Tensor], bias: Tensor, record: Record = None) -> tuple[Tensor, ...]:
        """`parts` are (B, length, D), and come back so. `bias` is (B, L) or (B, L, L) over all of them.

        `record` gets the input (B, L, D), and then each layer's attention weights and output.
        """
        states = torch.cat(list(parts), dim=1)
        if record is not None:
            record.append(states)
        for layer in self.layers:
            states = layer(states, bias, record)
            if record is not None:
                record.append(states)
        return states.split([part.shape[1] for part in parts], dim=1)
