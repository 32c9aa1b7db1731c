"""Scans in the layout of ScanNet's release."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_OBJECTS, MAX_POINTS, check_limit
from ..scene import Scene
from .cloud import SEGMENT_FIRST, Cloud, scene_from_cloud
from .ply import read_ply
from .table_files import read_text

MESH = "_vh_clean_2.ply"
SEGMENTS = "_vh_clean_2.0.010000.segs.json"
AGGREGATION = ".aggregation.json"  # `_vh_clean.aggregation.json` belongs to the high-resolution mesh.


def find_scans(folder: Path) -> dict[str, Path]:
    """{scan id: its folder}, for a scan's folder, a folder of them, or the release's root."""
    for pattern in ("*", "scans/*/*", "*/*"):
        scans = {
            path.name.removesuffix(suffix): path.parent
            for suffix in (MESH, SEGMENTS)
            for path in folder.glob(pattern + suffix)
            if not path.name.startswith(".")
        }
        if scans:
            return dict(sorted(scans.items()))
    return {}


def read_scan(folder: Path, scan_id: str) -> Scene:
    """The axis-aligned scan. A vertex that several objects share is repeated, so that each has all its points."""
    if missing := [scan_id + end for end in (MESH, SEGMENTS, AGGREGATION) if not (folder / (scan_id + end)).is_file()]:
        raise InputError(
            f"{folder}: no {' or '.join(missing)}; a scan needs its mesh and its instance annotation, "
            f"or else {SEGMENT_FIRST}"
        )
    mesh = read_ply(folder / (scan_id + MESH))
    segments = _read_segments(folder / (scan_id + SEGMENTS), len(mesh.xyz))
    labels, members = _read_objects(folder / (scan_id + AGGREGATION), segments)
    alignment = read_axis_alignment(folder / f"{scan_id}.txt")

    member_vertices = np.concatenate(list(members.values()))
    background = np.flatnonzero(np.bincount(member_vertices, minlength=len(segments)) == 0)
    vertices = np.concatenate([member_vertices, background])
    instances = np.repeat([*members, -1], [*map(len, members.values()), len(background)])
    mesh_order = np.argsort(vertices, kind="stable")
    vertices, instances = vertices[mesh_order], instances[mesh_order]
    xyz = mesh.checked_points()[vertices, :3] @ alignment[:3, :3].T + alignment[:3, 3]
    rgb = None if mesh.rgb is None else mesh.rgb[vertices]
    return scene_from_cloud(Cloud(mesh.source, xyz, rgb, instances, labels), scan_id)


def read_axis_alignment(path: Path) -> np.ndarray:
    """(4, 4) for column vectors; the identity where a scan has none."""
    for number, line in enumerate(read_text(path).splitlines() if path.exists() else [], start=1):
        key, _, value = line.partition("=")
        if key.strip() == "axisAlignment":
            try:
                return np.asarray_chkfinite(value.split(), dtype=np.float64).reshape(4, 4)
            except ValueError:
                raise InputError(f"{path}, line {number}: axisAlignment needs 16 numbers") from None
    return np.eye(4)


def _read_list(path: Path, key: str) -> list[Any]:
    text = read_text(path)
    try:
        return list(json.loads(text)[key])
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not valid JSON, or cut off") from None
    except (KeyError, TypeError):
        raise InputError(f"{path}: no list named {key}") from None


def _read_segments(path: Path, vertex_count: int) -> np.ndarray:
    """(P,) each vertex's segment."""
    segments = _read_list(path, "segIndices")
    if len(segments) != vertex_count:
        raise InputError(f"{path}: {len(segments):,} segIndices, but the mesh has {vertex_count:,} vertices")
    try:
        return np.fromiter(segments, dtype=np.int64)
    except (ValueError, TypeError, OverflowError):
        raise InputError(f"{path}: segIndices must be whole numbers") from None


def _read_objects(path: Path, segments: np.ndarray) -> tuple[dict[str, str], dict[int, np.ndarray]]:
    """The label and the vertices of each objectId."""
    groups = _read_list(path, "segGroups")
    check_limit(len(groups), MAX_OBJECTS, "objects", str(path))
    if not groups:
        raise InputError(f"{path}: the scan has no objects")
    distinct_segments, vertex_segments = np.unique(segments, return_inverse=True)
    labels, members, point_count = {}, {}, 0
    for position, group in enumerate(groups):
        where = f"{path}, segGroups[{position}]"
        try:
            object_id, label = int(group["objectId"]), group["label"].strip()
            own_segments = np.fromiter(group["segments"], dtype=np.int64)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise InputError(f"{where}: expected an objectId, a label and a list of segments") from None
        if object_id in members or object_id < 0:
            raise InputError(f"{where}: objectId {object_id} is negative or already used")
        labels[str(object_id)] = label
        members[object_id] = np.flatnonzero(np.isin(distinct_segments, own_segments)[vertex_segments])
        if not len(members[object_id]):
            raise InputError(f"{where}: none of its segments is in the mesh; are the files from one scan?")
        point_count += len(members[object_id])
        check_limit(point_count, MAX_POINTS, "points", where)
    return labels, members
