"""Batches of descriptions with their cells, for a localizer's coarse and fine stages."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn.functional import pad

from cot3dref.training.draws import batch_rng, epoch_rng
from cot3dref.training.localization.hint_wording import NUM_WORDINGS, wordings
from cot3dref.training.localization.settings import LocalizationRecipe
from cot3dref.training.localization.symmetries import MATRICES, changed_cells, changed_direction, changed_offsets
from cot3dref.training.text_cache import TextCache
from dataset_scripts.hints import Hint
from modeling_cot3dref import LocalizerModel, LocalizerProcessor, MapIndex
from modeling_cot3dref.localization.hints import split_hints
from modeling_cot3dref.nn.padding import pad_objects, pad_pieces

HINT_MULTIPLE = 64  # A CPU prepares a kernel for each new shape, so there should be few.
NEIGHBOURS, NEAR = 4, 1.2  # The nearest cells, if their centre is within this many strides along both axes.
DROPPED_HINTS = 0.4  # their share, in a description with fewer hints
RIVALS, ROWS_AT_ONCE = 32, 512
BETWEEN_CITIES = 1e6  # metres, as if they were stacked


class Descriptions:
    """R train rows over one map.

    Attributes:
        hints: (R, H) places in the table of hints, padded with -1.
        changed: (8, hints) the hint that each becomes under each symmetry.
        cell_numbers, positions: (R,) and (R, 3), where the last axis tells cities apart.
    """

    def __init__(
        self,
        rows: Sequence[dict[str, Any]],
        index: MapIndex,
        model: LocalizerModel,
        processor: LocalizerProcessor,
        cache_folder: Path,
        accelerator: Accelerator,
    ) -> None:
        self.index = index
        described = [[Hint(**hint) for hint in row["hints"]] for row in rows]
        given = {hint for hints in described for hint in hints}
        table = sorted({_changed(hint, symmetry) for hint in given for symmetry in range(len(MATRICES))})
        places = {hint: place for place, hint in enumerate(table)}
        self.hints = pad_objects(
            [np.array([places[hint] for hint in hints]) for hints in described], -1, np.int64
        ).numpy()
        self.changed = np.array(
            [[places[_changed(hint, symmetry)] for hint in table] for symmetry in range(len(MATRICES))]
        )
        texts = [" ".join(split_hints(text)) for hint in table for text in wordings(hint)]
        self._pieces = list(map(np.array, processor.tokenizer(texts, split_special_tokens=True)["input_ids"]))
        self.text_cache = TextCache(self._pieces, model.text_encoder, cache_folder, accelerator)

        numbers = {cell_id: number for number, cell_id in enumerate(index.cell_ids)}
        levels = np.unique(index.cities, return_inverse=True)[1] * BETWEEN_CITIES
        self.centres = np.column_stack([index.centres[:, :2].numpy(), levels])
        self.cell_numbers = np.array([numbers[row["scan_id"]] for row in rows])
        self.positions = np.column_stack([[row["position"][:2] for row in rows], levels[self.cell_numbers]])

    def __len__(self) -> int:
        return len(self.hints)

    def text_inputs(self, hints: np.ndarray, wording: np.ndarray | int = 0) -> dict[str, Tensor]:
        """`hints` (B, H), each in its `wording`."""
        distinct, places = np.unique(hints.clip(min=0) * NUM_WORDINGS + wording, return_inverse=True)
        spare = (0, 0, 0, -len(distinct) % HINT_MULTIPLE)
        pieces = pad_pieces([self._pieces[number] for number in distinct], pad_token_id=0)
        return {
            **{name: pad(tensor, spare) for name, tensor in pieces.items()},
            "hint_index": torch.from_numpy(np.where(hints < 0, -1, places.reshape(hints.shape))),
            "text_states": pad(self.text_cache.states(distinct.tolist()), (0, 0, *spare)),
        }

    @torch.no_grad()
    def retrieve(self, model: LocalizerModel, count: int) -> np.ndarray:
        """(R, count) the cells that the coarse stage likes best for each row."""
        embeddings, found = model.embed_cells(self.index.cells).to(model.device), []
        for start in range(0, len(self), ROWS_AT_ONCE):
            inputs = self.text_inputs(self.hints[start : start + ROWS_AT_ONCE])
            texts = model.coarse.embed_texts(
                model.read_hints(**{name: x.to(model.device) for name, x in inputs.items()})
            )
            found.append((texts @ embeddings.T).topk(min(count, len(embeddings))).indices.cpu())
        return torch.cat(found).numpy()


def _changed(hint: Hint, symmetry: int) -> Hint:
    return hint._replace(direction=changed_direction(hint.direction, symmetry))


class HintBatches:
    """Each description with its own cell, as the coarse stage needs."""

    def __init__(self, recipe: LocalizationRecipe, descriptions: Descriptions) -> None:
        self.recipe, self.descriptions = recipe, descriptions

    def __len__(self) -> int:
        return -(-len(self.descriptions) // self.recipe.batch_size)

    def __getitem__(self, number: int) -> dict[str, Any]:
        epoch, position = divmod(number, len(self))
        order = epoch_rng(self.recipe.seed, epoch).permutation(len(self.descriptions))
        rows = order.take(np.arange(self.recipe.batch_size) + position * self.recipe.batch_size, mode="wrap")
        rng, augment = batch_rng(self.recipe.seed, number), self.recipe.augment
        symmetries = rng.integers(len(MATRICES), size=len(rows)) * (rng.random(len(rows)) < augment.symmetry)
        hints = self.descriptions.hints[rows]
        is_dropped = (rng.random((len(rows), 1)) < augment.fewer_hints) & (rng.random(hints.shape) < DROPPED_HINTS)
        is_dropped[np.arange(len(rows)), rng.integers((hints >= 0).sum(1))] = False
        hints = np.where(is_dropped | (hints < 0), -1, self.descriptions.changed[symmetries[:, None], hints])
        wording = rng.integers(NUM_WORDINGS, size=hints.shape) * (rng.random((len(rows), 1)) < augment.reword)
        numbers, targets = self._cells_and_targets(rows, symmetries, rng)
        cells = changed_cells(self.descriptions.index.cells.at(torch.from_numpy(numbers)), symmetries)
        return self.descriptions.text_inputs(hints, wording) | {"cells": cells} | targets

    def _cells_and_targets(
        self, rows: np.ndarray, symmetries: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, Tensor]]:
        numbers = self.descriptions.cell_numbers[rows]
        return numbers, {"cell_numbers": torch.from_numpy(numbers)}


class FineBatches(HintBatches):
    """Each description with its own cell, a neighbour that holds the position too, and some retrieved cells."""

    def __init__(self, recipe: LocalizationRecipe, descriptions: Descriptions, model: LocalizerModel) -> None:
        super().__init__(recipe, descriptions)
        reach, own = NEAR * model.config.cell_stride, descriptions.cell_numbers[:, None]
        distances, near = KDTree(descriptions.centres).query(descriptions.positions, NEIGHBOURS, p=np.inf)
        self._near = np.where(distances <= reach, near, own)
        self._rivals = descriptions.retrieve(model, RIVALS)

    def _cells_and_targets(
        self, rows: np.ndarray, symmetries: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, dict[str, Tensor]]:
        own = self.descriptions.cell_numbers[rows]
        near = self._near[rows, rng.integers(1, NEIGHBOURS, len(rows))]
        rivals = rng.permuted(self._rivals[rows], axis=1)[:, : self.recipe.rival_cells]
        numbers = np.column_stack([own, near, rivals])
        offsets = self.descriptions.positions[rows, None] - self.descriptions.centres[numbers]
        offsets = np.where(offsets[..., 2:] == 0, offsets[..., :2], BETWEEN_CITIES)
        return numbers, {"true_offsets": changed_offsets(torch.from_numpy(offsets).float(), symmetries)}
