"""The scenes of a dataset that `cot3dref build` wrote: one Parquet row, and one row group, for each scan."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..storage.damage import reporting_damage
from ..storage.files import file_version
from .cache import CachedScenes
from .scene import Scene

MANIFEST_FILE = "cot3dref_dataset.json"
CACHED_POINT_CLOUDS = 16
CACHED_FOOTERS = 48  # About 3 MB each. Reading one again takes longer than reading a scan.
DAMAGED = "is a damaged Parquet file; build the dataset again with --overwrite"
POINT_DTYPES = {"points_xyz": "<f4", "points_rgb": "u1", "point_objects": "<i4"}
ARRAY_COLUMNS = ("boxes", "colors", "yaws", "scores")


def scene_from_record(record: Mapping[str, Any]) -> Scene:
    arrays = {name: np.array(record[name]) for name in ARRAY_COLUMNS if record[name] is not None}
    if record.get("points_xyz") is not None:
        xyz, rgb, objects = (np.frombuffer(record[name], dtype) for name, dtype in POINT_DTYPES.items())
        arrays |= {"points": np.hstack([xyz.reshape(-1, 3), rgb.reshape(-1, 3)]), "point_objects": objects.copy()}
    return Scene(
        scan_id=record["scan_id"],
        object_ids=tuple(map(int if record["integer_ids"] else str, record["object_ids"])),  # Format 1 stores text.
        labels=tuple(record["labels"]),
        predicted_labels=record["predicted_labels"] and tuple(record["predicted_labels"]),
        rooms=tuple(record["rooms"]) if record.get("rooms") else None,  # Format 1 has no such column.
        **arrays,
    )


def _parquet() -> Any:
    """Found by name, so that a saved model needs pyarrow only if it is given a dataset."""
    return import_module("pyarrow.parquet")


@lru_cache(CACHED_FOOTERS)
def _footer(shard: Path, version: tuple) -> Any:
    return _parquet().read_metadata(shard)


class StoredScenes(CachedScenes[tuple[Path, int]]):
    """No file stays open, so it can be handed to data-loader processes."""

    def __init__(self, shards: Sequence[Path], with_points: bool = True) -> None:
        self._skipped = () if with_points else tuple(POINT_DTYPES)
        places: dict[str, tuple[Path, int]] = {}
        for shard in shards:
            with self._open(shard) as file:
                scan_ids = file.read(["scan_id"])["scan_id"].to_pylist()
            places |= {scan_id: (shard, group) for group, scan_id in enumerate(scan_ids)}
        super().__init__(places, CACHED_POINT_CLOUDS)

    def _read(self, scan_id: str) -> Scene:
        shard, group = self._places[scan_id]
        with self._open(shard) as file:
            columns = [name for name in file.schema_arrow.names if name not in self._skipped]
            return scene_from_record(file.read_row_group(group, columns, use_threads=False).to_pylist()[0])

    @contextmanager
    def _open(self, shard: Path) -> Iterator[Any]:
        options = {"pre_buffer": False, "page_checksum_verification": True}
        with (
            reporting_damage(shard, DAMAGED),
            _parquet().ParquetFile(shard, metadata=_footer(shard, file_version(shard)), **options) as file,
        ):
            yield file


class LoadedScenes(CachedScenes[int]):
    """The `scenes` config as `load_dataset` gives it."""

    def __init__(self, rows: Any) -> None:
        self._rows = rows.with_format(None)
        super().__init__({scan_id: row for row, scan_id in enumerate(self._rows["scan_id"][:])}, CACHED_POINT_CLOUDS)

    def _read(self, scan_id: str) -> Scene:
        return scene_from_record(self._rows[self._places[scan_id]])


def is_built_dataset(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and source != "" and os.path.isfile(Path(source, MANIFEST_FILE))


def built_scenes(source: Any) -> Mapping[str, Scene] | None:
    """The scenes of a built dataset's folder, of its loaded `scenes` config or of a row of that; else None."""
    if is_built_dataset(source):
        if shards := sorted(Path(source).glob("scenes/*.parquet")):
            return StoredScenes(shards)
        raise InputError(f"{source}: this dataset was published without scenes; give an object table or your scans")
    if isinstance(source, Mapping):
        return {source["scan_id"]: scene_from_record(source)} if "integer_ids" in source else None
    return LoadedScenes(source) if "integer_ids" in (getattr(source, "column_names", None) or ()) else None
