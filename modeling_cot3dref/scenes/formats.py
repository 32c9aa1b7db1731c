"""The formats that are read, and how a file's is told."""

import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from .readers.cloud import Cloud
from .readers.glb import read_glb
from .readers.las import read_las
from .readers.npz import read_npz
from .readers.obj import read_obj
from .readers.pcd import read_pcd
from .readers.ply import read_ply
from .readers.point_rows import read_bin, read_npy, read_point_text, starts_with_points
from .readers.table_files import JSON_SUFFIXES, read_start
from .readers.tools.arkitscenes import is_arkitscenes, read_arkitscenes
from .readers.tools.mmdet3d import is_mmdet3d, read_mmdet3d
from .readers.tools.replica import is_replica, read_replica
from .readers.tools.roomplan import is_roomplan, read_roomplan
from .readers.tools.spatiallm import is_spatiallm
from .readers.tools.thor import is_thor, read_thor
from .reading import Reading
from .scene import Scene


class PointFormat(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, Reading], Scene | Cloud]
    up: str = "z"


class ToolFormat(NamedTuple):
    """Told by the shape of its JSON, in a file or in memory."""

    name: str
    recognises: Callable[[Any], bool]
    read: Callable[[Any, str, Reading], Scene]


POINT_TEXT = PointFormat("XYZ text", (".xyz", ".xyzrgb", ".pts", ".asc"), read_point_text)
POINT_FORMATS = (
    PointFormat("PLY (Gaussian splats too)", (".ply",), read_ply),
    PointFormat("PCD", (".pcd",), read_pcd),
    PointFormat("LAS, LAZ", (".las", ".laz"), read_las),
    PointFormat("NPZ", (".npz",), read_npz),
    PointFormat("NPY", (".npy",), read_npy),
    POINT_TEXT,
    PointFormat("KITTI-style BIN", (".bin",), read_bin),
    PointFormat("GLB", (".glb",), read_glb, up="y"),
    PointFormat("OBJ", (".obj",), read_obj, up="y"),
)
TOOL_FORMATS = (
    ToolFormat("Apple RoomPlan", is_roomplan, read_roomplan),
    ToolFormat("AI2-THOR", is_thor, read_thor),
    ToolFormat("ARKitScenes", is_arkitscenes, read_arkitscenes),
    ToolFormat("Replica", is_replica, read_replica),
    ToolFormat("mmdetection3d", is_mmdet3d, read_mmdet3d),
)
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
CLOUD_SUFFIXES = tuple(suffix for kind in POINT_FORMATS for suffix in kind.suffixes)

# For a file picker: every suffix that a scene's files may have.
# For help texts: {kind of file: its formats}.
FORMAT_NAMES = {
    "a table of objects": ("CSV", "TSV", "JSON", "JSON Lines"),
    "another tool's boxes": (*(kind.name for kind in TOOL_FORMATS), "SpatialLM"),
    "a point cloud or mesh": (*(kind.name for kind in POINT_FORMATS), "a ScanNet scan"),
}

# Formats that people will try, and what to save them as.
_UNREAD = {
    ".xlsx .xls .ods .numbers .parquet": "save the table as CSV",
    ".usdz .usd .usda .usdc": "from RoomPlan, export the JSON; otherwise export GLB",
    ".gltf .fbx .stl .dae .blend .skp .ifc": "export the scene as GLB or OBJ",
    ".e57 .splat .ksplat .spz": "export the points as PLY or LAS",
    ".pth .pt .pkl .pickle": "they can run code, so save the arrays as NPZ or the boxes as JSON",
    ".zip .gz .tar .7z .rar": "unpack it",
    ".mtl": "give it with its OBJ file",
}


def point_format(path: Path) -> PointFormat | None:
    suffix = path.suffix.lower()
    if suffix == ".txt" and starts_with_points(read_start(path)):
        return POINT_TEXT
    return next((kind for kind in POINT_FORMATS if suffix in kind.suffixes), None)


def tool_format(document: Any) -> ToolFormat | None:
    return next((kind for kind in TOOL_FORMATS if kind.recognises(document)), None)


def is_scene_file(path: Path) -> bool:
    """For the files of a folder, where notes and lists may lie as well."""
    if path.suffix.lower() == ".txt":
        return bool(point_format(path)) or is_spatiallm(read_start(path))
    return path.suffix.lower() in (*TABLE_SUFFIXES, *CLOUD_SUFFIXES)


def refuse_other_kinds(path: Path) -> None:
    """What is no text at all would otherwise be reported as a faulty table."""
    suffix = path.suffix.lower()
    for suffixes, advice in _UNREAD.items():
        if suffix in suffixes.split():
            raise InputError(f"{path}: {suffix} files are not read; {advice}")
    media, start = mimetypes.guess_type(path.name)[0] or "", read_start(path)
    is_media = media.startswith(("image/", "video/", "audio/", "application/pdf")) or start.startswith("%PDF")
    is_wide_text = (
        "\0" in start and start.replace("\0", "").lstrip("\ufffd")[:8].isascii() and start[2:8].count("\0") > 1
    )
    if is_media or ("\0" in start and "\ufffd" in start and not is_wide_text):
        raise InputError(
            f"{path}: is a picture, a document or other binary data, not a 3D scene; "
            "give a table of boxes (CSV, JSON), a point cloud or a mesh"
        )
