import io
import os
import random
import struct
import sys
from contextlib import suppress

import laspy
import numpy as np
import pypcd4
import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_cot3dref import InputError, load_scene, load_scenes
from modeling_cot3dref.scenes.box_geometry import rightward
from modeling_cot3dref.scenes.notes import collected_notes
from modeling_cot3dref.scenes.raw_clouds import load_cloud
from tests.support.mutations import mutate

RANDOM = np.random.default_rng(0)
XYZ = RANDOM.uniform([-3, 0, 0], [3, 5, 2.5], (240, 3)).round(3)
RGB = (RANDOM.integers(0, 200, (240, 1)) + RANDOM.integers(0, 56, (240, 3))).astype(np.uint8)
PACKED = (RGB @ [2**16, 2**8, 1]).astype("<u4")
IDS = (XYZ[:, 0] > 0) + 4
INTENSITIES = RANDOM.integers(0, 256, len(XYZ))
NORMALS = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)


def written(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


def text(*columns, separator=" ", header=""):
    return written(
        lambda file: np.savetxt(file, np.column_stack(columns), "%.9g", separator, header=header, comments="")
    )


def npy(rows):
    return written(lambda file: np.save(file, rows))


def pcd(encoding="binary", kind="F"):
    header = f"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb label\nSIZE 4 4 4 4 4\nTYPE F F F {kind} U\nCOUNT 1 1 1 1 1\n"
    header += f"WIDTH 240\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 240\nDATA {encoding}\n"
    if encoding == "ascii":
        return header.encode() + text(XYZ, PACKED.view("<f4") if kind == "F" else PACKED, IDS)
    rows = zip(XYZ, PACKED | 0xFF000000, IDS, strict=True)  # An opaque colour, taken as a float, may be NaN.
    return header.encode() + b"".join(struct.pack("<fffII", *xyz, color, label) for xyz, color, label in rows)


def las(compress=False, metres=1.0, records=()):
    cloud = laspy.create(point_format=2)
    cloud.header.scales = [1e-5] * 3
    cloud.header.vlrs.extend(records)
    cloud.x, cloud.y, cloud.z = XYZ.T / metres
    cloud.red, cloud.green, cloud.blue = RGB.T.astype("u2") * 257
    return written(lambda file: cloud.write(file, do_compress=compress))


def splat():
    names = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "opacity"]
    header = ["ply", "format binary_little_endian 1.0", "element vertex 241", *(f"property float {n}" for n in names)]
    rows = np.column_stack([XYZ, (RGB / 255 - 0.5) / 0.28209479, np.full(240, 3)])
    return (
        "\n".join([*header, "end_header\n"]).encode()
        + np.vstack([rows, [9, 9, 9, 0, 0, 0, -6]]).astype("<f4").tobytes()
    )


def cube(x, z, first):
    corners = [f"v {x + a} {b} {z + c}" for a in (0, 1) for b in (0, 1) for c in (0, 1)]
    sides = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    return "\n".join([*corners, *("f " + " ".join(f"{first + corner}/1" for corner in side) for side in sides)])


# With y up, one looks along -z and has x on the right.
OBJ = f"mtllib room.mtl\nvt 0.5 0.5\no Bed.001\nusemtl red\n{cube(-0.5, -3.5, 1)}\n"
OBJ += f"o Chair\nusemtl wood\n{cube(2, -0.5, 9)}\n"
IN_FEET = laspy.vlrs.known.WktCoordinateSystemVlr('PROJCS["x",GEOGCS["y",UNIT["degree",0.017]],UNIT["foot",0.3048]]')
FEET_KEYS = laspy.VLR("LASF_Projection", 34735, record_data=struct.pack("<8H", 1, 1, 0, 1, 3076, 0, 1, 9002))
COMPRESSED_PCD = written(pypcd4.PointCloud.from_fileobj(io.BytesIO(pcd())).save)
CLOUDS = {
    "binary.pcd": pcd(),
    "text.pcd": pcd("ascii", "U"),
    "floats.pcd": pcd("ascii"),
    "compressed.pcd": COMPRESSED_PCD,
    "scan.las": las(),
    "scan.laz": las(compress=True),
    "feet.las": las(metres=0.3048, records=[IN_FEET]),
    "keys.las": las(metres=0.3048, records=[FEET_KEYS]),
    "rows.npy": npy(np.column_stack([XYZ, RGB])),
    "normals.npy": npy(np.column_stack([XYZ, NORMALS, RGB / 255])),
    "classes.npy": npy(np.column_stack([XYZ, RGB, IDS])),
    "image.npy": npy(np.column_stack([XYZ, RGB]).reshape(12, 20, 6)),
    "named.npy": npy(np.rec.fromarrays([*RGB.T, *XYZ.T], names="R,G,B,X,Y,Z")),
    "plain.xyz": text(XYZ, RGB),
    "s3dis.txt": text(XYZ, RGB),
    "windows.XYZ": b"\xef\xbb\xbfMy scan\r\n\r\n" + text(XYZ, RGB, separator=", ").replace(b"\n", b"\r\n"),
    "european.xyz": text(XYZ, RGB, separator=";").replace(b".", b","),
    "tabs.xyz": text(XYZ, RGB, separator="\t").replace(b".", b","),
    "cloudcompare.asc": text(RGB, XYZ, separator=",", header="//R,G,B,X,Y,Z\n240"),
    "leica.pts": text(XYZ, INTENSITIES, RGB, header="240"),
    "sunrgbd.bin": np.column_stack([XYZ, RGB / 255]).astype("<f4").tobytes(),
    "splat.ply": splat(),
}
FUZZED = ("binary.pcd", "text.pcd", "compressed.pcd", "feet.las", "rows.npy", "sunrgbd.bin", "splat.ply")
POINT_FILES = {name: CLOUDS[name] for name in (*FUZZED, "leica.pts")} | {"room.obj": OBJ.encode()}


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", CLOUDS)
def test_each_format_gives_the_same_points(saved, name):
    cloud = load_cloud(saved(name, CLOUDS[name]))
    np.testing.assert_allclose(cloud.xyz, XYZ, atol=1e-4)
    np.testing.assert_allclose(cloud.rgb, RGB, atol=0.01)


@pytest.mark.parametrize("others", [(), (INTENSITIES,), (NORMALS,), (np.abs(NORMALS),)])
def test_other_values_are_not_taken_for_colours(saved, others):
    assert load_cloud(saved("scan.xyz", text(XYZ, *others))).rgb is None


@given(width=st.integers(3, 9), seed=st.integers(0, 99))
def test_the_width_of_a_bin_file_is_found(tmp_path_factory, width, seed):
    draw, path = np.random.default_rng(seed), tmp_path_factory.getbasetemp() / "scan.bin"
    rows = np.hstack([draw.uniform([-20, -9, -2], [30, 9, 1], (2520, 3)), draw.random((2520, width - 3))])
    rows.astype("<f4").tofile(path)
    np.testing.assert_allclose(load_cloud(path).xyz, rows[:, :3], atol=1e-5)


def test_what_the_user_states_is_trusted(saved):
    assert len(load_cloud(saved("scan.bin", CLOUDS["sunrgbd.bin"]), point_columns=4).xyz) == 360
    np.testing.assert_allclose(load_cloud(saved("scan.las", CLOUDS["feet.las"]), units="ft").xyz, XYZ, atol=1e-4)


def test_a_field_holds_instance_ids_if_its_name_or_the_user_says_so(saved):
    assert load_scene(saved("scan.xyz", text(XYZ, IDS, header="x y z instance"))).object_ids == (4, 5)
    assert load_scene(saved("scan.pcd", pcd()), columns="object_id=label").object_ids == (4, 5)
    with pytest.raises(InputError, match="no instance ids"):
        load_scene(saved("scan.pcd", pcd()))


def test_the_objects_of_an_obj_file_with_their_materials(saved):
    path = saved("room.obj", OBJ.encode())
    assert load_scene(path).colors is None
    picture = pytest.importorskip("PIL.Image").new("RGB", (2, 2), (90, 60, 0))
    texture = saved("wood.png", written(lambda file: picture.save(file, "png")))
    materials = saved("room.mtl", b"newmtl red\nKd 1 0 0\nnewmtl wood\nKd 0.8 0.8 0.8\nmap_Kd C:\\maps\\wood.png\n")
    scene = load_scene([texture, path, materials])
    assert (scene.object_ids, scene.labels) == (("Bed.001", "Chair"), ("Bed", "Chair"))
    np.testing.assert_allclose(scene.boxes, [[0, 3, 0.5, 1, 1, 1], [2.5, 0, 0.5, 1, 1, 1]], atol=1e-9)
    np.testing.assert_allclose(scene.colors, [[255, 0, 0], [90, 60, 0]], atol=0.01)
    assert rightward(scene.boxes[1], scene.boxes[0]) > 0


def test_objects_of_an_obj_file_that_share_a_material_stay_apart(saved):
    for content in OBJ.replace("usemtl wood", "usemtl red"), OBJ.replace("usemtl", "#"), OBJ.replace("\no ", "\ng "):
        assert load_scene(saved("room.obj", content.encode())).boxes[:, 0].tolist() == [0, 2.5]


def test_an_obj_file_of_one_scan_is_a_raw_cloud_with_its_vertex_colours(saved):
    cloud = load_cloud(saved("scan.obj", b"o scan\nv 0 0 0 0 0.2 1\nv 2 0 0 0 0.2 1\nv 0 1 -3 0 0.2 1\nf 1 2 3\n"))
    np.testing.assert_allclose(cloud.xyz.mean(0), [2 / 3, 1, 1 / 3], atol=0.01)
    np.testing.assert_allclose(cloud.rgb[-1], [0, 51, 255], atol=0.01)


def test_a_text_table_of_numbered_classes_is_no_cloud(saved):
    path = saved("boxes.txt", b"class,x,y,z,dx,dy,dz\n0,1,2,0.5,1,1,1")
    assert load_scene(path, classes="chair").labels == ("chair",)


def test_notes_in_a_folder_are_not_scenes(saved):
    saved("README.txt", b"Scanned in 2024")
    assert list(load_scenes(saved("scan.txt", text(XYZ)).parent)) == ["scan"]


@pytest.mark.parametrize(("name", "module"), [("scan.las", "laspy"), ("scan.laz", "lazrs"), ("text.pcd", "pypcd4")])
def test_a_missing_library_gives_the_line_that_installs_it(saved, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install "cot3dref\[clouds\]"'):
        load_cloud(saved(name, CLOUDS[name]))


def changed(content, offset, value):
    return content[:offset] + struct.pack("<I", value) + content[offset + 4 :]


FAULTS = [
    ("pcd", pcd()[:-20], "has 239 points, but its header says 240"),
    ("pcd", COMPRESSED_PCD[:-9], "cut off"),
    ("pcd", pcd().replace(b"POINTS 240", b"POINTS 9000000000"), "points, but the limit"),
    ("pcd", pcd().replace(b"COUNT 1", b"COUNT 9000000000"), "values for a point, but the limit"),
    ("las", las()[:-26], "cut off"),
    ("laz", las(compress=True)[:-200], "cut off"),
    ("las", changed(las(), 107, 4_000_000_000), "points, but the limit"),
    ("las", changed(las(), 100, 4_000_000_000), "not a LAS or LAZ file"),
    ("las", las(records=[laspy.vlrs.known.WktCoordinateSystemVlr('GEOGCS["WGS 84"]')]), "in degrees"),
    ("npy", npy(XYZ)[:-8], "cut off"),
    ("npy", npy(XYZ.T), "expected a row of x, y, z"),
    ("npy", npy(XYZ.astype(object)), "pickled arrays are not opened"),
    ("npy", npy(XYZ * np.nan), "no point has finite coordinates"),
    ("bin", CLOUDS["sunrgbd.bin"][:-4], "no whole rows of 6"),
    ("bin", RANDOM.random(6000, np.float32).tobytes(), "pass `point_columns`"),
    ("xyz", text(XYZ, RGB)[:-9], "line 240: expected 6 numbers"),
    ("xyz", b"1 2 3\n\n4 five 6\n7 8 9", "line 3: expected 3 numbers"),
    ("xyz", b"a room", "expected a point cloud"),
    ("obj", b"# nothing", "holds no mesh"),
]


@pytest.mark.parametrize(("suffix", "content", "message"), FAULTS, ids=[f"{fault[0]} {fault[2]}" for fault in FAULTS])
def test_faults_get_one_line(saved, suffix, content, message):
    with pytest.raises(InputError, match=f"scan.{suffix}.*{message}"):
        load_cloud(saved(f"scan.{suffix}", content))


@pytest.mark.parametrize("seed", range(int(os.environ.get("COT3DREF_FUZZ_ROUNDS", 25)) // 6))
def test_a_damaged_laz_file_works_or_is_refused(saved, seed):
    """Fewer rounds than the other formats get, since each starts a process."""
    with suppress(InputError):
        assert np.isfinite(load_cloud(saved("scan.laz", mutate(CLOUDS["scan.laz"], random.Random(seed)))).xyz).all()


def test_a_laz_file_that_claims_billions_of_chunks_does_not_end_the_process(saved):
    content = CLOUDS["scan.laz"]
    (table,) = struct.unpack_from("<q", content, *struct.unpack_from("<I", content, 96))
    with pytest.raises(InputError, match="damaged or cut off"):
        load_cloud(saved("scan.laz", changed(content, table + 4, 2**32 - 1)))


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "count", "said"),
    [
        ("tabletop.pcd", 182_292, "left out 124,908 of 307,200 points"),
        ("gaussian_splat.ply", 3_284, "nearly transparent"),
        ("kitti_sweep.bin", 123_266, "read as 4 numbers"),
        ("sunrgbd.bin", 50_000, "read as 6 numbers"),
        ("autzen.laz", 110_000, "0.3048 m"),
    ],
)
def test_real_clouds_open(real_data, name, count, said):
    with collected_notes() as notes:
        assert len(load_cloud(real_data / "outside" / name).xyz) == count
    assert said in notes[0]
