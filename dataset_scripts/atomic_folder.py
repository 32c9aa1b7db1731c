"""Write a whole folder or nothing, and never replace files that somebody else put there."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from modeling_cot3dref.errors import InputError

RECEIPT = ".cot3dref.json"  # Lists what we wrote, to tell it from what the user added later.
CARD = "README.md"  # The one file of ours that people edit.
OUT_OF_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
LITTER = {"__pycache__", ".DS_Store", "Thumbs.db"}


@contextmanager
def atomic_folder(path: str | Path, kind: str, overwrite: bool = False) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `path` if the block ends without an error.

    `path` may be absent, empty, or an earlier folder of the same `kind` ("dataset", "model"...) to which nothing has
    been added. Any other folder needs `overwrite`. What a killed run left behind is cleared up by the next one.
    """
    target = Path(path).resolve()
    if Path.cwd().is_relative_to(target) or os.path.ismount(target):
        raise InputError(f"{path}: cannot replace the working folder or a mount point; name a new folder inside it")
    workshop = target.with_name(f".{target.name}.writing")
    new, old = workshop / "new", workshop / "old"
    workshop.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(workshop / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{path}: another command is writing this folder") from None
    with lock:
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
        except OSError as error:
            if error.errno in OUT_OF_ROOM:
                raise OSError(error.errno, f"{os.strerror(error.errno)}; nothing was changed", str(path)) from error
            raise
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


def _files_in(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.as_posix() for path in paths if LITTER.isdisjoint(path.parts))


def _files_we_wrote(folder: Path, kind: str) -> set[str]:
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        edited = {CARD} if receipt.get("card", _card_digest(folder)) != _card_digest(folder) else set()
        return {RECEIPT, *receipt["files"]} - edited if receipt["kind"] == kind else set()
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return set()


def _card_digest(folder: Path) -> str | None:
    return hashlib.sha256((folder / CARD).read_bytes()).hexdigest() if (folder / CARD).is_file() else None


def _seal(folder: Path, kind: str) -> None:
    files = _files_in(folder)
    receipt = {"kind": kind, "files": files, "card": _card_digest(folder)}
    (folder / RECEIPT).write_text(json.dumps(receipt, indent=1), encoding="utf-8")
    for name in (*files, RECEIPT):
        with (folder / name).open("ab") as file:
            os.fsync(file.fileno())


def _roll_back(target: Path, new: Path, old: Path) -> None:
    """Undo a swap that stopped half way, and remove what is left over."""
    if old.exists() and new.exists() and not target.exists():
        old.rename(target)
    for leftover in (old, new):
        if leftover.exists():
            shutil.rmtree(leftover)
