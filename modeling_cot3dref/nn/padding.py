"""Padding arrays of unequal length, and ruling the padding out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

MASKED = -1e4  # Added to a logit to rule it out. Finite, so that a fully masked row gives no NaN.


def pad_objects(arrays: Sequence[np.ndarray], fill: float = 0, dtype: Any = np.float32) -> Tensor:
    """One (n, ...) array for each scene -> (S, N, ...)"""
    padded = np.full((len(arrays), max(map(len, arrays)), *arrays[0].shape[1:]), fill, dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[: len(array)] = array
    return torch.from_numpy(padded)


def pad_pieces(pieces: Sequence[Sequence[int] | np.ndarray], pad_token_id: int, length: int = 0) -> dict[str, Tensor]:
    """A tokenizer that pads remembers it, and saves that setting with the model."""
    padded = pad_objects([np.asarray(ids) for ids in pieces], -1, np.int64)
    if length > padded.shape[1]:
        padded = torch.nn.functional.pad(padded, (0, length - padded.shape[1]), value=-1)
    return {"input_ids": padded.masked_fill(padded < 0, pad_token_id), "attention_mask": (padded >= 0).long()}
