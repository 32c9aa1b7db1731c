"""The package's own freely worded, model-labelled sentences, over ScanNet's rooms and over generated ones."""

from dataclasses import replace
from pathlib import Path

from dataset_scripts.sources.annotation import Absence, Annotation
from dataset_scripts.sources.annotation_table import read_rows
from dataset_scripts.sources.custom import own_annotation
from dataset_scripts.sources.marks import read_marks
from dataset_scripts.synthetic import lived_in_room
from modeling_cot3dref.scenes.scene import Scene

EVERYDAY_FILES = tuple(Path(__file__).with_name(f"{split}.txt") for split in ("train", "validation"))
GAME_FILE = Path(__file__).with_name("game.txt")
ABSENCES: dict[str, Absence] = {"absent": "kind", "false_relation": "relation"}


def read_everyday(path: Path) -> list[Annotation]:
    rows = map(own_annotation, read_rows(path, ["reference_type"]))
    return [read_marks(replace(row, absence=ABSENCES.get(row.reference_type or ""))) for row in rows]


def game_rooms() -> dict[str, Scene]:
    """The rooms of `GAME_FILE`. Each id ends in the room's seed."""
    scan_ids = dict.fromkeys(row.scan_id for row in read_everyday(GAME_FILE))
    return {scan_id: lived_in_room(int(scan_id.rpartition("_")[2])) for scan_id in scan_ids}
