"""The scans in a list of files and data, and which files belong together."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..hub.remote_code import is_instance
from ..limits import MAX_CLOUD_BYTES, check_limit
from .cache import CachedScenes
from .catalog import SceneEntry, reporting_unreadable
from .example import example_scene
from .formats import CLOUD_SUFFIXES, PointFormat, is_scene_file, point_format, refuse_other_kinds, tool_format
from .readers.cloud import Cloud
from .readers.npz import cloud_from_arrays, find_arrays
from .readers.obj import COMPANION_SUFFIXES
from .readers.object_table import ObjectTable, object_columns, object_table_in_memory
from .readers.scannet import ScanFiles, find_scans, gather_scans, read_scan
from .readers.table_files import START_BYTES, Columns, is_json, json_values, read_text, table_from_json, table_from_text
from .readers.table_values import Cells, cell_text
from .readers.tools.region_tables import is_region_table, room_names
from .readers.tools.spatiallm import is_spatiallm, read_spatiallm
from .reading import Reading
from .scene import Scene
from .stored import built_scenes


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def is_scene_mapping(source: Any) -> bool:
    if is_instance(source, CachedScenes):
        return True
    return isinstance(source, Mapping) and len(source) > 0 and is_instance(next(iter(source.values())), Scene)


def scene_entries(sources: Sequence[Any], reading: Reading) -> list[SceneEntry]:
    sources = [example_scene() if isinstance(item, str) and item == "example" else item for item in sources]
    sources = [built_scenes(item) or item for item in sources]
    paths = [_checked_path(item) for item in sources if is_path(item)]
    files = _Files([path for path in paths if not path.is_dir()], reading)
    entries = []
    for source in sources:
        if not is_path(source):
            entries += _data_entries(source, reading)
            continue
        with reporting_unreadable(source):
            entries += _folder_entries(Path(source), reading) if os.path.isdir(source) else files.entries(Path(source))
    return entries


def _checked_path(source: str | os.PathLike) -> Path:
    if not os.fspath(source).strip() or "\0" in os.fspath(source):
        raise InputError(f"{source!r} is not the name of a scene file")
    with reporting_unreadable(source):
        Path(source).stat()  # A missing file is reported now, not when its scan is asked for.
    return Path(source)


class _Files:
    """Files that were given together. Some of them only serve another."""

    def __init__(self, paths: Sequence[Path], reading: Reading) -> None:
        self.reading = reading
        with reporting_unreadable("the scene files"):
            self.scans = gather_scans(paths)
            self.region_tables = [path for path in paths if is_region_table(path)]
        self.serving = {path for scan in self.scans.values() for path in scan.parts.values()} - set(self.scans)
        self.serving |= set(self.region_tables) if len(self.region_tables) < len(paths) else set()
        if any(path.suffix.lower() == ".obj" for path in paths):
            self.serving |= {path for path in paths if path.suffix.lower() in COMPANION_SUFFIXES}

    def entries(self, path: Path) -> list[SceneEntry]:
        if path in self.serving:
            return []
        if path in self.scans:
            return [_scan_entry(self.scans[path])]
        if path in self.region_tables:
            raise InputError(f"{path}: lists rooms, not objects; give the table of objects that goes with it")
        if kind := point_format(path):
            return [SceneEntry(path.stem, str(path), partial(read_points, path, kind, self.reading), kind.up, True)]
        refuse_other_kinds(path)
        text, source = read_text(path), str(path)
        if is_spatiallm(text[:START_BYTES]):
            return [_tool_entry(read_spatiallm(text, source), path.stem, source)]
        columns = object_columns(source, self.reading)
        if is_json(path, text):
            values = json_values(text, source)
            if len(values) == 1 and (tool := tool_format(values[0][1])):
                return [_tool_entry(tool.read(values[0][1], source, self.reading), path.stem, source)]
            table = table_from_json(values, columns)
        else:
            table = table_from_text(text, columns)
        regions = room_names(path, self.region_tables) if "region_id" in table.columns else {}
        return _table_entries(Cells(table, source), columns, path.stem, self.reading, regions)


def read_points(path: Path, kind: PointFormat, reading: Reading) -> Scene | Cloud:
    """In the file's own axes and units. Only a mesh of named objects is a scene already."""
    with reporting_unreadable(path), np.errstate(invalid="ignore"):  # Points that are not finite are counted below.
        check_limit(path.stat().st_size, MAX_CLOUD_BYTES, "bytes", str(path))
        content = kind.read(path, reading)
    if isinstance(content, Scene):
        return replace(content, scan_id=path.stem)
    return replace(content.without_gaps(), name=path.stem, up=kind.up)


def _folder_entries(folder: Path, reading: Reading) -> list[SceneEntry]:
    if scans := find_scans(folder):
        return [_scan_entry(scan) for scan in scans]
    visible = [path for path in sorted(folder.iterdir()) if path.is_file() and not path.name.startswith(".")]
    if paths := list(filter(is_scene_file, visible)):
        files = _Files(paths, reading)
        return [entry for path in paths for entry in files.entries(path)]
    raise InputError(f"{folder}: no ScanNet scan, table (.csv, .json) or cloud ({', '.join(CLOUD_SUFFIXES)}) in it")


def _scan_entry(scan: ScanFiles) -> SceneEntry:
    return SceneEntry(scan.scan_id, str(scan.folder), partial(read_scan, scan), usual_up=None, has_points=True)


def _tool_entry(scene: Scene, scan_id: str | None, source: str) -> SceneEntry:
    """The format fixes the axes and the unit."""
    return SceneEntry(scan_id, source, partial(replace, scene, scan_id=scan_id), usual_up=None, is_unnamed=True)


def _table_entries(
    cells: Cells, columns: Columns, default_scan_id: str | None, reading: Reading, regions: Mapping[str, str]
) -> list[SceneEntry]:
    table = ObjectTable(cells, columns.headings, default_scan_id, reading, regions)
    kind = {"is_unnamed": not table.names_scans, "lacks_boxes": table.labels_only}
    return [SceneEntry(scan, table.describe(scan), partial(table.scene, scan), "z", **kind) for scan in table.rows]


def _data_entries(source: Any, reading: Reading) -> list[SceneEntry]:
    if is_instance(source, Scene):
        source = {source.scan_id: source}
    if is_scene_mapping(source):
        return [SceneEntry(key, key or "the scene", partial(source.__getitem__, key), usual_up=None) for key in source]
    if isinstance(source, Mapping) and "xyz" in find_arrays(source):
        cloud = cloud_from_arrays(source, "the point cloud").without_gaps()
        scan_id = cell_text(source.get("scan_id")) or None
        return [SceneEntry(scan_id, cloud.source, partial(replace, cloud, name=scan_id), has_points=True)]
    if tool := tool_format(source):
        return [_tool_entry(tool.read(source, f"the {tool.name} data", reading), None, f"the {tool.name} data")]
    if isinstance(source, pd.DataFrame | Mapping | Sequence) and not isinstance(source, bytes):
        columns = object_columns("the object table", reading)
        return _table_entries(object_table_in_memory(source, columns), columns, None, reading, {})
    raise InputError(
        f"a scene cannot be read from {type(source).__name__}; give a path, a DataFrame, a list of dicts, "
        "or named arrays such as {'label': names, 'box': boxes}"
    )
