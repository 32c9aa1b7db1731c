"""The vertices of a PLY file, with every property that they carry.

Mesh libraries build all faces before the size can be checked, and drop or renumber what is stored on the vertices.
"""

from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...errors import InputError
from ...limits import MAX_POINTS, check_limit
from ..notes import note
from ..reading import Reading
from .cloud import Cloud
from .point_fields import cloud_from_fields, instance_fields

MAX_HEADER_BYTES = 2**20
BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
SPLAT_COLORS = ("f_dc_0", "f_dc_1", "f_dc_2")
ZEROTH_HARMONIC = 0.5 / np.sqrt(np.pi)
FAINTEST_SPLAT = np.log(0.1 / 0.9)  # the logit of its opacity
CORNER_PROPERTIES = ("vertex_indices", "vertex_index")
_OLD_TYPE_NAMES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


@dataclass
class _Element:
    name: str
    count: int
    types: dict[str, np.dtype] = field(default_factory=dict)
    length_types: dict[str, np.dtype] = field(default_factory=dict)  # of the properties that are lists

    def instance_property(self, names: list[str]) -> str | None:
        return next((name for name in names if name in self.types and name not in self.length_types), None)

    @property
    def fewest_bytes(self) -> int:
        items = {name: 3 * (name in CORNER_PROPERTIES) for name in self.length_types}
        values = sum(items.get(name, 1) * dtype.itemsize for name, dtype in self.types.items())
        return self.count * (values + sum(dtype.itemsize for dtype in self.length_types.values()))


def read_ply(path: Path, reading: Reading) -> Cloud:
    """Instance ids may be on the vertices or on the faces. A header line `comment label ID NAME` names an object."""
    size = path.stat().st_size
    with path.open("rb") as file:
        order, elements, labels = _read_header(file, path)
        vertex, face = elements.get("vertex"), elements.get("face")
        if vertex is None or not set("xyz") <= vertex.types.keys() - vertex.length_types.keys():
            raise InputError(f"{path}: the header gives no vertices with x, y and z")
        check_limit(vertex.count, MAX_POINTS, "points", str(path))
        if order and size - file.tell() < sum(element.fewest_bytes for element in elements.values()):
            raise InputError(f"{path}: the file is cut off; it is shorter than its header says")
        names = instance_fields(reading)
        ids_on_faces = not vertex.instance_property(names) and face is not None and face.instance_property(names)
        wanted = {"vertex", "face"} if ids_on_faces else {"vertex"}
        rows: dict[str, np.ndarray] = {}
        for element in elements.values():
            if not wanted <= rows.keys():
                rows[element.name] = _read_element(file, element, order, size, path)
            elif not order and sum(1 for _ in islice(file, element.count)) < element.count:
                raise InputError(f"{path}: the file is cut off in the {element.name} rows")
    fields = {name: rows["vertex"][name] for name in vertex.types if name not in vertex.length_types}
    cloud = replace(cloud_from_fields(fields, str(path), reading), labels=labels)
    if {*SPLAT_COLORS, "opacity"} <= fields.keys():
        return _splat_centres(cloud, fields)
    return _with_face_instances(cloud, rows["face"], ids_on_faces) if ids_on_faces else cloud


def _splat_centres(cloud: Cloud, fields: dict[str, np.ndarray]) -> Cloud:
    """Gaussian splats have their colour as spherical harmonics. The faint ones are haze, not surfaces."""
    colors = 0.5 + ZEROTH_HARMONIC * np.stack([fields[name] for name in SPLAT_COLORS], axis=1)
    kept = fields["opacity"] > FAINTEST_SPLAT
    if not kept.all():
        note(f"{cloud.source}: left out {(~kept).sum():,} of {len(kept):,} splats, which are nearly transparent")
    return replace(cloud, rgb=np.nan_to_num(colors).clip(0, 1)).select(kept)


def _read_header(file: BinaryIO, path: Path) -> tuple[str, dict[str, _Element], dict[str, str]]:
    """The byte order (empty for text), the elements and the labels. Leaves `file` at the first row."""
    if file.readline(16).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise InputError(f"{path}: not a PLY file")
    order = ""
    elements: list[_Element] = []
    labels: dict[str, str] = {}
    for number, line in enumerate(iter(lambda: file.readline(max(MAX_HEADER_BYTES - file.tell(), 0)), b""), start=2):
        try:
            match line.decode(errors="replace").split():
                case ["end_header"]:
                    return order, {element.name: element for element in elements}, labels
                case ["format", encoding, _]:
                    order = BYTE_ORDERS[encoding]
                case ["element", name, count] if count.isdecimal() and len(count) < 19:
                    elements.append(_Element(name.lower(), int(count)))
                case ["property", *types, name] if len(types) == 1 or (len(types) == 3 and types[0] == "list"):
                    name = name.lower().removeprefix("scalar_")  # CloudCompare's prefix
                    if name in elements[-1].types:
                        raise ValueError(name)
                    elements[-1].types[name] = _number_type(types[-1], order)
                    if len(types) == 3:
                        elements[-1].length_types[name] = _number_type(types[1], order)
                case ["comment", "label", object_id, *words]:
                    labels[object_id] = " ".join(words)
                case [] | ["comment" | "obj_info", *_]:
                    pass
                case _:
                    raise ValueError(line)
        except (LookupError, TypeError, ValueError, SyntaxError):
            raise InputError(f"{path}, line {number}: cannot read the PLY header at {line.strip()!r:.60}") from None
    raise InputError(f"{path}: the file is cut off in its header")


def _number_type(name: str, order: str) -> np.dtype:
    if not name.isalnum() or (dtype := np.dtype(_OLD_TYPE_NAMES.get(name, name))).kind not in "iuf":
        raise ValueError(name)
    return np.dtype(order + dtype.char)


def _read_element(file: BinaryIO, element: _Element, order: str, size: int, path: Path) -> np.ndarray:
    """A structured array of the element's rows. Each list must be as long as it is in the first row."""
    if not element.count or not element.types:
        return np.zeros(0, list(element.types.items()))
    try:
        dtype = _row_type(file, element, binary=bool(order))
        if order:
            fitting = min(element.count, (size - file.tell()) // dtype.itemsize)
            rows = np.frombuffer(file.read(fitting * dtype.itemsize), dtype)
        else:
            lines = islice((line for line in file if not line.isspace()), element.count)
            rows = np.loadtxt(lines, dtype, comments=None, ndmin=1)
    except (ValueError, IndexError, OverflowError) as error:
        cause = str(error).partition(";")[0]
        raise InputError(f"{path}: the {element.name} rows are damaged or cut off ({cause:.120})") from None
    if any(np.ptp(rows[f"{name} length"]) for name in element.length_types if len(rows)):
        raise InputError(f"{path}: the {element.name} rows differ in length; triangulate the mesh")
    if len(rows) < element.count:
        raise InputError(f"{path}: the file is cut off after {len(rows):,} of {element.count:,} {element.name} rows")
    return rows


def _row_type(file: BinaryIO, element: _Element, binary: bool) -> np.dtype:
    start = file.tell()
    first_row = file.read(2**16)
    file.seek(start)
    if not first_row.strip() and not binary:
        raise ValueError("there are none")
    fields: list[tuple] = []
    words = 0
    for name, dtype in element.types.items():
        if (length_type := element.length_types.get(name)) is not None:
            offset = np.dtype(fields).itemsize
            length = int(np.frombuffer(first_row, length_type, 1, offset)[0] if binary else first_row.split()[words])
            if not 0 <= length < 256:
                raise ValueError(f"a list of {length} values")
            fields += [(f"{name} length", length_type), (name, dtype, (length,))]
            words += 1 + length
        else:
            fields.append((name, dtype))
            words += 1
    return np.dtype(fields)


def _with_face_instances(cloud: Cloud, faces: np.ndarray, instance_property: str) -> Cloud:
    """A vertex counts once for each object whose faces meet in it."""
    corners = next((faces[name] for name in CORNER_PROPERTIES if name in (faces.dtype.names or ())), np.zeros(0))
    if corners.ndim != 2 or not ((corners >= 0) & (corners < len(cloud.xyz))).all():
        raise InputError(f"{cloud.source}: the faces do not name vertices of the file")
    ids, face_objects = np.unique(faces[instance_property], return_inverse=True)
    pairs = np.unique(face_objects[:, None] * len(cloud.xyz) + corners.astype(np.int64))
    objects, vertices = np.divmod(pairs, len(cloud.xyz))
    rgb = None if cloud.rgb is None else cloud.rgb[vertices]
    return replace(cloud, xyz=cloud.xyz[vertices], rgb=rgb, instances=ids[objects])
