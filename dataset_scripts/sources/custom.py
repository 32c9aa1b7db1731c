"""A user's own table of `scan_id, target_id, utterance`, and optionally `split`."""

from pathlib import Path

from dataset_scripts.sources.annotation import Annotation
from dataset_scripts.sources.annotation_table import read_rows
from dataset_scripts.storage.manifest import SPLITS

ALIASES = {
    **dict.fromkeys(("scan", "scene", "scene_id"), "scan_id"),
    **dict.fromkeys(("target", "object_id"), "target_id"),
    **dict.fromkeys(("text", "sentence", "description"), "utterance"),
}
SPLIT_NAMES = {split: split for split in SPLITS} | dict.fromkeys(("val", "valid", "dev"), "validation")


def read_custom(path: Path) -> list[Annotation]:
    rows = read_rows(path, aliases=ALIASES)
    unassigned = [row for row in rows if not row.has("split")]
    if 0 < len(unassigned) < len(rows):
        unassigned[0].refuse("split", "give every row a split, or none")
    return [
        Annotation(
            place=row.place,
            scan_id=row.text("scan_id"),
            target_id=row.object_id("target_id"),
            utterance=row.utterance(),
            split=row.choice("split", SPLIT_NAMES),
        )
        for row in rows
    ]
