"""What both tabs do with visitors' files."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from modeling_cot3dref import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.notes import collected_notes
from modeling_cot3dref.scenes.units_and_axes import METRES_PER_UNIT, TO_Z_UP

OWN = "Your own"
MOST_BYTES = 50 * 2**20
MOST_FILES = 8  # An OBJ may have several textures.
# The page's field for each option of the readers.
FIELDS: dict[str, dict[str, Any]] = {
    "up": {"label": "Up", "choices": list(TO_Z_UP)},
    "units": {"label": "Units", "choices": list(METRES_PER_UNIT)},
    "left_handed": {"label": "Left-handed", "type": "checkbox"},
    "scan_id": {"label": "Scan", "hint": "if several"},
    "columns": {"label": "Columns", "hint": "label=Category"},
    "classes": {"label": "Classes", "hint": "bed,table,sofa"},
    "min_score": {"label": "Min score", "type": "number"},
    "point_columns": {"label": "Point columns", "type": "number", "hint": "of a .bin"},
}


class Upload(BaseModel, frozen=True):
    """The paths at which Gradio stored a visitor's files, and how to read them.

    A path holds the hash of the file's content, so only its sender can name it.
    """

    files: tuple[str, ...] = ()
    scan_id: str | None = None
    up: str | None = None
    units: str | None = None
    left_handed: bool = False
    columns: str | None = None
    classes: str | None = None
    min_score: float | None = None
    point_columns: float | None = None

    @property
    def reading(self) -> dict[str, Any]:
        return self.model_dump(exclude={"files", "scan_id"}, exclude_defaults=True)


def check_received(files: Sequence[str], received: Container[str]) -> None:
    """No other path is ever opened."""
    check_limit(len(files), MOST_FILES, "files", "the upload")
    for file in files:
        if file not in received:
            raise InputError(f"{Path(file).name}: uploads are deleted after an hour; upload it again")


@contextmanager
def side_by_side(files: Sequence[str]) -> Iterator[tuple[str, list[Path]]]:
    """A folder with a link to each file, as the files of a scan or a mesh must lie."""
    with TemporaryDirectory() as folder:
        links = [Path(folder, Path(file).name) for file in files]
        if len(set(links)) < len(links):
            raise InputError("two of the files have the same name")
        for link, file in zip(links, files, strict=True):
            link.symlink_to(file)
        yield folder, links


@contextmanager
def reading_files(upload: Upload) -> Iterator[tuple[list[Path], list[str]]]:
    """The files, and the readers' notes, which are there after the block. Those and errors are in the page's words."""
    with side_by_side(upload.files) as (folder, links), collected_notes() as notes:
        try:
            yield links, notes
        except InputError as error:
            raise InputError(in_the_pages_words(error.args[0], folder)) from None
        notes[:] = [in_the_pages_words(note, folder) for note in notes]


def in_the_pages_words(message: str, folder: str) -> str:
    """The readers name the server's `folder`, and command-line options where the page has fields."""
    message = message.replace(folder + os.sep, "").replace(folder, "the upload")
    message = message.replace("`cot3dref locate`", "the tab Find a position")
    for name, field in FIELDS.items():
        option, label = f"--{name.replace('_', '-')}", field["label"]
        for pattern, words in [
            (rf"add {option}", f"tick {label}"),
            (rf"(?:pass |(?<=, or )){option}(?: with |=| (?!if ))", f"set {label} to "),
            (rf"pass (a lower )?{option}", rf"set \1{label}"),
            (rf"(?:with|as in) {option} '?([^']+)'?", rf"by setting {label} to \1"),
            (rf"with {option}", f"under {label}"),
            (option, label),
        ]:
            message = re.sub(pattern, words, message)
    return message
