"""BERT over the real word pieces of a batch alone, with no work on padding."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .layers import attend, split_heads
from .padding import MASKED


class PackedPieces(NamedTuple):
    """`input_ids` and `mask` are (B, T). `rows` (K,) are the places to encode, out of B * T."""

    input_ids: Tensor
    mask: Tensor
    rows: Tensor

    @property
    def is_whole(self) -> bool:
        return self.rows.numel() == self.mask.numel()

    def padded(self, states: Tensor) -> Tensor:
        """(K, E) -> (B, T, E)"""
        if self.is_whole:
            return states.view(*self.mask.shape, -1)
        places = states.new_zeros(self.mask.numel(), states.shape[-1])
        return places.index_copy_(0, self.rows, states).unflatten(0, self.mask.shape)


def pack_pieces(input_ids: Tensor, attention_mask: Tensor) -> PackedPieces:
    """A GPU encodes the padding too, since counting the real pieces would make the host wait for it."""
    mask = attention_mask.bool()
    rows = mask.flatten().nonzero()[:, 0] if mask.is_cpu else torch.arange(mask.numel(), device=mask.device)
    return PackedPieces(input_ids, mask, rows)


def encode_packed(bert: Any, pieces: PackedPieces, first_only: bool = False) -> Tensor:
    """The last hidden states (B, T, E) or, with `first_only`, those of [CLS] alone (B, 1, E)."""
    count, length = pieces.mask.shape
    input_ids, positions = pieces.input_ids.flatten()[pieces.rows][None], pieces.rows[None] % length
    states = bert.embeddings(input_ids, torch.zeros_like(input_ids), positions)[0]
    bias = ~pieces.mask[:, None, None] * MASKED
    for layer in bert.encoder.layer:
        attention = layer.attention.self
        keys, values = pieces.padded(attention.key(states)), pieces.padded(attention.value(states))
        is_cut = first_only and layer is bert.encoder.layer[-1]
        if is_cut:
            states = states[torch.searchsorted(pieces.rows, torch.arange(count, device=states.device) * length)]
        queries = attention.query(states)[:, None] if is_cut else pieces.padded(attention.query(states))
        queries, keys, values = (split_heads(x, attention.num_attention_heads) for x in (queries, keys, values))
        read = attend(queries, keys, values, bias, attention.dropout.p * bert.training)
        read = read.transpose(1, 2).reshape(-1, states.shape[-1])
        states = layer.attention.output(
            read if is_cut or pieces.is_whole else read.index_select(0, pieces.rows), states
        )
        states = layer.output(layer.intermediate(states), states)
    return states[:, None] if first_only else pieces.padded(states)
