"""Every way of getting a `Scene`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .errors import InputError
from .hub.remote_code import is_instance
from .scenes.cache import CachedScenes
from .scenes.catalog import SceneCatalog, SceneEntry, reporting_unreadable, unknown_scan
from .scenes.example import example_scene
from .scenes.readers.cloud import Cloud, scene_from_cloud
from .scenes.readers.glb import read_glb
from .scenes.readers.npz import cloud_from_arrays, find_arrays, read_npz
from .scenes.readers.object_table import ObjectTable, object_table_in_memory, read_object_table
from .scenes.readers.ply import read_ply
from .scenes.readers.scannet import MESH, find_scans, read_scan
from .scenes.readers.table_files import JSON_SUFFIXES
from .scenes.readers.table_values import Cells, cell_text
from .scenes.scene import Scene
from .scenes.units_and_axes import Frame

CLOUD_READERS = {".ply": read_ply, ".npz": read_npz}
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
SCENE_SUFFIXES = (*TABLE_SUFFIXES, *CLOUD_READERS, ".glb")
# Formats that people will try, and that would otherwise be reported as faulty tables.
UNREAD_SUFFIXES = ".xlsx .xls .ods .parquet .npy .pth .pt .pkl .pcd .las .laz .e57 .obj .stl .fbx .gltf .usdz .zip .gz"


def load_scene(source: Any, scan_id: str | None = None, *, up: str | None = None, units: str | None = None) -> Scene:
    """One scene of `source`, which is anything that `load_scenes` takes. `scan_id` chooses among several."""
    scenes = load_scenes(source, up=up, units=units)
    name, wanted = getattr(scenes, "source", "the scenes"), cell_text(scan_id)
    if not wanted and len(scenes) > 1:
        raise InputError(f"{name}: {len(scenes):,} scans; choose one with --scan-id, such as {next(iter(scenes))!r}")
    if wanted and wanted not in scenes:
        raise unknown_scan(wanted, scenes, name)
    return scenes[wanted or next(iter(scenes))]


def load_scenes(source: Any, *, up: str | None = None, units: str | None = None) -> Mapping[str, Scene]:
    """The scenes of a source by scan id, in metres with z up. Each is read when it is first asked for.

    Args:
        source: "example", a `Scene`, a mapping of scenes, an object table (a file, a DataFrame, a list of dicts or a
            dict of columns), a point cloud (a PLY, NPZ or GLB file, or a dict of arrays), a ScanNet scan's folder, a
            folder of scans or of scene files, or a list of these. A table and a point cloud of one scan are joined.
        up: The source's up axis: "z", "y", "x", "-z", "-y" or "-x". By default z, and y for GLB.
        units: Its unit of length: "m" (the default), "cm", "mm", "in" or "ft".
    """
    frame = Frame(up, units)
    if _is_scene_mapping(source):
        return source
    several = isinstance(source, list | tuple) and len(source) > 0 and not any(map(_is_object_record, source))
    sources = list(source) if several else [source]
    distinct = {os.path.abspath(item) if _is_path(item) else id(item): item for item in sources}.values()
    entries = [entry for item in distinct for entry in _entries(item, units)]
    name = " and ".join(dict.fromkeys(str(item) if _is_path(item) else "the scene data" for item in sources))
    return SceneCatalog(_pair_labels_with_cloud(entries), frame, name)


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_scene_mapping(source: Any) -> bool:
    if is_instance(source, CachedScenes):
        return True
    return isinstance(source, Mapping) and len(source) > 0 and is_instance(next(iter(source.values())), Scene)


def _is_cloud(source: Any) -> bool:
    return isinstance(source, Mapping) and "xyz" in find_arrays(source)


def _is_object_record(item: Any) -> bool:
    """A row of an object table has one label, where a whole table has a list of them."""
    if not isinstance(item, dict) or _is_scene_mapping(item):
        return False
    return any(isinstance(value, str) for key, value in item.items() if key != "scan_id") or not any(
        hasattr(value, "__len__") and not isinstance(value, str) for value in item.values()
    )


def _entries(source: Any, units: str | None) -> list[SceneEntry]:
    if isinstance(source, str) and source == "example":
        source = example_scene()
    if is_instance(source, Scene):
        source = {source.scan_id: source}
    if _is_scene_mapping(source):
        return [SceneEntry(key, key or "the scene", partial(source.__getitem__, key), usual_up=None) for key in source]
    if _is_path(source):
        if not os.fspath(source).strip() or "\0" in os.fspath(source):
            raise InputError(f"{source!r} is not the name of a scene file")
        with reporting_unreadable(source):
            return _path_entries(Path(source), units)
    if _is_cloud(source):
        scan_id = cell_text(source.get("scan_id")) or None
        cloud = cloud_from_arrays(source, "the point cloud")
        return [SceneEntry(scan_id, cloud.source, partial(scene_from_cloud, cloud, scan_id))]
    if isinstance(source, pd.DataFrame | Mapping | Sequence) and not isinstance(source, bytes):
        return _table_entries(object_table_in_memory(source), None, units)
    raise InputError(
        f"a scene cannot be read from {type(source).__name__}; give a path, a DataFrame, a list of dicts, "
        "or named arrays such as {'label': names, 'box': boxes}"
    )


def _path_entries(path: Path, units: str | None) -> list[SceneEntry]:
    if path.is_dir():
        return _folder_entries(path, units)
    path.stat()  # A missing file is reported now, not when its scan is asked for.
    suffix = path.suffix.lower()
    if path.name.endswith(MESH):
        return [_scan_entry(path.parent, path.name.removesuffix(MESH))]
    if suffix in CLOUD_READERS:
        return [SceneEntry(path.stem, str(path), partial(_read_cloud_scene, path))]
    if suffix == ".glb":
        return [SceneEntry(path.stem, str(path), partial(read_glb, path, path.stem), usual_up="y")]
    if suffix in UNREAD_SUFFIXES.split():
        raise InputError(f"{path}: {suffix} files are not read; save the scene as CSV, JSON, PLY, NPZ or GLB")
    return _table_entries(read_object_table(path), path.stem, units)


def _folder_entries(folder: Path, units: str | None) -> list[SceneEntry]:
    if scans := find_scans(folder):
        return [_scan_entry(scan_folder, scan_id) for scan_id, scan_folder in scans.items()]
    visible = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    if files := [path for path in visible if path.suffix.lower() in SCENE_SUFFIXES]:
        return [entry for path in files for entry in _path_entries(path, units)]
    raise InputError(f"{folder}: no ScanNet scan (*{MESH}) and no scene file ({', '.join(SCENE_SUFFIXES)}) in it")


def _scan_entry(folder: Path, scan_id: str) -> SceneEntry:
    return SceneEntry(scan_id, str(folder), partial(read_scan, folder, scan_id), usual_up=None)


def read_cloud(path: Path) -> Cloud:
    """The points of a PLY or NPZ file, with or without instance ids, in the file's own axes and units."""
    if path.suffix.lower() not in CLOUD_READERS:
        raise InputError(f"{path}: expected a point cloud in a {' or '.join(CLOUD_READERS)} file")
    with reporting_unreadable(path):
        return CLOUD_READERS[path.suffix.lower()](path)


def _read_cloud_scene(path: Path) -> Scene:
    return scene_from_cloud(read_cloud(path), path.stem)


def _table_entries(cells: Cells, default_scan_id: str | None, units: str | None) -> list[SceneEntry]:
    table = ObjectTable(cells, default_scan_id, units)
    fits_any_scan = table.labels_only and not table.names_scans
    return [
        SceneEntry(scan_id, table.describe(scan_id), partial(table.scene, scan_id), fits_any_scan=fits_any_scan)
        for scan_id in table.rows
    ]


def _pair_labels_with_cloud(entries: list[SceneEntry]) -> list[SceneEntry]:
    """A table that names no scan goes with the only other scan, if it has no boxes to stand by itself."""
    if len(entries) == 2:
        labels, cloud = sorted(entries, key=lambda entry: not entry.fits_any_scan)
        if labels.fits_any_scan:
            return [replace(labels, scan_id=cloud.scan_id), cloud]
    return entries
