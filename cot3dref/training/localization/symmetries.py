"""The eight mirrorings and quarter turns of a cell, with the compass words that change along."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from dataset_scripts.hints import COMPASS
from modeling_cot3dref.localization.bearings import bearings_of, spot_offsets, typical_offsets
from modeling_cot3dref.localization.cell_instances import Cells

# For row vectors. The first changes nothing.
MATRICES = np.array([np.diag(signs)[::order] for order in (1, -1) for signs in product((1, -1), repeat=2)], np.float32)
_matrices, _spots = torch.from_numpy(MATRICES), spot_offsets(1.0)
_BEARINGS = bearings_of(typical_offsets() @ _matrices).numpy()
_SOURCE_SPOTS = torch.cdist(_spots @ _matrices, _spots.expand(len(MATRICES), -1, -1)).argmin(1).numpy()


def changed_direction(direction: str, symmetry: int) -> str:
    step = tuple(COMPASS.get(direction, (0, 0)) @ MATRICES[symmetry])
    return next((name for name, own in COMPASS.items() if own == step), direction)


def changed_offsets(xy: Tensor, symmetries: np.ndarray) -> Tensor:
    """`xy` (B, ..., 2) and `symmetries` (B,)"""
    return (xy.reshape(len(xy), -1, 2) @ _matrices[symmetries]).view(xy.shape)


def changed_cells(cells: Cells, symmetries: np.ndarray) -> Cells:
    """`cells` (B, ...). The queries cannot be changed, and the boxes need not be."""
    centres = torch.cat([changed_offsets(cells.centres[..., :2], symmetries), cells.centres[..., 2:]], dim=-1)
    bearings = [
        _BEARINGS[symmetry].take(own.take(_SOURCE_SPOTS[symmetry], axis=-1))
        for own, symmetry in zip(cells.bearings.numpy(), symmetries, strict=True)
    ]
    return cells._replace(centres=centres, bearings=torch.from_numpy(np.stack(bearings)))
