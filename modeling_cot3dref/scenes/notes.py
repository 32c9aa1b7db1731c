"""What a reader did that the user should know of, such as points that it left out."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str) -> None:
    """Logged as a warning, unless `collected_notes` takes it."""
    if (notes := _collected.get()) is None:
        logging.getLogger("cot3dref.scenes").warning(text)
    elif text not in notes:
        notes.append(text)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """The notes on what this thread reads in the block. Each is one line that starts with the file's name."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)
