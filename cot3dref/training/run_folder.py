"""A run's output folder: its record, its checkpoint and, at the end, its model."""

import json
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from modeling_cot3dref import InputError
from modeling_cot3dref.storage.damage import reporting_damage
from modeling_cot3dref.storage.files import atomic_file, draft_of, flush_to_disk, write_whole
from modeling_cot3dref.storage.full_disk import reporting_full_disk

RECORD, CHECKPOINT, RESULTS, LOCK = "run.json", "checkpoint.pt", "train_results.json", ".lock"
CHECKPOINT_FORMAT = 1
LICENCES = "licences"  # In the record, for the card. It does not tell one run from another.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / LOCK)

    def check(self, record: dict[str, Any]) -> None:
        """The folder must be new, or belong to this same run, which is then resumed."""
        if self.path.is_file():
            raise InputError(f"{self.path}: is a file, not a folder")
        if not (self.path / RECORD).exists():
            if self.path.exists() and set(self.path.iterdir()) - {self.path / LOCK, draft_of(self.path / RECORD)}:
                raise InputError(f"{self.path}: holds other files; choose a new folder for --output-dir")
            return
        difference = _first_difference(self.record() | {LICENCES: None}, json.loads(json.dumps(record)))
        if difference and (self.has_checkpoint or self.is_finished or any(self.path.glob("*.safetensors"))):
            raise InputError(f"{self.path}: holds another run, with {difference}; choose a new folder")
        if self.is_finished and self.has_checkpoint and self.results():
            (self.path / CHECKPOINT).unlink(missing_ok=True)  # The run was killed just before it did so.

    def claim(self, record: dict[str, Any]) -> None:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is writing this folder") from None
        except OSError as error:
            error.filename = str(self.path)
            raise
        self._write(RECORD, record)

    def release(self) -> None:
        self._lock.release()

    @property
    def has_checkpoint(self) -> bool:
        return (self.path / CHECKPOINT).exists()

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULTS).exists()

    def record(self) -> dict[str, Any]:
        return self._read(RECORD, "recipe", dict)

    def results(self) -> dict[str, Any]:
        return self._read(RESULTS, "step", int)

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        # Through a Python file, so that a full disk can be told from other failures.
        with atomic_file(self.path / CHECKPOINT) as draft, draft.open("wb") as file:
            torch.save({"format_version": CHECKPOINT_FORMAT} | state, file)

    def load_checkpoint(self) -> dict[str, Any] | None:
        if not self.has_checkpoint:
            return None
        path = self.path / CHECKPOINT
        with reporting_damage(path, "is damaged; delete it to train from the start"):
            with zipfile.ZipFile(path) as archive:
                if member := archive.testzip():  # PyTorch writes checksums, but does not read them.
                    raise ValueError(f"{member} has a wrong checksum")
            state = torch.load(path, map_location="cpu", weights_only=True)
            if state["format_version"] > CHECKPOINT_FORMAT:
                raise InputError(f"{path}: was written by a later release; upgrade cot3dref")
        return state

    def finish(self, save_model: Callable[[Path], None], results: dict[str, Any]) -> None:
        """The config goes in after the weights, so a model that opens is whole."""
        staging = self.path / "model.partial"
        shutil.rmtree(staging, ignore_errors=True)
        try:
            with reporting_full_disk(self.path):
                save_model(staging)
                for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
                    flush_to_disk(file)
                    file.replace(self.path / file.name)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self._write(RESULTS, results)
        (self.path / CHECKPOINT).unlink(missing_ok=True)

    def _read(self, name: str, key: str, kind: type) -> dict[str, Any]:
        """`key` tells our file from another program's of the same name."""
        with reporting_damage(self.path / name, "is damaged, or training did not write it; choose a new folder"):
            content = json.loads((self.path / name).read_bytes())
            if not isinstance(content, dict) or not isinstance(content.get(key), kind):
                raise ValueError(f"it has no {key}")
        return content

    def _write(self, name: str, content: dict[str, Any]) -> None:
        write_whole(self.path / name, json.dumps(content, indent=1).encode())


def _first_difference(old: Any, new: Any, name: str = "") -> str | None:
    """Settings that only the new record has were added by a later release, and count as unchanged."""
    if isinstance(old, dict) and isinstance(new, dict):
        is_free_form = not name or name.endswith(("model", "repeats", "rate_factors"))
        keys = old | new if is_free_form else old
        differences = (_first_difference(old.get(key), new.get(key), f"{name}.{key}") for key in keys)
        return next(filter(None, differences), None)
    return None if old == new else f"{name.lstrip('.')} = {old} where this one has {new}"
