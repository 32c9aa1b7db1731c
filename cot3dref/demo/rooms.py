"""The rooms that a visitor can ask about: the generated examples, and uploads."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from cot3dref import open_scene
from cot3dref.demo.uploads import Upload, reading_files
from cot3dref.viewer.room_data import room_data
from dataset_scripts.synthetic import showcase
from modeling_cot3dref import InputError, Scene

POINTS_PER_OBJECT = 12_000
CACHED_UPLOADS = 4


@dataclass(frozen=True)
class Room:
    scene: Scene
    notes: tuple[str, ...] = ()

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


@lru_cache(maxsize=CACHED_UPLOADS)
def read_upload(upload: Upload) -> Room:
    with reading_files(upload) as (files, notes):
        scene = open_scene(files, upload.scan_id, **upload.reading)
    return Room(scene, tuple(notes))
