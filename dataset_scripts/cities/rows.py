"""The tables of a localization dataset, and reading its cells back."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from dataset_scripts.hints import Hint
from dataset_scripts.loading import load_manifest, open_scenes, read_parquet
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.localization.map_cutting import MapCell

_text, _place = pa.string(), pa.list_(pa.float64())
ROW_COLUMNS = [
    ("id", _text, "The city, and the description's number in it"),
    ("scan_id", _text, "The cell whose centre is nearest"),
    ("city", _text, "Coordinates of different cities are unrelated"),
    ("position", _place, "x to the east, y to the north and z, in metres"),
    ("text", _text, "The description"),
    (
        "hints",
        pa.list_(pa.struct([(name, _text) for name in Hint._fields])),
        "Each sentence's direction, colour and class",
    ),
]
ROW_SCHEMA = pa.schema([column[:2] for column in ROW_COLUMNS])
CELL_SCHEMA = pa.schema({"scan_id": _text, "city": _text, "split": _text, "corner": _place, "size": pa.float64()})


class StoredCells:
    """All cells of one split, each read when it is asked for. They must have the model's `size`."""

    def __init__(self, dataset: str | Path, split: str, size: float) -> None:
        manifest = load_manifest(dataset)
        if not manifest.cell_file:
            raise InputError(f"{dataset}: has rooms, not cities; see `cot3dref build city` and `build kitti360pose`")
        cells = read_parquet(dataset, manifest.cell_file).to_pylist()
        self._cells, self._scenes = [cell for cell in cells if cell["split"] == split], open_scenes(dataset)
        if not self._cells:
            raise InputError(f"{dataset}: has no {split} split, only {', '.join(manifest.row_files)}")
        if other := {cell["size"] for cell in self._cells if not math.isclose(cell["size"], size, rel_tol=1e-6)}:
            raise InputError(f"{dataset}: has cells of {min(other):g} m, but the model's cell_size is {size:g}")

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[MapCell]:
        for cell in self._cells:
            scene = self._scenes[cell["scan_id"]]
            assert scene.points is not None
            yield MapCell(cell["scan_id"], cell["city"], np.array(cell["corner"]), scene.points, scene)
