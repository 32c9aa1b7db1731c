"""LAS and LAZ files, as laser scanners and surveys write them."""

import re
import struct
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_CLOUD_BYTES, MAX_POINTS, check_limit
from ...storage.damage import reporting_damage
from ..notes import note
from ..reading import Reading
from .cloud import Cloud
from .libraries import library
from .point_fields import cloud_from_fields

# GeoTIFF's keys and codes.
MODEL_KEY, PLAN_UNIT_KEY, HEIGHT_UNIT_KEY, GEOGRAPHIC = 1024, 3076, 4099, 2
METRES_PER_CODE = {9001: 1.0, 9002: 0.3048, 9003: 1200 / 3937}
_WKT_LENGTH_UNIT = re.compile(r'UNIT\["[^"]*(?:met|foot|feet)[^"]*",\s*(\d+\.?\d*)', re.IGNORECASE)
_RECORD_COUNTS = struct.Struct("<96xII")  # where the points start, and how many records stand before them
RECORD_HEADER_BYTES = 54
_DECOMPRESS = (
    "import laspy, sys; sys.stdout.buffer.write(laspy.open(sys.argv[1], read_evlrs=False).read_points(-1).array)"
)


def read_las(path: Path, reading: Reading) -> Cloud:
    """In metres, if the file names its unit and the user does not."""
    laspy = library("laspy", "cot3dref[clouds]", path)
    with reporting_damage(path, "not a LAS or LAZ file, or cut off"), path.open("rb") as file:
        start, records = _RECORD_COUNTS.unpack(file.read(_RECORD_COUNTS.size))
        if not records * RECORD_HEADER_BYTES <= start <= path.stat().st_size:  # laspy would try to read them all.
            raise InputError(f"{path}: not a LAS or LAZ file, or cut off")
        file.seek(0)
        reader = laspy.open(file, read_evlrs=False)
        header = reader.header
        check_limit(header.point_count, MAX_POINTS, "points", str(path))
        check_limit(header.point_count * header.point_format.size, MAX_CLOUD_BYTES, "bytes", str(path))
        points = _decompress(laspy, header, path) if header.are_points_compressed else reader.read_points(-1)
        names = {"red", "green", "blue"} & set(header.point_format.dimension_names)
        fields = {
            name: np.asarray(points[name]) for name in (*"xyz", *names, *header.point_format.extra_dimension_names)
        }
        scales = np.ones(3) if reading.units else _metres_per_unit(header.vlrs, path)
    if len(points) < header.point_count:
        raise InputError(f"{path}: the file is cut off after {len(points):,} of {header.point_count:,} points")
    cloud = cloud_from_fields(fields, str(path), reading)
    if (scales != 1).any():
        note(f"{path}: converted to metres from its own unit of {scales[scales != 1][0]:.4g} m")
    # Some point formats have room for colours whether or not the scanner saw any.
    return replace(cloud, xyz=cloud.xyz * scales, rgb=cloud.rgb if cloud.rgb is not None and cloud.rgb.any() else None)


def _decompress(laspy: Any, header: Any, path: Path) -> Any:
    """In a process of its own, since lazrs ends the process on some damaged files instead of raising an error."""
    library("lazrs", "cot3dref[clouds]", path)
    run = subprocess.run([sys.executable, "-P", "-c", _DECOMPRESS, path], stdin=subprocess.DEVNULL, capture_output=True)
    if run.returncode:
        raise InputError(f"{path}: the compressed points are damaged or cut off")
    rows = np.frombuffer(run.stdout, header.point_format.dtype())
    return laspy.ScaleAwarePointRecord(rows, header.point_format, header.scales, header.offsets)


def _metres_per_unit(records: Any, path: Path) -> np.ndarray:
    """(3,) from the coordinate system, in GeoTIFF keys or in well-known text."""
    keys = {key.id: key.value_offset for record in records for key in getattr(record, "geo_keys", ())}
    text = "".join(getattr(record, "string", "") for record in records.get("WktCoordinateSystemVlr"))
    if keys.get(MODEL_KEY) == GEOGRAPHIC or text.startswith("GEOG"):
        raise InputError(f"{path}: x and y are in degrees; project the cloud to a system in metres first")
    written = [float(unit) for unit in _WKT_LENGTH_UNIT.findall(re.sub(r"(ELLIPSOID|PARAMETER)\[.*?\]", "", text))]
    plan = METRES_PER_CODE.get(keys.get(PLAN_UNIT_KEY, 0), written[0] if written else 1.0)
    return np.array([plan, plan, METRES_PER_CODE.get(keys.get(HEIGHT_UNIT_KEY, 0), written[-1] if written else plan)])
