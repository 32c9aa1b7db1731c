"""A run's output folder: its record, its checkpoint and, at the end, its model."""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

from modeling_cot3dref import InputError

RECORD, CHECKPOINT, RESULTS, LOCK = "run.json", "checkpoint.pt", "train_results.json", ".lock"
CHECKPOINT_FORMAT = 1


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = FileLock(path / LOCK)

    def check(self, record: dict[str, Any]) -> None:
        """The folder must be new, or belong to this same run, which is then resumed."""
        if self.path.is_file():
            raise InputError(f"{self.path}: is a file, not a folder")
        if not (self.path / RECORD).exists():
            if self.path.exists() and {path.name for path in self.path.iterdir()} - {LOCK, f"{RECORD}.partial"}:
                raise InputError(f"{self.path}: holds other files; choose a new folder for --output-dir")
            return
        difference = _first_difference(json.loads((self.path / RECORD).read_bytes()), json.loads(json.dumps(record)))
        if difference and (self.has_checkpoint or self.is_finished):
            raise InputError(f"{self.path}: holds another run, with {difference}; choose a new folder")

    def claim(self, record: dict[str, Any]) -> None:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is writing this folder") from None
        self._write(RECORD, lambda path: path.write_text(json.dumps(record, indent=1)))

    def release(self) -> None:
        self._lock.release()

    @property
    def has_checkpoint(self) -> bool:
        return (self.path / CHECKPOINT).exists()

    @property
    def is_finished(self) -> bool:
        return (self.path / RESULTS).exists()

    def results(self) -> dict[str, Any]:
        return json.loads((self.path / RESULTS).read_bytes())

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        def save(path: Path) -> None:
            with path.open("wb") as file:  # Through Python, so that a full disk is an OSError.
                torch.save({"format_version": CHECKPOINT_FORMAT} | state, file)

        self._write(CHECKPOINT, save)

    def load_checkpoint(self) -> dict[str, Any] | None:
        if not self.has_checkpoint:
            return None
        state = torch.load(self.path / CHECKPOINT, map_location="cpu", weights_only=True)
        if state["format_version"] > CHECKPOINT_FORMAT:
            raise InputError(f"{self.path / CHECKPOINT}: was written by a later release; upgrade cot3dref")
        return state

    def finish(self, save_model: Callable[[Path], None], results: dict[str, Any]) -> None:
        """The config goes in after the weights, so a model that opens is whole."""
        staging = self.path / "model.partial"
        shutil.rmtree(staging, ignore_errors=True)
        save_model(staging)
        for file in sorted(staging.iterdir(), key=lambda file: file.name == "config.json"):
            _move(file, self.path / file.name)
        staging.rmdir()
        self._write(RESULTS, lambda path: path.write_text(json.dumps(results, indent=1)))
        (self.path / CHECKPOINT).unlink(missing_ok=True)

    def _write(self, name: str, write: Callable[[Path], object]) -> None:
        partial = self.path / f"{name}.partial"
        try:
            write(partial)
            _move(partial, self.path / name)
        finally:
            partial.unlink(missing_ok=True)


def _move(source: Path, destination: Path) -> None:
    with source.open("ab") as file:
        os.fsync(file.fileno())
    source.replace(destination)


def _first_difference(old: Any, new: Any, name: str = "") -> str | None:
    """Settings that only the new record has were added by a later release, and count as unchanged."""
    if isinstance(old, dict) and isinstance(new, dict):
        is_free_form = name.endswith(("model", "repeats", "rate_factors"))
        keys = old | new if is_free_form else old
        differences = (_first_difference(old.get(key), new.get(key), f"{name}.{key}") for key in keys)
        return next(filter(None, differences), None)
    return None if old == new else f"{name.lstrip('.')} = {old} where this one has {new}"
