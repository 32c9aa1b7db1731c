"""The variants and homes that an everyday dataset holds beside each room."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dataset_scripts.synthetic.rooms.everyday.households import make_home
from dataset_scripts.synthetic.rooms.everyday.lived_in import lived_in_room
from dataset_scripts.synthetic.rooms.everyday.room_types import ROOM_TYPES, room_type
from dataset_scripts.synthetic.rooms.everyday.variants import number_labels, restyle, vary
from modeling_cot3dref.scenes.scene import Scene

VARIANTS = 2
SCENES_PER_ROOM = 1 + VARIANTS + 0.5  # Every second room has a home.
NUMBERED_SHARE = 0.1
_FIRST_SPARE_SEED = 1 << 61  # Rooms that are made for homes alone are in no split on their own.


@dataclass(frozen=True)
class Stage:
    """Sentences are about `described`. `stored` has the same objects, but may hide room names."""

    scan_id: str
    described: Scene
    stored: Scene


def variants_of(scan_id: str, scene: Scene, seed: int) -> Iterator[Stage]:
    for number in range(1, VARIANTS + 1):
        rng = _rng(variant_id := f"{scan_id}~{number}", seed)
        yield _stage(variant_id, vary(scene, rng), rng, with_rooms=False)


def group_by_type(scenes: Mapping[str, Scene], splits: Mapping[str, str]) -> dict[str, dict[str, list[str]]]:
    """Split -> type of room -> the scans that are plainly of that type."""
    groups: dict[str, dict[str, list[str]]] = {}
    for scan_id, split in splits.items():
        if kind := room_type(scenes[scan_id]):
            groups.setdefault(split, {}).setdefault(kind, []).append(scan_id)
    return groups


def given_home(scan_id: str, seed: int, scenes: Mapping[str, Scene], by_type: Mapping[str, list[str]]) -> Stage:
    """A home of the scans in `by_type`. Its id is made from `scan_id`, which has to be in their split."""
    return _home(scan_id, seed, list(by_type), lambda kind, rng: scenes[str(rng.choice(by_type[kind]))])


def generated_home(scan_id: str, seed: int) -> Stage:
    return _home(scan_id, seed, list(ROOM_TYPES), _generated_room)


def _generated_room(kind: str, rng: np.random.Generator) -> Scene:
    while room_type(room := lived_in_room(int(rng.integers(_FIRST_SPARE_SEED, 2 * _FIRST_SPARE_SEED)), kind)) != kind:
        pass
    return room


def _home(scan_id: str, seed: int, types: Sequence[str], draw: Callable[[str, np.random.Generator], Scene]) -> Stage:
    rng = _rng(home_id := f"{scan_id}~home1", seed)
    named = rng.random() < 0.5
    return _stage(home_id, restyle(make_home(types, lambda kind: draw(kind, rng), rng, named), rng, 0.5), rng, named)


def _stage(scan_id: str, scene: Scene, rng: np.random.Generator, with_rooms: bool) -> Stage:
    described = replace(number_labels(scene, rng) if rng.random() < NUMBERED_SHARE else scene, scan_id=scan_id)
    return Stage(scan_id, described, described if with_rooms else replace(described, rooms=None))


def _rng(scan_id: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(scan_id.encode())])
