"""The package's own freely worded, model-labelled sentences over ScanNet's train and validation rooms."""

from dataclasses import replace
from pathlib import Path

from dataset_scripts.sources.annotation import Absence, Annotation
from dataset_scripts.sources.annotation_table import read_rows
from dataset_scripts.sources.custom import own_annotation
from dataset_scripts.sources.marks import read_marks

EVERYDAY_FILES = tuple(Path(__file__).with_name(f"{split}.txt") for split in ("train", "validation"))
ABSENCES: dict[str, Absence] = {"absent": "kind", "false_relation": "relation"}


def read_everyday(path: Path) -> list[Annotation]:
    rows = map(own_annotation, read_rows(path, ["reference_type"]))
    return [read_marks(replace(row, absence=ABSENCES.get(row.reference_type or ""))) for row in rows]
