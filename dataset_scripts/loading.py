"""Open a dataset that `cot3dref build` wrote, from its folder or by its Hub id."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError, HfHubHTTPError, HFValidationError

from dataset_scripts.rows import upgrade_rows
from dataset_scripts.storage.manifest import MANIFEST_FILE, Manifest
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scenes
from modeling_cot3dref.scenes.scene import Scene
from modeling_cot3dref.scenes.stored import DAMAGED, StoredScenes
from modeling_cot3dref.storage.atomic_folder import file_digest
from modeling_cot3dref.storage.damage import reporting_damage


class ScanSubset(Mapping[str, Scene]):
    """Some scans of several datasets, read on demand. One that several of them have counts once."""

    def __init__(self, parts: Iterable[tuple[Mapping[str, Scene], Iterable[str]]]) -> None:
        self._owners = {scan_id: scenes for scenes, scan_ids in parts for scan_id in scan_ids}

    def __getitem__(self, scan_id: str) -> Scene:
        return self._owners[scan_id][scan_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._owners)

    def __len__(self) -> int:
        return len(self._owners)


def load_manifest(dataset: str | Path) -> Manifest:
    return Manifest.from_file(dataset_file(dataset, MANIFEST_FILE))


def check_has_rooms(dataset: str | Path) -> None:
    if load_manifest(dataset).cell_file:
        raise InputError(f"{dataset}: has cities, not rooms; it is for a localizer or a segmenter")


def available_splits(dataset: str | Path) -> list[str]:
    return list(load_manifest(dataset).row_files)


def load_rows(dataset: str | Path, split: str) -> datasets.Dataset:
    """The sentences of one split. They are read from the Parquet file itself, so no cache can make them stale."""
    row_files = load_manifest(dataset).row_files
    if split not in row_files:
        raise InputError(f"{dataset}: has no {split} split, only {', '.join(row_files)}")
    table = upgrade_rows(read_parquet(dataset, row_files[split]))
    return datasets.Dataset(table, split=datasets.NamedSplit(split), fingerprint=Path(row_files[split]).stem)


def draw_rows(rows: datasets.Dataset, count: int | None, seed: int = 0) -> datasets.Dataset:
    """A fixed random sample in the rows' order, or all without a `count`. A smaller sample is part of a larger one."""
    if count is None or count >= len(rows):
        return rows
    return rows.select(np.sort(np.random.default_rng(seed).permutation(len(rows))[:count]), keep_in_memory=True)


def read_parquet(dataset: str | Path, name: str) -> pa.Table:
    """One of the dataset's tables. Its name ends in its digest, which caches and resumed runs rely on."""
    path = dataset_file(dataset, name)
    with reporting_damage(path, DAMAGED):
        if (digest := re.search(r"-([0-9a-f]{16})$", path.stem)) and not file_digest(path).startswith(digest[1]):
            raise ValueError("it has changed since it was written")
        return pq.ParquetFile(path).read()


def open_scenes(
    dataset: str | Path, scenes: str | Path | Sequence[str | Path] | None = None, with_points: bool = True
) -> Mapping[str, Scene]:
    """The dataset's own scenes or, if given, those of the tables and scan folders `scenes`.

    `with_points=False` saves reading stored points that the caller will not use.
    """
    if scenes:
        return load_scenes(scenes)
    scene_files = load_manifest(dataset).scene_files
    if not scene_files:
        raise InputError(f"{dataset}: was published without scenes; pass --scenes with an object table or your scans")
    return StoredScenes([dataset_file(dataset, name) for name in scene_files], with_points)


def dataset_file(dataset: str | Path, name: str) -> Path:
    """The local path of one of the dataset's files, downloaded if need be."""
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise InputError(f"{dataset}: names a file outside itself, {name}")
    if Path(dataset).exists():
        if not os.path.isfile(Path(dataset, name)):
            raise InputError(f"{dataset}: is not a whole folder from `cot3dref build`; it has no {name}")
        return Path(dataset, name)
    try:
        return Path(hf_hub_download(str(dataset), name, repo_type="dataset"))
    except HFValidationError as error:
        raise InputError(f"{dataset}: no such folder") from error
    except (HfHubHTTPError, EntryNotFoundError) as error:
        raise InputError(f"{dataset}: no such folder, and the Hub gave no {name} for a dataset of that id") from error
