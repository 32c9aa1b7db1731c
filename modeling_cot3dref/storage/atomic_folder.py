"""Write a whole folder or nothing, and never replace files that somebody else put there."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import InputError
from .files import draft_of, flush_to_disk
from .full_disk import reporting_full_disk

RECEIPT = ".cot3dref.json"  # Lists what we wrote, to tell it from what the user added or changed later.
CARD = "README.md"
LITTER = {"__pycache__", ".DS_Store", "Thumbs.db"}


@contextmanager
def atomic_folder(path: str | Path, kind: str, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block ends without an error.

    `path` may be absent, empty, or an earlier folder of the same `kind` ("dataset", "model"...) in which nothing has
    been added or changed. Any other folder needs `overwrite`. The next run clears up after one that was killed.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target) or os.path.ismount(target):
        raise InputError(f"{path}: cannot replace the working folder or a mount point; name a new folder inside it")
    workshop = draft_of(target)
    new, old = workshop / "new", workshop / "old"
    try:
        workshop.mkdir(parents=True, exist_ok=True)
        lock = FileLock(workshop / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path}: another command is writing this folder") from None
    except OSError as error:
        error.filename = str(path)
        raise
    with lock, reporting_full_disk(path, "nothing was changed"):
        try:
            _roll_back(target, new, old)
            check_replaceable(path, kind, overwrite)
            new.mkdir()
            yield new
            _seal(new, kind)
            check_replaceable(path, kind, overwrite)  # The block may have run for hours.
            if target.exists():
                target.rename(old)
            new.rename(target)
        finally:
            _roll_back(target, new, old)
            shutil.rmtree(workshop, ignore_errors=True)


def check_replaceable(path: str | Path, kind: str, overwrite: bool = False) -> None:
    """Raise if `atomic_folder` would refuse what is at `path`."""
    folder = Path(path)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{path}: is a file, not a folder")
    foreign = [] if overwrite else sorted(set(_files_in(folder)) - _files_we_wrote(folder, kind))
    if foreign:
        raise InputError(
            f"{path}: holds {foreign[0]}, which was edited or is not part of a {kind} that cot3dref wrote; "
            "choose another folder, or pass --overwrite to delete everything in it"
        )


def check_inputs_are_outside(path: Path, inputs: Iterable[Path | None]) -> None:
    """Not even `overwrite` replaces a folder with what was made from it."""
    for source in inputs:
        if source and source.exists() and source.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{path}: holds the input {source}; choose another folder")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _files_in(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.as_posix() for path in paths if LITTER.isdisjoint(path.parts))


def _files_we_wrote(folder: Path, kind: str) -> set[str]:
    """Those that are unchanged: a model that was fine-tuned and saved in place has the same file names."""
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        if receipt["kind"] != kind:
            return set()
        digests = receipt.get("digests", {CARD: receipt.get("card")})  # The first receipts had only the card's.
        names = set(receipt["files"]).intersection(_files_in(folder))
        return {RECEIPT, *(name for name in names if digests.get(name) in (None, file_digest(folder / name)))}
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return set()


def _seal(folder: Path, kind: str) -> None:
    files = _files_in(folder)
    receipt = {"kind": kind, "files": files, "digests": {name: file_digest(folder / name) for name in files}}
    (folder / RECEIPT).write_text(json.dumps(receipt, indent=1), encoding="utf-8")
    for name in (*files, RECEIPT):
        flush_to_disk(folder / name)


def _roll_back(target: Path, new: Path, old: Path) -> None:
    """Undo a swap that stopped half way, and remove what is left over."""
    if old.exists() and new.exists() and not target.exists():
        old.rename(target)
    for leftover in (old, new):
        if leftover.exists():
            shutil.rmtree(leftover)
