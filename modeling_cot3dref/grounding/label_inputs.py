"""Labels and room names as the word pieces that `encode_scene` takes."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from torch import Tensor

from ..errors import InputError
from ..limits import MAX_WORD_PIECES, check_limit
from ..nn.padding import pad_objects
from ..scenes.scene import Scene, class_name, normalize_label
from .name_matching import LONGEST_QUOTED_NAME

UNKNOWN_LABEL = "object"
NUM_SPELLINGS = 3


def label_inputs(
    scenes: Sequence[Scene], tokenizer: Callable, with_context: bool, last_labels: Sequence[str] = ()
) -> dict[str, Tensor]:
    """`last_labels` get rows of their own at the end of `label_token_ids`.

    `with_context`, a label is read without its number, and rooms' and objects' own names come too.
    """
    rows: dict[tuple[int, ...], int] = {}

    def row_of(name: str) -> int:
        return rows.setdefault(name_pieces(tokenizer, name), len(rows))

    for scene in scenes:
        if not any(scene.labels):
            raise InputError(f"{scene.scan_id or 'the scene'} has no labels, and this model reads labels")
    labels = [[row_of(class_name(label) if with_context else label) for label in scene.labels] for scene in scenes]
    inputs = {"label_indices": pad_objects(list(map(np.array, labels)), 0, np.int64)}
    if with_context and any(scene.rooms for scene in scenes):
        rooms = [[row_of(room) if room else -1 for room in scene.rooms or [""] * len(scene)] for scene in scenes]
        inputs["room_indices"] = pad_objects(list(map(np.array, rooms)), -1, np.int64)
    if with_context and any(is_numbered(label) for scene in scenes for label in scene.labels):
        spellings = [np.stack([_own_name(tokenizer, label) for label in scene.labels]) for scene in scenes]
        own = pad_objects(spellings, -1, np.int64)
        inputs["own_token_ids"] = own[..., : max(int((own >= 0).sum(-1).max()), 3)]
    names = [*rows, *(name_pieces(tokenizer, name) for name in last_labels)]
    return inputs | {"label_token_ids": pad_objects([np.array(pieces) for pieces in names], -1, np.int64)}


def is_numbered(label: str) -> bool:
    return class_name(label) != normalize_label(label)


@lru_cache(maxsize=20_000)
def name_pieces(tokenizer: Callable, label: str) -> tuple[int, ...]:
    pieces = tokenizer(normalize_label(label) or UNKNOWN_LABEL, verbose=False)["input_ids"]
    check_limit(len(pieces), MAX_WORD_PIECES, "word pieces", f"the label {label[:30]!r}")
    return tuple(pieces)


@lru_cache(maxsize=20_000)
def _own_name(tokenizer: Callable, label: str) -> np.ndarray:
    """(3, L) `Chair_03` as it is written, as "chair 03" and as "chair 3"; all -1 for a label without a number."""
    pieces = np.full((NUM_SPELLINGS, LONGEST_QUOTED_NAME + 2), -1)
    if is_numbered(label):
        spoken = " ".join(re.findall(r"[^\W\d]+|[1-9]\d*|0(?!\d)", normalize_label(label)))
        spellings = [label, normalize_label(label), spoken]
        for row, ids in zip(pieces, tokenizer(spellings, verbose=False)["input_ids"], strict=True):
            row[: len(ids)] = ids[: len(row)]
    return pieces
