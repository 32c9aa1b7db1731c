"""Transformer pieces that the backbones and chain heads share. Masks are additive biases throughout."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def mlp(input_size: int, hidden_size: int, output_size: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_size, hidden_size), nn.GELU(), nn.Linear(hidden_size, output_size))


def split_heads(states: Tensor, num_heads: int) -> Tensor:
    """(B, L, D) -> (B, H, L, D / H)"""
    return states.unflatten(-1, (num_heads, -1)).transpose(1, 2)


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

    def forward(self, queries: Tensor, memory: Tensor, bias: Tensor) -> Tensor:
        """`queries` (B, Q, D) read `memory` (B, K, D). `bias` is (B, K) or (B, Q, K). Returns (B, Q, D)."""
        queries = split_heads(self.query(queries), self.num_heads)
        keys, values = (split_heads(half, self.num_heads) for half in self.key_value(memory).chunk(2, dim=-1))
        read = _attend(queries, keys, values, bias.view(len(bias), 1, -1, bias.shape[-1]))
        return self.output(read.transpose(1, 2).flatten(2))


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    if queries.device.type != "cpu":
        return functional.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype))
    # On a CPU, the bfloat16 kernel's backward pass takes ten times as long as float32's.
    with torch.autocast("cpu", enabled=False):
        read = functional.scaled_dot_product_attention(queries.float(), keys.float(), values.float(), bias.float())
    return read.to(queries.dtype)


class AttentionBlock(nn.Module):
    """Pre-norm residual attention; self-attention if there is no `memory`."""

    def __init__(self, width: int, num_heads: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, num_heads)
        self.dropout = ChannelDropout(dropout)

    def forward(self, states: Tensor, bias: Tensor, memory: Tensor | None = None) -> Tensor:
        normed = self.norm(states)
        return states + self.dropout(self.attention(normed, normed if memory is None else memory, bias))


class FeedForwardBlock(nn.Module):
    """Pre-norm residual MLP."""

    def __init__(self, width: int, inner_width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.mlp = mlp(width, inner_width, width)
        self.dropout = ChannelDropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        return states + self.dropout(self.mlp(self.norm(states)))
