"""Which scans train, validate and test. All scans of a room stay together."""

import re
from collections.abc import Iterable
from pathlib import Path

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.readers.table_files import read_text

VALIDATION_STRIDE = 10
_SCANNET_SCAN = re.compile(r"(scene\d+)_\d+")
_MADE_FROM = re.compile(r"~(?:home)?\d+$")


def is_scannet(scan_id: str) -> bool:
    """Whether it is one of ScanNet's scans, or made from one."""
    return bool(_SCANNET_SCAN.fullmatch(_MADE_FROM.sub("", scan_id)))


def room_of(scan_id: str) -> str:
    """ScanNet's `scene0012_00` and `scene0012_01` are one room, and so is a variant, `scene0012_00~1`."""
    scan_id = _MADE_FROM.sub("", scan_id)
    return scannet[1] if (scannet := _SCANNET_SCAN.fullmatch(scan_id)) else scan_id


def hold_out_validation(train_scans: Iterable[str]) -> dict[str, str]:
    """The split of each scan: every tenth of the sorted rooms validates, unless there is only one room."""
    rooms = {scan_id: room_of(scan_id) for scan_id in train_scans}
    ordered = sorted(set(rooms.values()))
    held_out = set(ordered[::VALIDATION_STRIDE]) if len(ordered) > 1 else set()
    return {scan_id: "validation" if room in held_out else "train" for scan_id, room in rooms.items()}


def read_splits(folder: Path) -> dict[str, str]:
    """The split of each scan in ScanNet's two lists. Its val scans are the test set of the grounding benchmarks."""
    train, test = _read_list(folder, "train"), _read_list(folder, "val")
    if shared := sorted(set(map(room_of, train)) & set(map(room_of, test))):
        raise InputError(f"{folder}: room {shared[0]} is in both the train and the val list")
    return hold_out_validation(train) | dict.fromkeys(test, "test")


def _read_list(folder: Path, name: str) -> list[str]:
    for path in (folder / f"scannetv2_{name}.txt", folder / f"{name}.txt"):
        if path.is_file():
            return [line.strip() for line in read_text(path).splitlines() if line.strip()]
    raise InputError(f"{folder}: has neither scannetv2_{name}.txt nor {name}.txt, with one scan id a line")
