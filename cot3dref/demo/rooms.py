"""The rooms that a visitor can ask about: the generated examples, and uploads."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from cot3dref.demo.uploads import Upload, in_the_pages_words
from cot3dref.viewer.room_data import room_data
from dataset_scripts.synthetic import showcase
from modeling_cot3dref import InputError, Scene, load_scene
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.readers.scannet import MESH

POINTS_PER_OBJECT = 12_000
MOST_FILES = 4  # A ScanNet scan has four.
CACHED_UPLOADS = 4


@dataclass(frozen=True)
class Room:
    scene: Scene

    @cached_property
    def picture(self) -> dict[str, Any]:
        return room_data(self.scene)


class Example(NamedTuple):
    room: Room
    sentences: list[str]


@cache
def examples() -> dict[str, Example]:
    def title(scene: Scene) -> str:
        name = re.sub(r"_\d+$|^example_", "", str(scene.scan_id))
        return name.replace("example", "study").replace("_", " ").capitalize()

    return {title(scene): Example(Room(scene), list(answers)) for scene, answers in showcase(POINTS_PER_OBJECT)}


def example(name: str) -> Example:
    if name not in examples():
        raise InputError(f"there is no room named {name!r:.40}; choose from {', '.join(examples())}")
    return examples()[name]


def files_to_keep(files: Sequence[str], added: Sequence[str]) -> list[str]:
    return []


@lru_cache(maxsize=CACHED_UPLOADS)
def read_upload(upload: Upload) -> Room:
    check_limit(len(upload.files), MOST_FILES, "files", "the upload")
    with TemporaryDirectory() as folder:
        # Side by side, as a scan's files must be.
        links = [Path(folder, Path(file).name) for file in upload.files]
        if len(set(links)) < len(links):
            raise InputError("two of the files have the same name")
        for link, file in zip(links, upload.files, strict=True):
            link.symlink_to(file)
        meshes = [link for link in links if link.name.endswith(MESH)]
        with in_the_pages_words(folder):
            return Room(load_scene(meshes or links, upload.scan_id, up=upload.up, units=upload.units))
