"""Scans in the layout of ScanNet's release."""

import glob
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...limits import MAX_CLOUD_BYTES, MAX_OBJECTS, MAX_POINTS, check_limit
from ..reading import Reading
from ..scene import Scene
from .cloud import Cloud, scene_from_cloud
from .ply import read_ply
from .table_files import read_start, read_text

MESH = "_vh_clean_2.ply"
SEGMENTS = "_vh_clean_2.0.010000.segs.json"
AGGREGATION = ".aggregation.json"  # `_vh_clean.aggregation.json` belongs to the high-resolution mesh.
INFO = ".txt"
# A browser numbers a second download: `name (1).ply`.
_COPY_MARK = re.compile(r"( ?\(\d+\)| - Copy| copy)+(?=\.\w+$)")
_INFO_LINE = re.compile(r"^\s*(axisAlignment|colorHeight|numDepthFrames|sceneType)\s*=", re.MULTILINE)


class ScanFiles(NamedTuple):
    """`parts` has the files that are there, by the end of their name."""

    scan_id: str
    folder: Path
    parts: dict[str, Path]


def _group(paths: Iterable[Path]) -> dict[str, ScanFiles]:
    """By scan id. Every `.txt` file counts. Of two copies of a file, the one with the plain name is taken."""
    scans: dict[str, ScanFiles] = {}
    for path in sorted(paths, key=lambda path: len(path.name)):
        name = _COPY_MARK.sub("", path.name)
        end = next((end for end in (MESH, SEGMENTS, AGGREGATION, INFO) if name.endswith(end)), None)
        if end and not name.startswith(".") and not name.endswith("_vh_clean" + AGGREGATION):
            scan_id = name.removesuffix(end)
            scans.setdefault(scan_id, ScanFiles(scan_id, path.parent, {})).parts.setdefault(end, path)
    return scans


def find_scans(folder: Path) -> list[ScanFiles]:
    """Those of a scan's folder, a folder of them, or the release's root."""
    for pattern in ("*", "scans/*/*", "*/*"):
        scans = [scan for _, scan in sorted(_group(folder.glob(pattern)).items()) if scan.parts.keys() - {INFO}]
        if scans:
            return scans
    return []


def _may_be_part(path: Path) -> bool:
    """Other tools name their text files after the scan too."""
    return path.suffix != INFO or bool(_INFO_LINE.search(read_start(path)))


def gather_scans(paths: Sequence[Path]) -> dict[Path, ScanFiles]:
    """The scans that these files are parts of, each under one of them. The other parts may lie beside them."""
    scans = {}
    for scan in _group(filter(_may_be_part, paths)).values():
        beside = _group(filter(_may_be_part, scan.folder.glob(f"{glob.escape(scan.scan_id)}*")))
        first = min(scan.parts.values(), key=paths.index)
        scans[first] = scan._replace(parts=beside.get(scan.scan_id, scan).parts | scan.parts)
    meshes = [path for path in paths if path.suffix.lower() == ".ply"]
    if len(scans) == len(meshes) == 1 and not _group(meshes):  # It was renamed; its vertices are counted on reading.
        next(iter(scans.values())).parts.setdefault(MESH, meshes[0])
    return scans


def read_mesh(scan: ScanFiles) -> Cloud:
    """The axis-aligned vertices, without instances."""
    if MESH not in scan.parts:
        found = ", ".join(path.name for path in scan.parts.values())
        raise InputError(f"{scan.folder}: no {scan.scan_id}{MESH}; a ScanNet scan needs that mesh beside {found}")
    check_limit(scan.parts[MESH].stat().st_size, MAX_CLOUD_BYTES, "bytes", str(scan.parts[MESH]))
    mesh = read_ply(scan.parts[MESH], Reading())
    alignment = _read_axis_alignment(scan.parts[INFO]) if INFO in scan.parts else np.eye(4)
    xyz = mesh.checked_points()[:, :3] @ alignment[:3, :3].T + alignment[:3, 3]
    return replace(mesh, xyz=xyz, instances=None, name=scan.scan_id, up=None)


def read_scan(scan: ScanFiles) -> Scene | Cloud:
    """A vertex that several objects share is repeated, so that each has all its points. A mesh alone is a raw cloud."""
    mesh = read_mesh(scan)
    missing = [scan.scan_id + end for end in (SEGMENTS, AGGREGATION) if end not in scan.parts]
    if len(missing) == 2:
        return mesh
    if missing:
        raise InputError(f"{scan.folder}: no {missing[0]}; a scan needs both files of its instance annotation")
    segments = _read_segments(scan.parts[SEGMENTS], len(mesh.xyz))
    labels, members = _read_objects(scan.parts[AGGREGATION], segments)

    member_vertices = np.concatenate(list(members.values()))
    background = np.flatnonzero(np.bincount(member_vertices, minlength=len(segments)) == 0)
    vertices = np.concatenate([member_vertices, background])
    instances = np.repeat([*members, -1], [*map(len, members.values()), len(background)])
    mesh_order = np.argsort(vertices, kind="stable")
    vertices, instances = vertices[mesh_order], instances[mesh_order]
    return scene_from_cloud(replace(mesh.select(vertices), instances=instances, labels=labels), scan.scan_id)


def _read_axis_alignment(path: Path) -> np.ndarray:
    """(4, 4) for column vectors; the identity where a scan has none."""
    for number, line in enumerate(read_text(path).splitlines(), start=1):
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
