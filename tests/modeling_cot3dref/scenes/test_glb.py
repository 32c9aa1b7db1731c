import json
import struct

import numpy as np
import pytest
import trimesh

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scene_loading import load_scene

CUBE = trimesh.creation.box()
POSITIONS, INDICES = CUBE.vertices.astype("<f4").tobytes(), CUBE.faces.astype("<u4").tobytes()
PRIMITIVE = {"attributes": {"POSITION": 0}, "indices": 1}
CHAIR = {"name": "Chair.001", "mesh": 0, "translation": [1, 0.5, -2]}
DESK = {"name": "office_desk_12", "mesh": 1, "translation": [4, 0.5, 0], "scale": [2, 1, 0.5]}


def glb(nodes, roots=(0, 1), **changes):
    """Mesh 0 is a unit cube with no colour, mesh 1 is two red ones in the same place."""
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": roots}],
        "nodes": nodes,
        "meshes": [{"primitives": [PRIMITIVE]}, {"primitives": [PRIMITIVE | {"material": 0}] * 2}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": [1, 0, 0, 1]}}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": 36, "type": "SCALAR"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 96}, {"buffer": 0, "byteOffset": 96, "byteLength": 144}],
        "buffers": [{"byteLength": 240}],
    }
    text = json.dumps(document | changes).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 240, b"BIN\0") + POSITIONS + INDICES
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
        mesh.visual.vertex_colors = color.astype(np.uint8)
        exported.add_geometry(mesh, node_name=f"{label} {number}")
    with pytest.raises(InputError, match=r"with y up the room lies on its side.*pass --up=z,"):
        load(tmp_path, exported.export(file_type="glb"))
    scene = load_scene(tmp_path / "room.glb", up="z")
    assert scene.labels == room.labels
    np.testing.assert_allclose(np.hstack([scene.boxes, scene.colors]), np.hstack([room.boxes, room.colors]), atol=1e-3)


def test_colour_comes_from_a_texture(tmp_path):
    image = pytest.importorskip("PIL.Image").new("RGB", (2, 2), (0, 90, 200))
    mesh = trimesh.creation.box()
    mesh.visual = trimesh.visual.TextureVisuals(uv=np.full((8, 2), 0.5), image=image)
    scene = load(tmp_path, trimesh.Scene({"chair": mesh, "desk": trimesh.creation.box()}).export(file_type="glb"))
    np.testing.assert_allclose(scene.colors[scene.index_of("chair")], [0, 90, 200], atol=1e-3)


FAULTS = [
    (b"{}", "not a GLB file"),
    (glb([CHAIR, DESK])[:-4], "cut off"),
    (glb([CHAIR], roots=[0]), "each object must be a node of its own"),
    (glb([{"mesh": 0}, {"mesh": 0, "name": "geometry_1"}]), "named after its class"),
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
