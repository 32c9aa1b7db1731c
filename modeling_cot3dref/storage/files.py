"""Writing a file so that it is whole or absent, and telling when one has changed."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path whose file takes the place of `path` if the block ends without an error."""
    draft = draft_of(path)
    try:
        yield draft
        flush_to_disk(draft)
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):  # Where the draft could not be made, this fails too, and would hide the cause.
            draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with atomic_file(path) as draft:
        draft.write_bytes(content)


def check_writable(path: Path | None) -> None:
    """Raise now, before the work, what `atomic_file` would raise after it."""
    if path is None:
        return
    try:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        draft_of(path).touch()
        draft_of(path).unlink()
    except OSError as error:
        error.filename = str(path)
        raise


def draft_of(path: Path) -> Path:
    """Always the same name, so that the next run clears up after one that was killed."""
    return path.with_name(f".{path.name}.writing")


def flush_to_disk(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


def file_version(path: str | os.PathLike) -> tuple:
    """Differs once the file has changed, or its name means another."""
    status = Path(path).stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, os.getcwd()
