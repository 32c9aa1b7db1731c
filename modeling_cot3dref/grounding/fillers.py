"""The made-up objects that the authors' models expect beside a room's own."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

NO_OBJECT_LABEL = "no object"
FILLS = {"colors": torch.nan, "scores": 1, "room_indices": -1, "own_token_ids": -1}


def with_fillers(
    inputs: dict[str, Tensor], context_size: int, no_object: bool, mean_color: Sequence[float]
) -> dict[str, Tensor]:
    """After each scene's objects come the black `no_object`, and then all-zero objects up to `context_size`.

    In a `labels` model's inputs, fillers take the last row of `label_token_ids`.
    """
    counts = inputs["object_mask"].sum(1, keepdim=True)
    totals = (counts + no_object).clamp(min=context_size)
    positions = torch.arange(int(totals.max()))
    filled = dict(inputs)
    for name in inputs.keys() - {"label_token_ids", "viewpoints"}:
        padding = (0, 0) * (inputs[name].ndim - 2) + (0, len(positions) - inputs[name].shape[1])
        filled[name] = functional.pad(inputs[name], padding, value=FILLS.get(name, 0))
    filled["filler_mask"] = (positions >= counts) & (positions < totals)
    if "label_indices" in filled:
        filled["label_indices"][filled["filler_mask"]] = len(filled["label_token_ids"]) - 1
    elif no_object:
        filled["points"][torch.arange(len(counts)), counts[:, 0], :, 3:] = -torch.tensor(mean_color)
    return filled
