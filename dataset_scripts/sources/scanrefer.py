"""ScanRefer's JSON, with ScanEnts3D's phrase-to-object labels where the file has them."""

import json
import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from dataset_scripts.sources.annotation import Annotation
from dataset_scripts.sources.scanents import with_entities
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import MAX_TABLE_BYTES, check_limit
from modeling_cot3dref.scenes.readers.table_files import read_table
from modeling_cot3dref.scenes.readers.table_values import check_characters
from modeling_cot3dref.scenes.scene import normalize_label
from modeling_cot3dref.storage.damage import reporting_damage

# ScanRefer's 18 classes are these NYU40 classes and one for all the others.
BENCHMARK_CLASSES = {
    *("cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture", "counter", "desk"),
    *("curtain", "refrigerator", "shower curtain", "toilet", "sink", "bathtub"),
}


def read_scanrefer(path: Path) -> list[Annotation]:
    """A JSON file, or a zip of them."""
    if path.suffix.lower() != ".zip":
        return _read_json(str(path), path.read_bytes())
    with reporting_damage(path, "is not a whole zip file"), zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if name.endswith(".json") and "__MACOSX" not in name)
        check_limit(sum(archive.getinfo(name).file_size for name in names), MAX_TABLE_BYTES, "bytes", str(path))
        contents = {name: archive.read(name) for name in names}
    return [row for name, content in contents.items() for row in _read_json(f"{path}/{name}", content)]


def mark_unique(files: list[list[Annotation]], label_table: Path) -> list[list[Annotation]]:
    """Set `is_unique`: the target is the only *described* object of its scan in its class, of the 18."""
    table = read_table(label_table, ["raw_category", "nyu40class"])
    classes = {
        normalize_label(label): nyu40
        for label, nyu40 in zip(table["raw_category"], table["nyu40class"], strict=True)
        if nyu40 in BENCHMARK_CLASSES
    }

    def group(row: Annotation) -> tuple[str, str | None]:
        return row.scan_id, classes.get(row.target_label or "")

    described = defaultdict(set)
    for row in chain.from_iterable(files):
        described[group(row)].add(row.target_id)
    return [[replace(row, is_unique=len(described[group(row)]) == 1) for row in file] for file in files]


def _read_json(name: str, content: bytes) -> list[Annotation]:
    try:
        entries = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: is not JSON ({error})") from error
    if not isinstance(entries, list):
        raise InputError(f"{name}: must hold a list of descriptions")
    return [_read_entry(f"{name}, entry {number}", entry) for number, entry in enumerate(entries, 1)]


def _read_entry(place: str, entry: dict[str, Any]) -> Annotation:
    try:
        annotation = Annotation(
            place=place,
            scan_id=entry["scene_id"].strip(),
            target_ids=(str(entry["object_id"]),),
            utterance=entry["description"],
            target_label=normalize_label(entry["object_name"]),
            key=f"{entry['scene_id']}-{entry['object_id']}-{entry['ann_id']}",
            ann_id=str(entry["ann_id"]),
        )
        blank = not annotation.utterance.strip()
        if "entities" in entry:
            annotation = with_entities(annotation, entry["token"], entry["entities"])
    except KeyError as error:
        raise InputError(f"{place}: has no {error.args[0]}") from error
    except (TypeError, ValueError, AttributeError, IndexError) as error:
        raise InputError(f"{place}: is not in ScanRefer's format ({error})") from error
    if blank:
        raise InputError(f"{place}: the description is empty")
    check_characters(f"{annotation.key} {annotation.target_label} {annotation.utterance}", place)
    return annotation
