"""The frozen text encoder's output for every training sentence, computed once and kept on disk."""

import hashlib
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from tqdm import tqdm

from modeling_cot3dref import InputError
from modeling_cot3dref.storage.files import atomic_file

PIECES_AT_ONCE = 512


class TextCache:
    """One float16 row for each word piece. Rows are read, since a mapped file would count as the run's memory."""

    def __init__(self, texts: Sequence[np.ndarray], encoder: nn.Module, folder: Path, accelerator: Accelerator) -> None:
        self._starts = np.cumsum([0, *map(len, texts)])
        digest = hashlib.sha256(np.concatenate(texts).tobytes() + accelerator.mixed_precision.encode())
        for weight in encoder.state_dict().values():
            digest.update(weight.flatten()[:64].float().cpu().numpy().tobytes())
        self.path = folder / f"text-states-{digest.hexdigest()[:16]}.f16"
        self._width = encoder.get_parameter("embeddings.LayerNorm.weight").numel()
        if accelerator.is_main_process and not self.path.exists():
            self._write(texts, encoder, accelerator)
        accelerator.wait_for_everyone()

    def states(self, numbers: Sequence[int]) -> Tensor:
        """(B, T, E), padded with zeros."""
        spans = [self._starts[number : number + 2] for number in numbers]
        padded = np.zeros((len(spans), max(end - start for start, end in spans), self._width), np.float16)
        with self.path.open("rb") as file:
            for rows, (start, end) in zip(padded, spans, strict=True):
                file.seek(start * rows[0].nbytes)
                if file.readinto(rows[: end - start]) < rows[: end - start].nbytes:
                    raise InputError(f"{self.path}: is cut off; delete it and run the command again")
        return torch.from_numpy(padded).float()

    @torch.no_grad()
    def _write(self, texts: Sequence[np.ndarray], encoder: nn.Module, accelerator: Accelerator) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        by_length = groupby(sorted(range(len(texts)), key=lambda n: len(texts[n])), key=lambda n: len(texts[n]))
        progress = tqdm(total=len(texts), desc="Encoding sentences", unit=" sentences", mininterval=1)
        with progress, atomic_file(self.path) as draft, draft.open("wb") as file, accelerator.autocast():
            for length, group in by_length:
                numbers, size = list(group), max(1, PIECES_AT_ONCE // length)
                for start in range(0, len(numbers), size):
                    part = numbers[start : start + size]
                    input_ids = torch.from_numpy(np.stack([texts[number] for number in part])).to(accelerator.device)
                    states = encoder(input_ids=input_ids).last_hidden_state.half().cpu().numpy()
                    for number, rows in zip(part, states, strict=True):
                        file.seek(self._starts[number] * rows[0].nbytes)
                        file.write(rows.tobytes())
                    progress.update(len(part))
