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

PIECES_AT_ONCE = 768
INDEX = np.dtype([("key", "S16"), ("start", "<i8")])


class TextCache:
    """Keyed by sentence: a run adds one shard, with only the sentences that no earlier run in the folder has encoded.

    A shard has its number of sentences, their `INDEX`, and one float16 row for each word piece. Rows are read, since
    a mapped file would count as the run's memory.
    """

    def __init__(self, texts: Sequence[np.ndarray], encoder: nn.Module, folder: Path, accelerator: Accelerator) -> None:
        digest = hashlib.sha256(accelerator.mixed_precision.encode())
        for weight in encoder.state_dict().values():
            digest.update(weight.flatten()[:64].float().cpu().numpy().tobytes())
        self._folder, self._prefix = folder, f"text-states-{digest.hexdigest()[:16]}"
        self._width = encoder.get_parameter("embeddings.LayerNorm.weight").numel()
        self._lengths = np.array(list(map(len, texts)))
        self._keys = [hashlib.sha256(text.astype("<i4").tobytes()).hexdigest()[:16].encode() for text in texts]
        # Another machine finds the first one's shard if they share the folder, and else writes its own.
        for may_write in (accelerator.is_main_process, accelerator.is_local_main_process):
            if may_write and (missing := self._locate()):
                self._write({self._keys[number]: texts[number] for number in missing}, encoder, accelerator)
            accelerator.wait_for_everyone()
        self._locate()

    def states(self, numbers: Sequence[int]) -> Tensor:
        """(B, T, E), padded with zeros."""
        lengths = self._lengths[list(numbers)]
        padded = np.zeros((len(lengths), lengths.max(), self._width), np.float16)
        for rows, length, (shard, start) in zip(padded, lengths, self._places[list(numbers)].tolist(), strict=True):
            with self.paths[shard].open("rb", buffering=0) as file:
                file.seek(start)
                if file.readinto(rows[:length]) != rows[:length].nbytes:
                    raise _cut_off(self.paths[shard])
        return torch.from_numpy(padded).float()

    def _locate(self) -> list[int]:
        """Note each sentence's shard and byte, and return the sentences that have none."""
        self.paths = sorted(self._folder.glob(f"{self._prefix}-*.f16"))
        places: dict[bytes, tuple[int, int]] = {}
        for shard, path in enumerate(self.paths):
            count = np.fromfile(path, "<u8", 1)
            if not len(count) or int(count[0]) * INDEX.itemsize > path.stat().st_size - count.nbytes:
                raise _cut_off(path)
            places |= {key: (shard, start) for key, start in np.fromfile(path, INDEX, count[0], offset=8).tolist()}
        self._places = np.array([places.get(key, (-1, 0)) for key in self._keys])
        return np.flatnonzero(self._places[:, 0] < 0).tolist()

    @torch.no_grad()
    def _write(self, texts: dict[bytes, np.ndarray], encoder: nn.Module, accelerator: Accelerator) -> None:
        keys = sorted(texts, key=lambda key: len(texts[key]))
        sizes = [8 + len(keys) * INDEX.itemsize, *(len(texts[key]) * self._width * 2 for key in keys[:-1])]
        index = np.array(list(zip(keys, np.cumsum(sizes), strict=True)), INDEX)
        path = self._folder / f"{self._prefix}-{hashlib.sha256(index.tobytes()).hexdigest()[:16]}.f16"
        self._folder.mkdir(parents=True, exist_ok=True)
        progress = tqdm(total=len(keys), desc="Encoding sentences", unit=" sentences", mininterval=1)
        with progress, atomic_file(path) as draft, draft.open("wb") as file, accelerator.autocast():
            file.write(len(keys).to_bytes(8, "little") + index.tobytes())
            for length, group in groupby((texts[key] for key in keys), key=len):
                alike, size = np.stack(list(group)), max(1, PIECES_AT_ONCE // length)
                for input_ids in torch.from_numpy(alike).split(size):
                    states = encoder(input_ids=input_ids.to(accelerator.device)).last_hidden_state
                    file.write(states.half().cpu().numpy().tobytes())
                    progress.update(len(input_ids))


def _cut_off(path: Path) -> InputError:
    return InputError(f"{path}: is cut off; delete it and run the command again")
