"""The `scenes` config: one Parquet row, and one row group, for each scan."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from modeling_cot3dref.scenes.cache import CachedScenes
from modeling_cot3dref.scenes.readers.cloud import UNKNOWN_COLOR
from modeling_cot3dref.scenes.scene import Scene
from modeling_cot3dref.storage.damage import reporting_damage
from modeling_cot3dref.storage.files import file_version

CACHED_POINT_CLOUDS = 16
CACHED_FOOTERS = 48  # About 3 MB each. Reading one again takes longer than reading a scan.
DAMAGED = "is a damaged Parquet file; build the dataset again with --overwrite"

_numbers, _names = pa.list_(pa.float64()), pa.list_(pa.string())
LAYOUT_COLUMNS = {
    "scan_id": pa.string(),
    "object_ids": _names,
    "integer_ids": pa.bool_(),
    "labels": _names,
    "predicted_labels": _names,
    "boxes": pa.list_(_numbers),
    "colors": pa.list_(_numbers),
    "yaws": _numbers,
    "scores": _numbers,
    "rooms": _names,
}
POINT_DTYPES = {"points_xyz": "<f4", "points_rgb": "u1", "point_objects": "<i4"}
_ARRAYS = ("boxes", "colors", "yaws", "scores")


def scene_schema(integer_ids: bool) -> pa.Schema:
    ids = {"object_ids": pa.list_(pa.int64())} if integer_ids else {}
    return pa.schema(LAYOUT_COLUMNS | ids | dict.fromkeys(POINT_DTYPES, pa.binary()))


def scene_to_record(scan_id: str, scene: Scene) -> dict[str, Any]:
    record = {
        "scan_id": scan_id,
        "object_ids": scene.object_ids,
        "integer_ids": not any(isinstance(object_id, str) or abs(object_id) >= 2**63 for object_id in scene.object_ids),
        "labels": scene.labels,
        "predicted_labels": scene.predicted_labels,
        "rooms": scene.rooms,
    }
    record |= {name: array.tolist() for name in _ARRAYS if (array := getattr(scene, name)) is not None}
    if scene.points is not None and scene.point_objects is not None:
        arrays = scene.points[:, :3], np.nan_to_num(scene.points[:, 3:], nan=UNKNOWN_COLOR).round(), scene.point_objects
        for (name, dtype), array in zip(POINT_DTYPES.items(), arrays, strict=True):
            record[name] = array.astype(dtype).tobytes()
    return record


def _scene_from_record(record: dict[str, Any]) -> Scene:
    arrays = {name: np.array(record[name]) for name in _ARRAYS if record[name] is not None}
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


@lru_cache(CACHED_FOOTERS)
def _footer(shard: Path, version: tuple) -> pq.FileMetaData:
    return pq.read_metadata(shard)


class StoredScenes(CachedScenes[tuple[Path, int]]):
    """No file stays open, so it can be handed to data-loader processes."""

    def __init__(self, shards: Sequence[Path], with_points: bool = True) -> None:
        self._columns = [*LAYOUT_COLUMNS, *(POINT_DTYPES if with_points else ())]
        places: dict[str, tuple[Path, int]] = {}
        for shard in shards:
            with self._open(shard) as file:
                scan_ids = file.read(["scan_id"])["scan_id"].to_pylist()
            places |= {scan_id: (shard, group) for group, scan_id in enumerate(scan_ids)}
        super().__init__(places, CACHED_POINT_CLOUDS)

    def _read(self, scan_id: str) -> Scene:
        shard, group = self._places[scan_id]
        with self._open(shard) as file:
            return _scene_from_record(file.read_row_group(group, self._columns, use_threads=False).to_pylist()[0])

    @contextmanager
    def _open(self, shard: Path) -> Iterator[pq.ParquetFile]:
        options = {"pre_buffer": False, "page_checksum_verification": True}
        with (
            reporting_damage(shard, DAMAGED),
            pq.ParquetFile(shard, metadata=_footer(shard, file_version(shard)), **options) as file,
        ):
            yield file
