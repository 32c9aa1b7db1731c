"""The Point Cloud Library's PCD files: text, binary or compressed."""

import struct
from itertools import islice
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...limits import MAX_CLOUD_BYTES, MAX_POINTS, check_limit
from ...storage.damage import reporting_damage
from ..reading import Reading
from .cloud import Cloud
from .libraries import library
from .point_fields import cloud_from_fields

MAX_HEADER_LINES, MAX_VALUES = 100, 2_000


def read_pcd(path: Path, reading: Reading) -> Cloud:
    pypcd4 = library("pypcd4", "cot3dref[clouds]", path)
    with reporting_damage(path, "not a PCD file, or cut off"), path.open("rb") as file:
        lines = []
        for line in islice(file, MAX_HEADER_LINES):
            lines.append(line.decode(errors="replace").strip())
            if line.startswith(b"DATA"):
                break
        header = pypcd4.MetaData.parse_header(lines)
        check_limit(header.points, MAX_POINTS, "points", str(path))
        check_limit(sum(header.count), MAX_VALUES, "values for a point", str(path))
        size = header.points * header.build_dtype().itemsize
        check_limit(size, MAX_CLOUD_BYTES, "bytes", str(path))
        if "compressed" in header.data.value:
            packed_size, unpacked_size = struct.unpack("<II", file.read(8))
            if unpacked_size != size or packed_size > path.stat().st_size:
                raise InputError(f"{path}: the file is cut off, or its sizes disagree with its header")
        rows = np.atleast_1d(pypcd4.PointCloud.from_path(path).pc_data)
    if len(rows) != header.points:
        raise InputError(f"{path}: has {len(rows):,} points, but its header says {header.points:,}; is it cut off?")
    return cloud_from_fields({name: rows[name] for name in rows.dtype.names or ()}, str(path), reading)
