"""GLB files in which each object is a named node."""

import io
import json
import re
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_CLOUD_BYTES, MAX_OBJECTS, MAX_POINTS, check_limit
from ..scene import Scene
from .cloud import UNKNOWN_COLOR, Cloud, scene_from_cloud
from .table_values import parse_ids

SURFACE_SAMPLES = 1024
MAX_NODES = 20 * MAX_OBJECTS
COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_HEADER = struct.Struct("<4sIII4s")  # magic, version, file length, and the JSON chunk's length and type
_COPY_NUMBER = re.compile(r"[\s_.#(-]*\d+\)?$")
_EXPORTERS_NAMES = frozenset(
    {"", "geometry", "mesh", "node", "object", "primitive", "root", "rootnode", "scene", "world"}
)


def read_glb(path: Path, scan_id: str) -> Scene:
    """In the file's own axes. `Chair.001` is a chair; unnamed nodes belong to the named node above them."""
    check_limit(path.stat().st_size, MAX_CLOUD_BYTES, "bytes", str(path))
    content = path.read_bytes()
    try:
        document, binary_chunk = _split_chunks(content, path)
        owners = _find_owners(document, path)
        names = {owner: _name(document, owner) for owner in sorted(set(owners.values()))}
        if len(names) < 2 or not any(map(_label, names.values())):
            raise InputError(f"{path}: each object must be a node of its own, named after its class, as in 'chair_2'")
        check_limit(len(names), MAX_OBJECTS, "objects", str(path))
        parts = list(_mesh_parts(document, binary_chunk))
        points = np.concatenate([part for _, part in parts])
        instances = np.repeat([owners[node] for node, _ in parts], [len(part) for _, part in parts])
    except (InputError, ImportError):
        raise
    except Exception as error:  # trimesh reports a damaged file with any kind of exception.
        raise InputError(f"{path}: a damaged GLB file ({error!r:.100})") from None
    labels = {str(owner): _label(name) or "object" for owner, name in names.items()}
    cloud = Cloud(str(path), points[:, :3], np.nan_to_num(points[:, 3:], nan=UNKNOWN_COLOR), instances, labels)
    scene = scene_from_cloud(cloud, scan_id)
    colorless = np.isin(scene.object_ids, instances[np.isnan(points[:, 3])])
    own_ids = parse_ids([names[int(owner)] for owner in scene.object_ids])
    return replace(
        scene,
        object_ids=own_ids if "" not in own_ids and len(set(own_ids)) == len(own_ids) else scene.object_ids,
        colors=None if scene.colors is None or colorless.all() else np.where(colorless[:, None], np.nan, scene.colors),
    )


def _split_chunks(content: bytes, path: Path) -> tuple[dict[str, Any], bytes]:
    if len(content) < _HEADER.size or not content.startswith(b"glTF\x02"):
        raise InputError(f"{path}: not a GLB file of version 2")
    _, _, length, json_length, _ = _HEADER.unpack_from(content)
    if len(content) < length:
        raise InputError(f"{path}: the file is cut off after {len(content):,} of {length:,} bytes")
    json_end = _HEADER.size + json_length
    document = json.loads(content[_HEADER.size : json_end])
    if COMPRESSIONS.intersection(document.get("extensionsRequired", [])):
        raise InputError(f"{path}: the meshes are compressed; export without Draco or meshopt compression")
    if any(not buffer.get("uri", "data:").startswith("data:") for buffer in document.get("buffers", [])):
        raise InputError(f"{path}: the geometry is in other files; export one self-contained GLB")
    return document, content[json_end:length]


def _name(document: dict[str, Any], index: int) -> str:
    return str(document["nodes"][index].get("name") or "").strip()


def _label(name: str) -> str:
    while (shorter := _COPY_NUMBER.sub("", name[:200])) != name:
        name = shorter
    return "" if name.lower() in _EXPORTERS_NAMES else name


def _find_owners(document: dict[str, Any], path: Path) -> dict[int, int]:
    """For each node with a mesh, the node that stands for its object. Checks the size of what will be built."""
    nodes, accessors = document.get("nodes", []), document.get("accessors", [])
    check_limit(len(nodes), MAX_NODES, "nodes", str(path))
    owners, visited, point_count = {}, set(), 0
    pending: list[tuple[int, int | None]] = [
        (root, None) for root in document["scenes"][document.get("scene", 0)].get("nodes", [])
    ]
    while pending:
        index, owner = pending.pop()
        if index in visited:
            raise InputError(f"{path}: node {index} has more than one parent")
        visited.add(index)
        owner = index if _label(_name(document, index)) else owner
        pending += [(child, owner) for child in nodes[index].get("children", [])]
        if "mesh" in nodes[index]:
            owners[index] = index if owner is None else owner
            for primitive in document["meshes"][nodes[index]["mesh"]]["primitives"]:
                point_count += accessors[primitive["attributes"]["POSITION"]]["count"] + SURFACE_SAMPLES
                check_limit(point_count, MAX_POINTS, "points", str(path))
    check_limit(sum(abs(accessor["count"]) for accessor in accessors), 10 * MAX_POINTS, "values", str(path))
    return owners


def _mesh_parts(document: dict[str, Any], binary_chunk: bytes) -> Iterator[tuple[int, np.ndarray]]:
    """(node, (P, 6) world xyz and rgb) for each primitive."""
    try:
        import trimesh
    except ImportError:
        raise ImportError("reading GLB files needs trimesh: pip install trimesh") from None

    # trimesh changes names that repeat, so it is given names that say which node they are.
    numbered = [node | {"name": f"node {index}"} for index, node in enumerate(document["nodes"])]
    text = json.dumps(document | {"nodes": numbered}).encode()
    text += b" " * (-len(text) % 4)
    header = _HEADER.pack(b"glTF", 2, _HEADER.size + len(text) + len(binary_chunk), len(text), b"JSON")
    loaded = trimesh.load_scene(io.BytesIO(header + text + binary_chunk), file_type="glb", process=False)
    for frame in loaded.graph.nodes_geometry:
        transform, geometry_name = loaded.graph[frame]
        points = _surface_points(loaded.geometry[geometry_name])
        points[:, :3] = trimesh.transform_points(points[:, :3], transform)
        yield int(re.findall(r"\d+", frame)[0]), points


def _surface_points(geometry: Any) -> np.ndarray:
    """(P, 6) the vertices and, as a box has only eight, points spread over the faces. Unknown colour is NaN."""
    points = np.hstack([geometry.vertices, np.broadcast_to(_colors(geometry), geometry.vertices.shape)])
    if not len(getattr(geometry, "faces", ())) or not 0 < geometry.area < np.inf:
        return points
    random = np.random.default_rng(0)
    faces = random.choice(geometry.faces, SURFACE_SAMPLES, p=geometry.area_faces / geometry.area)
    samples = np.einsum("pc,pcd->pd", random.dirichlet(np.ones(3), SURFACE_SAMPLES), points[faces])
    samples[:, 3:] = samples[:, 3:].clip(0, 255)
    return np.vstack([points[np.unique(geometry.faces)], samples])


def _colors(geometry: Any) -> np.ndarray:
    """(P, 3) or (3,) in 0-255."""
    visual = getattr(geometry, "visual", None)
    kind = getattr(visual, "kind", None)
    if visual is None or kind is None:
        return np.full(3, np.nan)
    if kind != "texture":
        return visual.vertex_colors[:, :3] if len(visual.vertex_colors) else np.full(3, np.nan)
    if (painted := visual.vertex_attributes.get("color")) is not None:
        return painted[:, :3] * (255 / (1 if painted.dtype.kind == "f" else np.iinfo(painted.dtype).max))
    if visual.uv is not None and getattr(visual.material, "baseColorTexture", None) is not None:
        return visual.to_color().vertex_colors[:, :3]
    linear = getattr(visual.material, "baseColorFactor", None)
    return np.full(3, np.nan) if linear is None else 255 * (linear[:3] / 255) ** (1 / 2.2)
