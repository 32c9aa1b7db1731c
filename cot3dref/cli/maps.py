"""What the MAP of a command can be."""

from pathlib import Path
from typing import Any

from cot3dref import example_map
from cot3dref.evaluation.localization import index_split
from modeling_cot3dref import InputError, LocalizationPipeline, MapIndex


def open_map(pipeline: LocalizationPipeline, name: str | Path, split: str | None = None, **reading: Any) -> MapIndex:
    """`example`, a saved index, a raw point cloud, or the cells of a built dataset's `split` (by default, test)."""
    if name != "example" and Path(name).is_dir():
        if any(reading.values()):
            raise InputError(f"{name}: a dataset is in metres with z up; --up and --units go with a point cloud")
        return index_split(pipeline.model, pipeline.processor, str(name), split or "test")
    if split:
        raise InputError(f"{name}: --split goes with the folder of a dataset")
    return pipeline.index(example_map() if name == "example" else name, **reading)
