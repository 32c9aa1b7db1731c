"""Write scans and their rows as a Hub dataset: Parquet shards, a manifest and a card."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_scripts.rows import Row, rows_to_table
from dataset_scripts.storage.card import write_card
from dataset_scripts.storage.manifest import SPLITS, Manifest
from dataset_scripts.storage.scenes import scene_schema
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.storage.atomic_folder import file_digest
from modeling_cot3dref.storage.files import atomic_file

SCANS_PER_SHARD = 200  # About 500 MB of ScanNet.


@dataclass(frozen=True)
class BuiltScan:
    """One scan, ready to store: the output of `scene_to_record`, and its sentences by split."""

    record: dict[str, Any]
    rows: dict[str, list[Row]]
    llm_fallbacks: int = 0


def write_dataset(folder: Path, manifest: Manifest, scans: Iterable[BuiltScan]) -> Manifest:
    """Fill the empty `folder`, holding one scan's points at a time. Returns `manifest` with files and counts."""
    rows: dict[str, list[Row]] = {split: [] for split in SPLITS}
    integer_ids, llm_fallbacks = [], []

    def records() -> Iterator[dict[str, Any]]:
        for scan in scans:
            integer_ids.append(scan.record["integer_ids"])
            llm_fallbacks.append(scan.llm_fallbacks)
            for split, scan_rows in scan.rows.items():
                rows[split] += scan_rows
            yield scan.record

    scene_files = write_scenes(folder, records())
    rows = {split: split_rows for split, split_rows in rows.items() if split_rows}
    if not rows:
        raise InputError("no sentence is left to write")
    manifest = replace(
        manifest,
        row_files={split: write_table(folder, split, rows_to_table(rows[split], all(integer_ids))) for split in rows},
        row_counts={split: len(split_rows) for split, split_rows in rows.items()},
        scene_files=scene_files,
        scene_count=len(integer_ids),
        added=dict(Counter(row.augmentation for row in rows.get("train", ()) if row.augmentation)),
        relations=dict(Counter(r.name for row in chain(*rows.values()) for r in row.chain.relations).most_common()),
        llm_fallbacks=sum(llm_fallbacks),
    )
    manifest.save(folder)
    write_card(folder, manifest)
    return manifest


def write_table(folder: Path, name: str, table: pa.Table) -> str:
    """Returns the file's name within the dataset."""
    (folder / "data").mkdir(exist_ok=True)
    pq.write_table(table, folder / "data" / name)
    return _name_by_content(folder / "data" / name)


def write_scenes(folder: Path, records: Iterator[dict[str, Any]]) -> list[str]:
    """Ids are integers if those of all scans are, as in the rows."""
    (folder / "scenes").mkdir()
    shards: dict[Path, bool] = {}
    for integer_ids, run in groupby(_text_ids_from_first_text(records), itemgetter("integer_ids")):
        for first in run:
            path = folder / "scenes" / f"{len(shards):05}"
            _write_shard(path, chain([first], islice(run, SCANS_PER_SHARD - 1)), integer_ids)  # noqa: B031
            shards[path] = integer_ids
    for path, integer_ids in shards.items():
        if integer_ids and not all(shards.values()):
            with atomic_file(path) as draft, pq.ParquetFile(path) as file:
                stored = (file.read_row_group(group).to_pylist()[0] for group in range(file.num_row_groups))
                _write_shard(draft, map(_with_text_ids, stored), integer_ids=False)
    return [_name_by_content(path) for path in shards]


def _text_ids_from_first_text(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    integer_ids = True
    for record in records:
        integer_ids &= record["integer_ids"]
        yield record if integer_ids else _with_text_ids(record)


def _with_text_ids(record: dict[str, Any]) -> dict[str, Any]:
    return record | {"object_ids": [str(object_id) for object_id in record["object_ids"]], "integer_ids": False}


def _write_shard(path: Path, records: Iterable[dict[str, Any]], integer_ids: bool) -> None:
    schema = scene_schema(integer_ids)
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False, write_page_checksum=True) as file:
        for record in records:
            file.write_table(pa.Table.from_pylist([record], schema))


def _name_by_content(path: Path) -> str:
    """`load_dataset` keys its cache on the file names in the card, so a rebuilt shard must have a new name."""
    renamed = path.rename(path.with_name(f"{path.name}-{file_digest(path)[:16]}.parquet"))
    return f"{path.parent.name}/{renamed.name}"
