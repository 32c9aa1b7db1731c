"""Raw point clouds, for the models that find the objects themselves."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..hub.remote_code import is_instance
from ..scene_loading import read_cloud
from .readers.cloud import Cloud
from .readers.npz import cloud_from_arrays
from .readers.scannet import MESH, find_scans, read_axis_alignment
from .units_and_axes import Frame


def load_cloud(source: Any, *, up: str | None = None, units: str | None = None) -> Cloud:
    """Float64 `xyz` in metres with z up, `rgb` in 0-255, and no instances.

    Args:
        source: A PLY or NPZ file, a ScanNet scan's folder, a dict with `xyz` and `rgb`, or an array (P, 6).
            A ScanNet mesh is aligned by the `.txt` file beside it, as a scan with instances is.
        up, units: As for `load_scenes`.
    """
    matrix, shift = Frame(up, units).matrix("z"), np.zeros(3)
    if is_instance(source, Cloud):
        cloud, name = source, source.name
    elif isinstance(source, str | os.PathLike):
        path = _only_mesh(Path(source)) if os.path.isdir(source) else Path(source)
        cloud, name = read_cloud(path), path.name.removesuffix(MESH) if path.name.endswith(MESH) else path.stem
        if path.name.endswith(MESH):
            alignment = read_axis_alignment(path.with_name(f"{name}.txt"))
            matrix, shift = alignment[:3, :3].T, alignment[:3, 3]
    elif isinstance(source, Mapping | np.ndarray):
        cloud, name = (
            cloud_from_arrays(source if isinstance(source, Mapping) else {"xyz": source}, "the point cloud"),
            None,
        )
    else:
        raise InputError(f"a point cloud cannot be read from {type(source).__name__}; give a path or arrays")
    rgb = cloud.checked_points()[:, 3:]
    if cloud.rgb is None:
        raise InputError(f"{cloud.source}: the points have no colours, which this model needs")
    return Cloud(cloud.source, cloud.xyz.astype(np.float64) @ matrix + shift, rgb, name=name)


def _only_mesh(folder: Path) -> Path:
    scans = find_scans(folder)
    if len(scans) != 1:
        raise InputError(f"{folder}: holds {len(scans):,} ScanNet scans; name one point cloud")
    [(scan_id, scan_folder)] = scans.items()
    return scan_folder / (scan_id + MESH)
