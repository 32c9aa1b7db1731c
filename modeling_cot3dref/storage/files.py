"""Writing a file so that it is whole or absent, and telling when one has changed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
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
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with atomic_file(path) as draft:
        draft.write_bytes(content)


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
