"""Which scans train, validate and test. All scans of a room stay together."""

import re
from collections.abc import Iterable
from pathlib import Path

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.readers.table_files import read_text

VALIDATION_STRIDE = 10


def room_of(scan_id: str) -> str:
    """ScanNet's `scene0012_00` and `scene0012_01` are one room."""
    return re.sub(r"^(scene\d+)_\d+$", r"\1", scan_id)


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
