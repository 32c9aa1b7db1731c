"""Point clouds held as named arrays, in an NPZ file or in memory."""

import math
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_CLOUD_BYTES, MAX_OBJECTS, MAX_POINTS, check_limit
from ..reading import Reading
from .cloud import INSTANCE_NAMES, Cloud, number_instances
from .table_values import cell_text

ARRAY_NAMES = {
    "xyz": ("xyz", "points", "coord", "coords", "positions", "vertices"),
    "rgb": ("rgb", "color", "colors", "colour", "colours"),
    "object_id": (*INSTANCE_NAMES, "object_ids"),
    "labels": ("labels", "label", "names"),
}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, SyntaxError, TokenError, TypeError)


def find_arrays(keys: Iterable[Any]) -> dict[str, Any]:
    """{our name: the key that stands for it}"""
    keys = {str(key).lower().removesuffix(".npy"): key for key in keys}
    return {ours: keys[name] for ours, names in ARRAY_NAMES.items() for name in reversed(names) if name in keys}


def read_npz(path: Path, reading: Reading) -> Cloud:
    try:
        with zipfile.ZipFile(path) as archive:
            members = find_arrays(archive.namelist()).values()
            for member in members:
                check_array(archive.open(member), f"{path}, {member}")
            arrays = {member: np.lib.format.read_array(archive.open(member), allow_pickle=False) for member in members}
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path}: not an NPZ file, or cut off") from None
    return cloud_from_arrays(arrays, str(path))


def check_array(file: IO[bytes], where: str) -> None:
    """Reads only the header of an NPY file."""
    major, _ = np.lib.format.read_magic(file)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0)(file)
    if dtype.hasobject:
        raise InputError(f"{where}: pickled arrays are not opened; save text with np.array(names, dtype=str)")
    check_limit(max(shape, default=0), MAX_POINTS, "points", where)
    check_limit(math.prod(shape) * dtype.itemsize, MAX_CLOUD_BYTES, "bytes", where)


def cloud_from_arrays(arrays: Mapping[str, Any], source: str) -> Cloud:
    try:
        found = {name: np.asarray(arrays[key]) for name, key in find_arrays(arrays).items()}
    except ValueError:
        raise InputError(f"{source}: the rows of an array differ in length") from None
    if "xyz" not in found:
        raise InputError(f"{source}: no array named xyz; a point cloud needs one")
    xyz, rgb, instances = found["xyz"], found.get("rgb"), found.get("object_id")
    count = len(xyz) if xyz.ndim else 0
    check_limit(count, MAX_POINTS, "points", source)
    shapes: dict[str, list[tuple[int, ...]]] = {
        "xyz": [(count, 3), (count, 6)],
        "rgb": [(count, 3), (count, 4)],
        "object_id": [(count,), (count, 1)],
    }
    for name in [name for name in shapes if name in found]:
        if found[name].shape not in shapes[name]:
            raise InputError(f"{source}: {name} has shape {found[name].shape}; expected {shapes[name][0]}")
        if found[name].dtype.kind not in ("iufUS" if name == "object_id" else "iuf"):
            raise InputError(f"{source}: {name} holds {found[name].dtype}; expected numbers")
    if rgb is None and xyz.shape[1] == 6:
        rgb = xyz[:, 3:]
    labels = {}
    if instances is not None:
        instances = instances.reshape(count)
        if "labels" in found and found["labels"].dtype.kind in "USO":  # Numbers there are classes without names.
            labels = _labels_by_id(found["labels"].reshape(-1), instances, source)
    return Cloud(source, xyz[:, :3], None if rgb is None else rgb[:, :3], instances, labels)


def _labels_by_id(labels: np.ndarray, instances: np.ndarray, source: str) -> dict[str, str]:
    """`labels` has a name for each point, for each object in the order of the ids, or at the index of each id."""
    ids, positions = number_instances(instances)
    check_limit(len(ids), MAX_OBJECTS, "objects", source)
    if len(labels) == len(instances):
        seen, first_points = np.unique(positions, return_index=True)
        names = labels[first_points[seen >= 0]]
        if ids and (differs := (labels != names[positions]) & (positions >= 0)).any():
            raise InputError(f"{source}: the points of object_id {ids[positions[differs.argmax()]]} differ in label")
    elif len(labels) == len(ids):
        names = labels
    elif all(name.isdecimal() and int(name) < len(labels) for name in ids):
        names = labels[[int(name) for name in ids]]
    else:
        raise InputError(f"{source}: {len(labels)} labels fit neither {len(ids)} objects nor {len(instances)} points")
    return dict(zip(ids, map(cell_text, names), strict=True))
