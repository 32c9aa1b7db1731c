"""The rooms that a visitor can ask about: the generated examples, and uploads."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cot3dref.demo.uploads import OWN, check_not_deleted, in_the_pages_words
from cot3dref.viewer.room_data import room_data
from dataset_scripts.synthetic import showcase
from modeling_cot3dref import InputError, Scene, load_scene
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.readers.scannet import MESH

POINTS_PER_OBJECT = 12_000
MOST_FILES = 4  # A ScanNet scan has four.
CACHED_UPLOADS = 4


class Room(NamedTuple):
    scene: Scene
    picture: str  # JSON, which Gradio passes on without looking through it.


class Example(NamedTuple):
    room: Room
    sentences: list[str]


@dataclass(frozen=True)
class RoomChoice:
    """An example's name, or `OWN` with the paths at which Gradio stored the visitor's files."""

    name: str
    files: tuple[str, ...] = ()
    scan_id: str | None = None
    up: str | None = None
    units: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()


@cache
def examples() -> dict[str, Example]:
    def title(scene: Scene) -> str:
        return re.sub(r"_\d+$", "", str(scene.scan_id)).replace("example", "study").replace("_", " ").capitalize()

    return {title(scene): Example(_room(scene), list(answers)) for scene, answers in showcase(POINTS_PER_OBJECT)}


def example(name: str) -> Example:
    if name not in examples():
        raise InputError(f"there is no room named {name!r:.40}; choose from {', '.join(examples())}")
    return examples()[name]


def open_room(choice: RoomChoice) -> Room:
    return _read_upload(choice) if choice.name == OWN else example(choice.name).room


def _room(scene: Scene) -> Room:
    return Room(scene, json.dumps(room_data(scene)))


@lru_cache(maxsize=CACHED_UPLOADS)
def _read_upload(choice: RoomChoice) -> Room:
    """Gradio stores an upload under the hash of its content, so only its sender can name it."""
    if not choice.files:
        raise InputError("Upload a room to begin.")
    check_limit(len(choice.files), MOST_FILES, "files", "the upload")
    with TemporaryDirectory() as folder:
        # Side by side, as a scan's files must be.
        links = [Path(folder, Path(file).name) for file in choice.files]
        if len(set(links)) < len(links):
            raise InputError("two of the files have the same name")
        for link, file in zip(links, choice.files, strict=True):
            check_not_deleted(file)
            link.symlink_to(file)
        meshes = [link for link in links if link.name.endswith(MESH)]
        with in_the_pages_words(folder):
            return _room(load_scene(meshes or links, choice.scan_id, up=choice.up, units=choice.units))
