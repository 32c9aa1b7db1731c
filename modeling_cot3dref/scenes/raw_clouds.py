"""Raw point clouds, for the models that find the objects themselves."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..hub.remote_code import is_instance
from .catalog import reporting_unreadable
from .formats import CLOUD_SUFFIXES, point_format
from .readers.cloud import Cloud
from .readers.npz import cloud_from_arrays
from .readers.point_fields import cloud_from_columns
from .readers.scannet import find_scans, gather_scans, read_mesh
from .reading import Reading
from .sources import read_points


def load_cloud(source: Any, **reading: Any) -> Cloud:
    """Float64 `xyz` in metres with z up, `rgb` in 0-255 or None, and no instances.

    Args:
        source: The file of a cloud or a mesh, a ScanNet scan's folder, a dict with `xyz` and `rgb`, or an array (P, 6).
            A ScanNet mesh is aligned by the `.txt` file beside it, as a scan with instances is.
        reading: As for `load_scenes`.
    """
    return Reading.of(reading).frame.convert_cloud(replace(read_cloud(source, **reading), instances=None, labels={}))


def read_cloud(source: Any, **reading: Any) -> Cloud:
    """As `load_cloud`, but in the source's own axes and units."""
    if is_instance(source, Cloud):
        return source
    if isinstance(source, str | os.PathLike):
        with reporting_unreadable(source):
            return _read_path(Path(source), Reading.of(reading))
    if isinstance(source, Mapping):
        return cloud_from_arrays(source, "the point cloud").without_gaps()
    if isinstance(source, np.ndarray):
        return cloud_from_columns(source, "the point cloud").without_gaps()
    raise InputError(f"a point cloud cannot be read from {type(source).__name__}; give a path or arrays")


def _read_path(path: Path, reading: Reading) -> Cloud:
    path.stat()
    scans = find_scans(path) if path.is_dir() else list(gather_scans([path]).values())
    if len(scans) == 1:
        return read_mesh(scans[0])
    if path.is_dir():
        raise InputError(f"{path}: holds {len(scans):,} ScanNet scans; name one point cloud")
    if not (kind := point_format(path)):
        raise InputError(f"{path}: expected a point cloud or a mesh ({', '.join(CLOUD_SUFFIXES)})")
    content = read_points(path, kind, reading)
    if isinstance(content, Cloud):
        return content
    assert content.points is not None
    rgb = None if content.colors is None else content.points[:, 3:]
    return Cloud(str(path), content.points[:, :3], rgb, name=path.stem, up=kind.up)
