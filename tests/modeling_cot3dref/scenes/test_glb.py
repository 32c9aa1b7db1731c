import json
import struct

import numpy as np
import pytest
import trimesh

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scene
from modeling_cot3dref.scenes.raw_clouds import load_cloud

CUBE = trimesh.creation.box()
POSITIONS, INDICES = CUBE.vertices.astype("<f4").tobytes(), CUBE.faces.astype("<u4").tobytes()
PRIMITIVE = {"attributes": {"POSITION": 0}, "indices": 1}
ACCESSORS = [
    {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
    {"bufferView": 1, "componentType": 5125, "count": 36, "type": "SCALAR"},
]
VIEWS = [{"buffer": 0, "byteLength": 96}, {"buffer": 0, "byteOffset": 96, "byteLength": 144}]
CHAIR = {"name": "Chair.001", "mesh": 0, "translation": [1, 0.5, -2]}
DESK = {"name": "office_desk_12", "mesh": 1, "translation": [4, 0.5, 0], "scale": [2, 1, 0.5]}


def glb(nodes, roots=(0, 1), more=b"", **changes):
    """Mesh 0 is a unit cube with no colour, mesh 1 is two red ones in the same place."""
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": roots}],
        "nodes": nodes,
        "meshes": [{"primitives": [PRIMITIVE]}, {"primitives": [PRIMITIVE | {"material": 0}] * 2}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": ACCESSORS,
        "bufferViews": VIEWS,
        "buffers": [{"byteLength": 240 + len(more)}],
    }
    text = json.dumps(document | changes).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 240 + len(more), b"BIN\0")
    chunks += POSITIONS + INDICES + more
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def load(tmp_path, content):
    (tmp_path / "room.glb").write_bytes(content)
    return load_scene(tmp_path / "room.glb")


def test_named_nodes_become_objects_with_z_up(tmp_path):
    scene = load(tmp_path, glb([CHAIR, DESK]))
    assert (scene.object_ids, scene.labels) == (("Chair.001", "office_desk_12"), ("Chair", "office_desk"))
    np.testing.assert_allclose(scene.boxes, [[1, 2, 0.5, 1, 1, 1], [4, 0, 0.5, 2, 0.5, 1]], atol=1e-9)
    np.testing.assert_allclose(scene.colors, [[np.nan] * 3, [255, 0, 0]])
    on_chair = scene.points[scene.object_point_indices[0], :3]
    assert len(on_chair) > 1000
    np.testing.assert_allclose(np.abs(on_chair - [1, 2, 0.5]).max(axis=1), 0.5, atol=1e-6)


def test_unnamed_parts_belong_to_the_node_above(tmp_path):
    parts = [{"mesh": 0}, {"name": "Object_4", "mesh": 0, "translation": [1, 0, 0]}]
    scene = load(tmp_path, glb([{"name": "couch", "children": [2, 3], "translation": [0, 3, 0]}, CHAIR, *parts]))
    assert scene.labels == ("couch", "Chair")
    np.testing.assert_allclose(scene.boxes[0], [0.5, 0, 3, 2, 1, 1], atol=1e-9)


def test_repeated_names_are_told_apart_by_node_number(tmp_path):
    scene = load(tmp_path, glb([CHAIR, CHAIR | {"translation": [3, 0.5, 0]}]))
    assert (scene.object_ids, scene.boxes[:, 0].round().tolist()) == ((0, 1), [1, 3])


def test_a_room_exported_with_z_up_and_vertex_colours(tmp_path):
    room, exported = load_scene("example"), trimesh.Scene()
    for number, (label, box, color) in enumerate(zip(room.labels, room.boxes, room.colors, strict=True)):
        mesh = trimesh.creation.box(box[3:]).apply_translation(box[:3])
        mesh.visual.vertex_colors = (255 * (color / 255) ** 2.2).round().astype(np.uint8)
        exported.add_geometry(mesh, node_name=f"{label} {number}")
    with pytest.raises(InputError, match=r'with y up the room lies on its side.*pass up="z",'):
        load(tmp_path, exported.export(file_type="glb"))
    scene = load_scene(tmp_path / "room.glb", up="z")
    assert scene.labels == room.labels
    np.testing.assert_allclose(scene.boxes, room.boxes, atol=1e-3)
    np.testing.assert_allclose(scene.colors, room.colors, atol=9)  # Linear bytes are coarse in the dark.


def with_accessor(values, component_type, attribute, factor=None):
    """Two cubes whose `attribute` is `values` (8, 4), of which the first three count, as fractions."""
    primitive = {"attributes": {"POSITION": 0, attribute: 2}, "indices": 1} | ({"material": 0} if factor else {})
    accessor = {"bufferView": 2, "componentType": component_type, "count": 8, "type": "VEC3", "normalized": True}
    view = {"buffer": 0, "byteOffset": 240, "byteLength": values.nbytes, "byteStride": values[0].nbytes}
    return glb(
        [CHAIR, DESK | {"mesh": 0}],
        more=values.tobytes(),
        meshes=[{"primitives": [primitive]}],
        materials=[{"pbrMetallicRoughness": {"baseColorFactor": factor or [1] * 4}}],
        accessors=[*ACCESSORS, accessor],
        bufferViews=[*VIEWS, view],
    )


@pytest.mark.parametrize(("factor", "expected"), [(None, [255, 188, 124]), ([0.2, 1, 0, 1], [124, 188, 0])])
def test_vertex_colours_are_linear_and_multiply_the_materials(tmp_path, factor, expected):
    colors = np.tile(np.array([65535, 32768, 13107, 0], "<u2"), (8, 1))  # 1, 0.5 and 0.2
    scene = load(tmp_path, with_accessor(colors, 5123, "COLOR_0", factor))
    np.testing.assert_allclose(scene.colors, [expected] * 2, atol=1)


@pytest.mark.parametrize(("dtype", "component_type"), [("<i2", 5122), ("<i1", 5120)])
def test_quantized_positions_are_scaled(tmp_path, dtype, component_type):
    corners = (np.pad(CUBE.vertices * 2, [(0, 0), (0, 1)]) * np.iinfo(dtype).max).astype(dtype)
    scene = load(tmp_path, with_accessor(corners, component_type, "POSITION"))
    np.testing.assert_allclose(scene.boxes, [[1, 2, 0.5, 2, 2, 2], [4, 0, 0.5, 4, 1, 2]], atol=1e-6)


@pytest.mark.parametrize("names", [("Scan",), ("", "geometry_1"), ("Chunk_0", "Chunk_1")])
def test_a_mesh_without_named_objects_is_a_raw_cloud(tmp_path, names):
    nodes = [DESK | {"name": name} for name in names]
    with pytest.raises(InputError, match="no instance ids"):
        load(tmp_path, glb(nodes, roots=list(range(len(nodes)))))
    cloud = load_cloud(tmp_path / "room.glb")
    np.testing.assert_allclose([cloud.xyz.min(0), cloud.xyz.max(0)], [[3, -0.25, 0], [5, 0.25, 1]])
    assert len(cloud.xyz) > 100_000 and (cloud.rgb == [255, 0, 0]).all()


def test_colour_comes_from_a_texture(tmp_path):
    image = pytest.importorskip("PIL.Image").new("RGB", (2, 2))
    image.putpixel((1, 0), (0, 90, 200))  # top right
    mesh, material = trimesh.creation.box(), trimesh.visual.material.PBRMaterial(baseColorTexture=image)
    mesh.visual = trimesh.visual.TextureVisuals(uv=np.full((8, 2), 0.75), material=material)
    scene = load(tmp_path, trimesh.Scene({"chair": mesh, "desk": trimesh.creation.box()}).export(file_type="glb"))
    np.testing.assert_allclose(scene.colors[scene.index_of("chair")], [0, 90, 200], atol=1e-3)


FAULTS = [
    (b"{}", "not a GLB file"),
    (glb([CHAIR, DESK])[:-4], "cut off"),
    (glb([CHAIR | {"children": [0]}, DESK]), "more than one parent"),
    (glb([CHAIR, DESK | {"mesh": 9}]), "damaged"),
    (glb([CHAIR, DESK], accessors=[{"count": 10**10}]), "points, but the limit"),
    (glb([CHAIR, DESK], extensionsRequired=["KHR_draco_mesh_compression"]), "compressed"),
    (glb([CHAIR, DESK], buffers=[{"uri": "other.bin"}]), "in other files"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[message for _, message in FAULTS])
def test_faults_get_one_line(tmp_path, content, message):
    with pytest.raises(InputError, match=f"room.glb.*{message}"):
        load(tmp_path, content)
