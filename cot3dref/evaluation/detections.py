"""A detector's objects: a table of boxes, or instance masks in the layout of ScanNet's benchmark, as Mask3D writes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dataset_scripts.selection import list_scans
from dataset_scripts.sources.scannet_labels import LABEL_TABLE, NYU40_NAMES, find_label_table, read_label_names
from modeling_cot3dref import InputError, Scene, load_scenes
from modeling_cot3dref.limits import MAX_OBJECTS, MAX_POINTS, check_limit
from modeling_cot3dref.scenes.cache import CachedScenes
from modeling_cot3dref.scenes.readers.cloud import Cloud, scene_from_cloud
from modeling_cot3dref.scenes.readers.scannet import ScanFiles, find_scans, read_mesh
from modeling_cot3dref.scenes.readers.table_files import read_text


class Instance(NamedTuple):
    mask: Path
    label_id: int
    score: float


def load_detections(
    path: Path, scan_ids: Iterable[str], scans: Sequence[Path] = (), classes: Path | None = None
) -> Mapping[str, Scene]:
    """The detections in each of `scan_ids`. Masks need the `scans` whose vertices they select."""
    wanted = set(scan_ids)
    listings = {file.stem: file for file in sorted(path.glob("*.txt")) if file.stem in wanted}
    detections = _read_masks(path, listings, scans, classes) if listings else load_scenes(path)
    if missing := [scan_id for scan_id in wanted if scan_id not in detections]:
        raise InputError(f"{path}: has no detections for {list_scans(missing)}")
    return detections


def _read_masks(path: Path, listings: Mapping[str, Path], scans: Sequence[Path], classes: Path | None) -> "MaskScenes":
    folders = {scan.scan_id: scan for given in scans for scan in find_scans(given)}
    if missing := listings.keys() - folders.keys():
        raise InputError(f"{path}: masks need their scans' meshes, and --scenes has none for {list_scans(missing)}")
    instances = {scan_id: _read_listing(listing) for scan_id, listing in listings.items()}
    label_ids = {instance.label_id for listed in instances.values() for instance in listed}
    # The benchmark has two sets of ids. Only ScanNet200's go beyond NYU40's.
    names = dict(enumerate(NYU40_NAMES, 1))
    if max(label_ids) > len(NYU40_NAMES):
        if not (table := classes or find_label_table(scans)):
            raise InputError(f"{path}: has ScanNet200's label ids; pass --classes {LABEL_TABLE} to name them")
        names = read_label_names(table)
    if unknown := label_ids - names.keys():
        raise InputError(f"{path}: no ScanNet class has the label id {min(unknown)}")
    return MaskScenes({scan_id: (folders[scan_id], listed) for scan_id, listed in instances.items()}, names)


def _read_listing(path: Path) -> list[Instance]:
    instances = []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not line.strip():
            continue
        try:
            name, label_id, score = line.strip().rsplit(maxsplit=2)
            instances.append(Instance(path.parent / name, int(label_id), float(score)))
        except ValueError:
            raise InputError(f"{path}, line {number}: expected a mask's path, a label id and a score") from None
        if Path(name).is_absolute() or ".." in Path(name).parts or not math.isfinite(instances[-1].score):
            raise InputError(f"{path}, line {number}: the mask must lie in this folder, and the score be finite")
    check_limit(len(instances), MAX_OBJECTS, "objects", str(path))
    if not instances:
        raise InputError(f"{path}: lists no instance")
    return instances


class MaskScenes(CachedScenes[tuple[ScanFiles, list[Instance]]]):
    """Each mask that has vertices is an object in the scan's aligned frame. Its id is its place in the list, from 0."""

    def __init__(self, places: Mapping[str, tuple[ScanFiles, list[Instance]]], names: Mapping[int, str]) -> None:
        super().__init__(places, most_clouds=1)
        self._names = names

    def _read(self, scan_id: str) -> Scene:
        scan, instances = self._places[scan_id]
        mesh = read_mesh(scan)
        members: list[np.ndarray] = []
        for instance in instances:
            members.append(_read_mask(instance.mask, len(mesh.xyz)))
            check_limit(sum(map(len, members)), MAX_POINTS, "masked points", str(instance.mask))
        vertices, owners = np.concatenate(members), np.repeat(np.arange(len(members)), list(map(len, members)))
        labels = {str(number): self._names[instance.label_id] for number, instance in enumerate(instances)}
        rgb = None if mesh.rgb is None else mesh.rgb[vertices]
        scene = scene_from_cloud(Cloud(f"the masks of {scan_id}", mesh.xyz[vertices], rgb, owners, labels), scan_id)
        return replace(scene, scores=np.array([instances[int(number)].score for number in scene.object_ids]))


def _read_mask(path: Path, vertex_count: int) -> np.ndarray:
    """The vertices whose line is not 0."""
    try:
        values = np.array(read_text(path).split(), dtype=np.float32)
    except ValueError as error:
        raise InputError(f"{path}: expected 0 or 1 on each line") from error
    if len(values) != vertex_count:
        raise InputError(f"{path}: has {len(values):,} lines, but the scan's mesh has {vertex_count:,} vertices")
    return np.flatnonzero(values)
