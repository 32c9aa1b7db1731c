"""Damage to a file that we wrote ourselves, as one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError


@contextmanager
def reporting_damage(path: str | Path, verdict: str = "is damaged") -> Iterator[None]:
    """For a block that only reads: pyarrow, zipfile and PyTorch report a damaged file with any kind of exception."""
    try:
        yield
    except (InputError, PermissionError, MemoryError):
        raise  # Not the file's fault, so the user must not be told to replace it.
    except Exception as error:
        raise InputError(f"{path}: {verdict} ({' '.join(str(error).split()):.120})") from error
