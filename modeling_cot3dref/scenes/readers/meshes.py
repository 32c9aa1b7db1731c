"""Meshes as points: one object for each named part, or else one raw cloud."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...limits import MAX_OBJECTS, check_limit
from ..scene import Scene
from .cloud import UNKNOWN_COLOR, Cloud, scene_from_cloud
from .table_values import parse_ids

SURFACE_SAMPLES = 1024  # of each part of an object
RAW_SAMPLES = 300_000  # of a whole mesh without objects
_COPY_NUMBER = re.compile(r"[\s_.#(-]*\d+\)?$")
_EXPORTERS_NAMES = re.compile(
    r"|chunk|default|geometry|group|material|mesh|model|node|object|primitive|root|rootnode|scan|scene|submesh|tile|world"
)


class Surface(NamedTuple):
    """One part of a mesh, with colours as glTF defines them.

    Attributes:
        owner: The number of the object that it belongs to.
        vertices: (V, 3)
        faces: (F, 3); none for a part that is only points.
        tints: (V, 3) linear light in 0-1, or NaN where there is neither a colour nor a texture.
        texture: A PIL image, which the tints multiply.
        uv: (V, 2) where each vertex lies in it, with v upwards.
    """

    owner: int
    vertices: np.ndarray
    faces: np.ndarray
    tints: np.ndarray
    texture: Any = None
    uv: np.ndarray | None = None

    @property
    def areas(self) -> np.ndarray:
        first, second, third = self.vertices[self.faces].transpose(1, 0, 2)
        return np.nan_to_num(np.linalg.norm(np.cross(second - first, third - first), axis=1), posinf=0) / 2


def to_linear(rgb: np.ndarray) -> np.ndarray:
    """From sRGB in 0-255."""
    shares = rgb / 255
    return np.where(shares <= 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)


def _to_srgb(light: np.ndarray) -> np.ndarray:
    light = light.clip(0, 1)
    return (255 * np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)).round(3)


def label_of(name: str) -> str:
    """`Chair.001` is a chair. The names that exporters give by themselves are no labels."""
    while (shorter := _COPY_NUMBER.sub("", name[:200])) != name:
        name = shorter
    return "" if _EXPORTERS_NAMES.fullmatch(name.lower()) else name


def mesh_content(surfaces: Sequence[Surface], names: Mapping[int, str], source: str) -> Scene | Cloud:
    """In the file's own axes. `names` are those of the owners."""
    if not surfaces:
        raise InputError(f"{source}: holds no mesh")
    if len(names) < 2 or not any(map(label_of, names.values())):
        areas = np.array([surface.areas.sum() for surface in surfaces])
        counts = (RAW_SAMPLES * areas / (areas.sum() or 1)).astype(int)
        points = np.concatenate(list(map(_surface_points, surfaces, counts)))
        is_plain = np.isnan(points[:, 3:]).all()
        return Cloud(source, points[:, :3], None if is_plain else np.nan_to_num(points[:, 3:], nan=UNKNOWN_COLOR))
    check_limit(len(names), MAX_OBJECTS, "objects", source)
    parts = [_surface_points(surface, SURFACE_SAMPLES) for surface in surfaces]
    points, instances = np.concatenate(parts), np.repeat([part.owner for part in surfaces], list(map(len, parts)))
    labels = {str(owner): label_of(name) or "object" for owner, name in names.items()}
    cloud = Cloud(source, points[:, :3], np.nan_to_num(points[:, 3:], nan=UNKNOWN_COLOR), instances, labels)
    scene = scene_from_cloud(cloud.without_gaps(), None)
    colorless = np.isin(scene.object_ids, instances[np.isnan(points[:, 3])])
    own_ids = parse_ids([names[int(owner)] for owner in scene.object_ids])
    return replace(
        scene,
        object_ids=own_ids if "" not in own_ids and len(set(own_ids)) == len(own_ids) else scene.object_ids,
        colors=None if scene.colors is None or colorless.all() else np.where(colorless[:, None], np.nan, scene.colors),
    )


def _surface_points(surface: Surface, count: int) -> np.ndarray:
    """(P, 6) the vertices and, as a box has only eight, points spread over the faces. Unknown colour is NaN."""
    is_textured = surface.texture is not None and surface.uv is not None
    rows = np.hstack([surface.vertices, surface.tints, *[np.asarray(surface.uv)] * is_textured])
    if (areas := surface.areas).sum() > 0:
        random = np.random.default_rng(0)
        faces = random.choice(surface.faces, count, p=areas / areas.sum())
        samples = np.einsum("pc,pcd->pd", random.dirichlet(np.ones(3), count), rows[faces])
        rows = np.vstack([rows[np.unique(surface.faces)], samples])
    light = rows[:, 3:6]
    if is_textured:
        pixels, uv = np.asarray(surface.texture.convert("RGB"))[::-1], np.nan_to_num(rows[:, 6:], posinf=0, neginf=0)
        inside = np.where(uv == 1, 1, uv % 1).clip(max=1 - 1e-9)
        across, upwards = (inside * pixels.shape[1::-1]).astype(int).T
        light = light * to_linear(pixels[upwards, across])
    return np.hstack([rows[:, :3], _to_srgb(light)])
