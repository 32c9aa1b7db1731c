"""Taking turns at a model."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock, Semaphore

from modeling_cot3dref import InputError

MOST_WAITING = 16  # Each holds one of the server's 40 threads.


class Turns:
    """One question at a time, since a pipeline keeps the last room's encoding, and reading a file takes memory."""

    def __init__(self) -> None:
        self._model, self._places = Lock(), Semaphore(1 + MOST_WAITING)

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise InputError("too many questions are waiting; ask again in a moment")
        try:
            with self._model:
                yield
        finally:
            self._places.release()
