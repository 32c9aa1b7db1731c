"""Wavefront OBJ meshes, with the MTL file and the textures that lie beside them."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np

from ...limits import MAX_OBJECTS, MAX_POINTS, MAX_TABLE_BYTES, check_limit
from ...storage.damage import reporting_damage
from ..reading import Reading
from ..scene import Scene
from .cloud import Cloud
from .libraries import library
from .meshes import Surface, mesh_content, to_linear

COMPANION_SUFFIXES = (".mtl", ".jpg", ".jpeg", ".png")
MAX_OBJ_BYTES = 2 * MAX_TABLE_BYTES


class _Companions:
    """The files that an OBJ names. Only its own folder, and one below it, are looked in."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __getitem__(self, name: str) -> bytes:
        *folders, last = re.split(r"[/\\]", name.strip())
        below = [self.folder / part / last for part in folders[-1:] if part != ".."]
        for path in (*below, self.folder / last):
            if path.suffix.lower() in COMPANION_SUFFIXES and path.is_file() and path.stat().st_size < MAX_TABLE_BYTES:
                return path.read_bytes()
        raise FileNotFoundError(name)

    get = __getitem__


def read_obj(path: Path, reading: Reading) -> Scene | Cloud:
    """Each `o` is an object; in a file that has at most one, each `g` is."""
    trimesh = library("trimesh", "trimesh", path)
    check_limit(path.stat().st_size, MAX_OBJ_BYTES, "bytes", str(path))
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    check_limit(text.count("\nv "), MAX_POINTS, "points", str(path))
    keyword = "o" if len(re.findall(r"^o[ \t]", text, re.MULTILINE)) > 1 else "g"
    numbers = {"": 0}

    def numbered(line: re.Match) -> str:
        """trimesh changes names, so it is given names that say which object they are."""
        return f"o part{numbers.setdefault(line[2].strip(), len(numbers))}part" if line[1] == keyword else ""

    text = re.sub(r"^([og])[ \t](.*)", numbered, text, flags=re.MULTILINE)
    check_limit(len(numbers) - 1, MAX_OBJECTS, "objects", str(path))
    with reporting_damage(path, "not an OBJ file, or cut off"):
        options = {"resolver": _Companions(path.parent), "split_objects": True, "group_material": True}
        loaded = trimesh.load_scene(io.StringIO(text), file_type="obj", process=False, **options)
        surfaces = [_surface(name, geometry) for name, geometry in loaded.geometry.items() if len(geometry.vertices)]
        owners = {surface.owner for surface in surfaces}
        return mesh_content(surfaces, {number: name for name, number in numbers.items() if number in owners}, str(path))


def _surface(name: str, geometry: Any) -> Surface:
    visual, texture, uv = geometry.visual, None, None
    rgb = np.full(3, np.nan)
    if visual.kind == "vertex" and len(visual.vertex_colors):
        rgb = visual.vertex_colors[:, :3]
    elif visual.kind == "texture" and visual.material.kwargs:  # Else the MTL file is missing, and trimesh made one up.
        texture, uv = visual.material.image, visual.uv
        rgb = visual.material.diffuse[:3] if texture is None or uv is None else np.full(3, 255)
    owner = re.search(r"part(\d+)part", name)
    vertices, faces = np.asarray(geometry.vertices), np.asarray(getattr(geometry, "faces", np.zeros((0, 3), int)))
    tints = np.broadcast_to(to_linear(rgb), vertices.shape)
    return Surface(int(owner[1]) if owner else 0, vertices, faces, tints, texture, uv)
