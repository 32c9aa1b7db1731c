"""Scenes as rows of the `scenes` config. `modeling_cot3dref.scenes.stored` reads them."""

from typing import Any

import numpy as np
import pyarrow as pa

from modeling_cot3dref.scenes.readers.cloud import UNKNOWN_COLOR
from modeling_cot3dref.scenes.scene import Scene
from modeling_cot3dref.scenes.stored import ARRAY_COLUMNS, POINT_DTYPES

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
    record |= {name: array.tolist() for name in ARRAY_COLUMNS if (array := getattr(scene, name)) is not None}
    if scene.points is not None and scene.point_objects is not None:
        arrays = scene.points[:, :3], np.nan_to_num(scene.points[:, 3:], nan=UNKNOWN_COLOR).round(), scene.point_objects
        for (name, dtype), array in zip(POINT_DTYPES.items(), arrays, strict=True):
            record[name] = array.astype(dtype).tobytes()
    return record
