import io
import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import MAX_OBJECTS
from modeling_cot3dref.scene_loading import load_scene, load_scenes
from modeling_cot3dref.scenes.notes import collected_notes
from modeling_cot3dref.scenes.raw_clouds import read_cloud

XYZ = np.array([[0, 0, 0], [1, 1, 1], [9, 9, 9], [2, 0, 0], [4, 1, 0.5]], dtype=np.float32)
RGB = np.array([[255, 0, 0], [51, 0, 0], [9, 9, 9], [0, 0, 102], [0, 0, 204]], dtype=np.uint8)
IDS = np.array([7, 7, -1, 3, 3])
BOXES = [[3, 0.5, 0.25, 2, 1, 0.5], [0.5, 0.5, 0.5, 1, 1, 1]]
ENCODINGS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}


def ply(encoding="ascii", faces=((0, 1, 2), (2, 3, 4)), face_ids=None):
    on_faces = face_ids is not None
    header = ["ply", f"format {encoding} 1.0", "comment label 3 office desk", "comment label 7 chair"]
    header += ["element vertex 5", *(f"property float {axis}" for axis in "xyz")]
    header += [f"property uchar {channel}" for channel in ("red", "green", "blue")]
    header += [f"property int {'quality' if on_faces else 'object_id'}", f"element face {len(faces)}"]
    header += ["property list uchar int vertex_indices", *["property int object_id"] * on_faces, "end_header"]
    rows = [("fffBBBi", [*xyz, *rgb, instance]) for xyz, rgb, instance in zip(XYZ, RGB, IDS, strict=True)]
    for number, face in enumerate(faces):
        values = [*face, face_ids[number]] if on_faces else face
        rows.append(("B" + "i" * len(values), [len(face), *values]))
    order = ENCODINGS[encoding]
    body = [
        struct.pack(order + kinds, *row) if order else f"{' '.join(map(str, row))}\n".encode() for kinds, row in rows
    ]
    return "\n".join(header).encode() + b"\n" + b"".join(body)


def npz(**named):
    content = io.BytesIO()
    np.savez(content, **named)
    return content.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def assert_is_the_room(scene):
    assert (scene.scan_id, scene.object_ids, scene.labels) == ("room", (3, 7), ("office desk", "chair"))
    np.testing.assert_allclose(scene.boxes, BOXES)
    np.testing.assert_allclose(scene.colors, [[0, 0, 153], [153, 0, 0]], atol=1e-3)
    np.testing.assert_allclose(scene.points, np.hstack([XYZ, RGB]), atol=1e-3)
    assert scene.point_objects.tolist() == [1, 1, -1, 0, 0]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("faces", [(), ((0, 1, 2), (0, 2, 3, 4))], ids=["points", "mesh"])
def test_ply(saved, encoding, faces):
    assert_is_the_room(load_scene(saved("room.PLY", ply(encoding, faces))))


def test_ply_from_windows_and_cloudcompare(saved):
    content = ply().replace(b"\n", b"\r\n").replace(b"int object_id", b"float scalar_Object_ID")
    assert_is_the_room(load_scene(saved("room.ply", content)))


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_ply_with_ids_on_its_faces_shares_vertices(saved, encoding):
    scene = load_scene(saved("room.ply", ply(encoding, ((0, 1, 3), (1, 3, 4)), face_ids=(7, 3))))
    np.testing.assert_allclose(scene.boxes, [[2.5, 0.5, 0.5, 3, 1, 1], [1, 0.5, 0.5, 2, 1, 1]])


@pytest.mark.parametrize(
    "named",
    [
        {"xyz": XYZ, "rgb": RGB, "object_id": IDS, "labels": ["office desk", "chair"]},
        {"coord": XYZ, "color": RGB / 255, "instance": IDS[:, None] * 1.0, "labels": [b"office desk", b"chair"]},
        {
            "points": np.hstack([XYZ, RGB]),
            "instance_id": IDS.astype(">u2"),
            "names": [*"abc", "office desk", *"def", "chair"],
        },
        {"XYZ": XYZ, "rgb": RGB.astype("u2") * 257, "object_id": IDS, "label": ["chair"] * 3 + ["office desk"] * 2},
    ],
)
def test_arrays_in_a_file_and_in_memory(saved, named):
    assert_is_the_room(load_scene(saved("room.npz", npz(**named))))
    assert_is_the_room(load_scene(named | {"scan_id": "room"}))


def test_a_cloud_without_labels_or_colours():
    scene = load_scene({"xyz": XYZ, "object_id": ["b", "b", "", "a", "a"]})
    assert (scene.object_ids, scene.labels, scene.colors) == (("a", "b"), ("", ""), None)
    assert np.isfinite(scene.points).all()


def test_points_without_a_position_are_left_out_and_counted(saved):
    with collected_notes() as notes:
        scene = load_scene(saved("room.ply", ply().replace(b"9.0 9.0 9.0", b"9.0 nan 9.0")))
    np.testing.assert_allclose(scene.boxes, BOXES)
    assert len(scene.points) == 4
    assert "left out 1 of 5 points" in notes[0]


def test_a_raw_cloud_can_be_read_but_is_no_scene(saved):
    path = saved("room.npz", npz(xyz=XYZ))
    np.testing.assert_array_equal(read_cloud(path).xyz, XYZ)
    with pytest.raises(InputError, match=r"no instance ids; .*open_scene.*give each point an object_id"):
        load_scene(path)


def npz_that_claims(shape):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive, archive.open("xyz.npy", "w") as member:
        np.lib.format.write_array_header_1_0(member, {"shape": shape, "descr": "<f4", "fortran_order": False})
    return content.getvalue()


FAULTS = [
    ("ply", b"solid cube", "not a PLY file"),
    ("ply", ply()[: ply().index(b"end_header")], "cut off in its header"),
    ("ply", ply()[:-8], "cut off in the face rows"),
    ("ply", ply(faces=())[:-9], "damaged or cut off"),
    ("ply", ply("binary_little_endian")[:-1], "cut off"),
    ("ply", ply().replace(b"vertex 5", b"vertex 9000000000"), "9,000,000,000 points, but the limit"),
    ("ply", ply().replace(b"float y", b"real y"), "line 7: cannot read the PLY header"),
    ("ply", ply().replace(b"4.0", b"4e30"), "point 4: a coordinate is far too large"),
    ("ply", ply("binary_big_endian", ((0, 1, 2), (0, 2, 3, 4), (0, 1, 2)), (1, 2, 3)), "triangulate"),
    ("ply", ply(faces=((0, 1, 5),), face_ids=(1,)), "do not name vertices"),
    ("npz", npz(xyz=XYZ, object_id=IDS)[:-30], "cut off"),
    ("npz", npz(XYZ=XYZ[:0], object_id=IDS[:0]), "no points"),
    ("npz", npz(cloud=XYZ), "no array named xyz"),
    ("npz", npz(xyz=XYZ, object_id=IDS[:4]), r"object_id has shape \(4,\); expected \(5,\)"),
    ("npz", npz(xyz=XYZ, object_id=np.full(5, -1)), "no point belongs to an object"),
    ("npz", npz(xyz=XYZ, object_id=IDS, rgb=RGB * -1.0), "colours run from"),
    ("npz", npz(xyz=XYZ, object_id=IDS, labels=list("abc")), "3 labels fit neither"),
    ("npz", npz(xyz=XYZ, object_id=IDS, labels=list("abcdd")), "object_id 7 differ in label"),
    ("npz", npz(xyz=XYZ, object_id=IDS.astype(object)), "pickled arrays are not opened"),
    ("npz", npz(xyz=np.zeros((MAX_OBJECTS + 1, 3)), object_id=range(MAX_OBJECTS + 1)), "2,501 objects"),
    ("npz", npz_that_claims((10**10, 3)), "points, but the limit"),
    ("npz", npz_that_claims((10**6, 10**6)), "bytes, but the limit"),
    ("e57", b"ASTM-E57", "files are not read; export the points as"),
    ("jpg", b"\xff\xd8\xff\xe0\0\x10JFIF\0", "is a picture, a document or other binary data"),
    ("pdf", b"%PDF-1.4\n1 0 obj", "is a picture, a document"),
    ("csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a picture"),
    ("csv", "label,cx\nchair,1".encode("utf-16"), "save it as UTF-8"),
    ("csv", "label,cx\ncanap\xe9,1".encode("cp1252"), "save it as UTF-8"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_get_one_line(saved, suffix, content, message):
    with pytest.raises(InputError, match=f"room.{suffix}.*{message}"):
        load_scene(saved(f"room.{suffix}", content))


@given(data=st.data(), count=st.integers(1, 30))
def test_each_box_is_the_extent_of_its_points(data, count):
    xyz = data.draw(arrays(float, (count, 3), elements=st.floats(-9, 9)))
    ids = np.append(data.draw(arrays(int, count - 1, elements=st.integers(-1, 4))), 2)
    scene = load_scene({"xyz": xyz, "object_id": ids}, up="z")
    assert set(scene.object_ids) == set(ids) - {-1}
    for object_id, box, rows in zip(scene.object_ids, scene.boxes, scene.object_point_indices, strict=True):
        own = xyz[ids == object_id]
        assert rows.tolist() == np.flatnonzero(ids == object_id).tolist()
        np.testing.assert_allclose(box, [*(own.min(0) + own.max(0)) / 2, *np.ptp(own, axis=0)])


@pytest.fixture
def cloud(saved):
    return saved("room.npz", npz(xyz=XYZ, rgb=RGB, object_id=IDS))


def test_a_table_of_labels_names_the_objects_of_a_cloud(saved, cloud):
    labels = saved("names.csv", b"id,label\n3,office desk\n7,chair")
    assert_is_the_room(load_scene([labels, cloud]))
    assert_is_the_room(load_scene(cloud.parent))


def test_a_full_table_keeps_its_order_and_boxes(cloud):
    boxes = [[0.5, 0.5, 0.5, 1.1, 1.1, 1.1], [5, 5, 1, 1, 1, 2]]
    scene = load_scene([cloud, {"scan_id": "room", "id": [7, 8], "label": ["chair", "door"], "box": boxes}])
    assert (scene.object_ids, scene.point_objects.tolist()) == ((7, 8), [0, 0, -1, -1, -1])
    np.testing.assert_array_equal(scene.boxes, boxes)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [7, 3], "box": BOXES}, "ids or frames differ"),
        ({"id": [0, 1], "box": BOXES}, "ids or frames differ"),
        ({"id": [3, 4]}, "object_id 4 has no points and no box"),
    ],
)
def test_a_table_that_does_not_fit_the_cloud_is_refused(cloud, columns, message):
    with pytest.raises(InputError, match=message):
        load_scene([cloud, {"scan_id": "room", "label": ["desk", "chair"], **columns}])


def test_a_table_of_boxes_goes_with_a_cloud_of_another_name_if_the_points_lie_in_them(saved, cloud):
    header = "Item ID,label,cx,cy,cz,sx,sy,sz\n"
    table = saved("found.csv", f"{header}3,office desk,3,0.5,0.25,2,1,0.5\n7,chair,0.5,0.5,0.5,1,1,1".encode())
    assert_is_the_room(load_scene([table, cloud]))
    assert list(load_scenes(cloud.parent)) == ["room"]
    table.write_text(f"{header}3,bed,-9,0,0,2,1,0.5")
    assert load_scene([table, cloud], "found").labels == ("bed",)
    with pytest.raises(InputError, match=r"ids or frames differ \(if they are two scans, choose one"):
        load_scene([table, cloud])


def test_each_point_of_a_raw_cloud_goes_to_the_smallest_box_that_holds_it():
    raw = {"xyz": [[0, 0, 0], [1, 1, 0], [1, -1, 0], [1.2, 1.2, 0]], "rgb": [[10] * 3, [20] * 3, [30] * 3, [40] * 3]}
    table = {"label": ["cup", "shelf"], "box": [[1, 1, 0, 0.1, 0.1, 0.1], [0, 0, 0, 4, 0.5, 1]], "yaw": [0, np.pi / 4]}
    scene = load_scene([raw, table], up="z")
    assert (scene.point_objects.tolist(), scene.colors[:, 0].tolist()) == ([1, 0, -1, 1], [20, 25])
    with pytest.raises(InputError, match="only 0 of 2 boxes hold points"):
        load_scene([raw | {"xyz": np.add(raw["xyz"], 50)}, table])


def test_a_damaged_file_of_a_folder_spoils_only_its_own_scan(saved, cloud):
    scenes = load_scenes(saved("broken.npz", b"PK").parent)
    assert "broken" in scenes
    assert scenes["room"].object_ids == (3, 7)


@pytest.mark.real_data
def test_real_clouds_join_their_labels(real_data):
    scenes = load_scenes([real_data / "scannet/points", real_data / "scannet/objects.csv"])
    for path in (real_data / "scannet/points").glob("*.npz"):
        scene, ids = scenes[path.stem], np.load(path)["object_id"]
        assert all(scene.labels)
        np.testing.assert_array_equal(np.array([*scene.object_ids, -1])[scene.point_objects], ids)
