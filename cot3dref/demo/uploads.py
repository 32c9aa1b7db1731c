"""What both tabs do with visitors' files."""

import os
import re
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from modeling_cot3dref import InputError

OWN = "Your own"
MOST_BYTES = 50 * 2**20
Together = Callable[[Sequence[str], Sequence[str]], list[str]]


class Upload(BaseModel, frozen=True):
    """The paths at which Gradio stored a visitor's files, and how to read them.

    A path holds the hash of the file's content, so only its sender can name it.
    """

    files: tuple[str, ...] = ()
    up: str | None = None
    units: str | None = None
    scan_id: str | None = None


class Addition(BaseModel):
    files: list[str]
    added: list[str]

    def gathered(self, received: Container[str], together: Together) -> dict[str, Any]:
        """The added files, after those of the earlier ones that `together` keeps."""
        check_received(Upload(files=tuple(self.added)), received)
        names = {Path(file).name for file in self.added}
        kept = together([file for file in self.files if file in received and Path(file).name not in names], self.added)
        return {"files": [*kept, *self.added], "joined": bool(kept)}


def check_received(upload: Upload, received: Container[str]) -> None:
    """No other path is ever opened."""
    for file in upload.files:
        if file not in received:
            raise InputError(f"{Path(file).name}: uploads are deleted after an hour; upload it again")


@contextmanager
def in_the_pages_words(folder: str) -> Iterator[None]:
    """The readers name the server's `folder`, and command-line options where the page has fields."""
    try:
        yield
    except InputError as error:
        message = str(error).replace(folder + os.sep, "").replace(folder, "the upload")
        message = message.replace("pass --units if", "set Units if").replace("with --scan-id", "under Scan")
        message = re.sub(r"(?:pass )?--(up|units)[ =]", lambda option: f"set {option[1].capitalize()} to ", message)
        raise InputError(message) from None
