"""GLB files. Each named node is an object."""

import io
import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...limits import MAX_OBJECTS, MAX_POINTS, check_limit
from ...storage.damage import reporting_damage
from ..reading import Reading
from ..scene import Scene
from .cloud import Cloud
from .libraries import library
from .meshes import SURFACE_SAMPLES, Surface, label_of, mesh_content

MAX_NODES = 20 * MAX_OBJECTS
COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression"}
_HEADER = struct.Struct("<4sIII4s")  # magic, version, file length, and the JSON chunk's length and type
_CHUNK = struct.Struct("<I4s")
FLOAT, WHOLE_TYPES = 5126, {5120: "<i1", 5121: "<u1", 5122: "<i2", 5123: "<u2"}


def read_glb(path: Path, reading: Reading) -> Scene | Cloud:
    """In the file's own axes. `Chair.001` is a chair; unnamed nodes belong to the named node above them."""
    trimesh, content = library("trimesh", "trimesh", path), path.read_bytes()
    with reporting_damage(path, "a damaged GLB file"):
        document, binary = _split_chunks(content, path)
        owners = _find_owners(document, path)
        names = {owner: _name(document, owner) for owner in sorted(set(owners.values()))}
        surfaces = _surfaces(trimesh, document, _dequantize(document, binary), owners)
        return mesh_content(list(surfaces), names, str(path))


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
    return document, content[json_end + _CHUNK.size : length]


def _name(document: dict[str, Any], index: int) -> str:
    return str(document["nodes"][index].get("name") or "").strip()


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
        owner = index if label_of(_name(document, index)) else owner
        pending += [(child, owner) for child in nodes[index].get("children", [])]
        if "mesh" in nodes[index]:
            owners[index] = index if owner is None else owner
            for primitive in document["meshes"][nodes[index]["mesh"]]["primitives"]:
                point_count += accessors[primitive["attributes"]["POSITION"]]["count"] + SURFACE_SAMPLES
                check_limit(point_count, MAX_POINTS, "points", str(path))
    check_limit(sum(abs(accessor["count"]) for accessor in accessors), 10 * MAX_POINTS, "values", str(path))
    return owners


def _dequantize(document: dict[str, Any], binary: bytes) -> bytes:
    """Appends floats for the whole numbers that stand for fractions, which trimesh would take as they are."""
    chunks, end = [binary + bytes(-len(binary) % 4)], len(binary) + -len(binary) % 4
    for accessor in document.get("accessors", []):
        if accessor.get("normalized") and accessor["componentType"] in WHOLE_TYPES and "bufferView" in accessor:
            view, dtype = (
                document["bufferViews"][accessor["bufferView"]],
                np.dtype(WHOLE_TYPES[accessor["componentType"]]),
            )
            if "uri" in document["buffers"][view["buffer"]] or not accessor["type"].startswith("VEC"):
                continue
            width, start = int(accessor["type"][-1]), view.get("byteOffset", 0) + accessor.get("byteOffset", 0)
            strides = view.get("byteStride", width * dtype.itemsize), dtype.itemsize
            whole: np.ndarray = np.ndarray((accessor["count"], width), dtype, binary, start, strides)
            chunks.append((whole / np.iinfo(dtype).max).clip(min=-1).astype("<f4").tobytes())
            accessor |= {"bufferView": len(document["bufferViews"]), "byteOffset": 0, "componentType": FLOAT}
            accessor["normalized"] = False
            document["bufferViews"].append({"buffer": 0, "byteOffset": end, "byteLength": len(chunks[-1])})
            document["buffers"][0]["byteLength"] = end = end + len(chunks[-1])
    return b"".join(chunks)


def _surfaces(trimesh: Any, document: dict[str, Any], binary: bytes, owners: dict[int, int]) -> Iterator[Surface]:
    # trimesh changes names that repeat, so it is given names that say which node they are.
    numbered = [node | {"name": f"node {index}"} for index, node in enumerate(document["nodes"])]
    text = json.dumps(document | {"nodes": numbered}).encode()
    text += b" " * (-len(text) % 4)
    chunk = _CHUNK.pack(len(binary), b"BIN\0") + binary if binary else b""
    header = _HEADER.pack(b"glTF", 2, _HEADER.size + len(text) + len(chunk), len(text), b"JSON")
    loaded = trimesh.load_scene(io.BytesIO(header + text + chunk), file_type="glb", process=False)
    for frame in loaded.graph.nodes_geometry:
        transform, geometry_name = loaded.graph[frame]
        geometry = loaded.geometry[geometry_name]
        vertices = trimesh.transform_points(geometry.vertices, transform)
        faces = np.asarray(getattr(geometry, "faces", np.zeros((0, 3), int)))
        tints, *texture = _paint(getattr(geometry, "visual", None))
        owner = owners[int(re.findall(r"\d+", frame)[0])]
        yield Surface(owner, vertices, faces, np.broadcast_to(tints, vertices.shape), *texture)


def _paint(visual: Any) -> tuple[np.ndarray, Any, np.ndarray | None]:
    """The tints, texture and uv of a `Surface`. Vertex colours and the material's factor are linear, and multiply."""
    kind, unknown = getattr(visual, "kind", None), np.full(3, np.nan)
    if kind != "texture":
        return visual.vertex_colors[:, :3] / 255 if kind and len(visual.vertex_colors) else unknown, None, None
    texture = None if visual.uv is None else getattr(visual.material, "baseColorTexture", None)
    painted, factor = visual.vertex_attributes.get("color"), getattr(visual.material, "baseColorFactor", None)
    tints = unknown if painted is None and factor is None and texture is None else np.ones(3)
    if painted is not None:
        tints = painted[:, :3] / (1 if painted.dtype.kind == "f" else np.iinfo(painted.dtype).max)
    return tints if factor is None else tints * factor[:3] / 255, texture, visual.uv
