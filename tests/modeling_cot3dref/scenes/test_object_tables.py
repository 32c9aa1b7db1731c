import json
import pickle

import numpy as np
import pandas as pd
import pytest

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import MAX_OBJECTS
from modeling_cot3dref.scene_loading import load_scene, load_scenes
from modeling_cot3dref.scenes.scene import normalize_label

HEADER = "label,cx,cy,cz,sx,sy,sz"
CLEAN = f"{HEADER}\nchair,1.5,-2,0.5,0.5,0.5,1\ndesk,0,0,0.375,2,1,0.75\n"
LABELS = ("chair", "desk")
BOXES = np.array([[1.5, -2, 0.5, 0.5, 0.5, 1], [0, 0, 0.375, 2, 1, 0.75]])
RECORDS = [dict(zip(HEADER.split(","), [label, *box], strict=True)) for label, box in zip(LABELS, BOXES, strict=True)]
TWO_SCANS = f"scan_id,{HEADER}\nhall,chair,0,0,0,1,1,1\nden,desk,0,0,0,1,1,1\nhall,door,2,0,0,1,1,1\n"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="room.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


def with_column(heading, first, second):
    header, chair, desk = CLEAN.splitlines()
    return f"{header},{heading}\n{chair},{first}\n{desk},{second}\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffMy room\n\n" + CLEAN.replace(HEADER, HEADER.upper()).replace(",", "\t").replace("\n", "\n\n"),
        CLEAN.replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace(HEADER, "Class,X,Y,Z,dx,dy,dz"),
        "label,x_min,y_min,z_min,x_max,y_max,z_max\nchair,1.25,-2.25,0,1.75,-1.75,1\ndesk,-1,-0.5,0,1,0.5,0.75\n",
        with_column("color", "red", "blue"),
    ],
)
def test_spreadsheet_spellings_give_the_clean_scene(saved, content):
    scene = load_scene(saved(content))
    assert (scene.scan_id, scene.object_ids, scene.labels, scene.colors) == ("room", (0, 1), LABELS, None)
    np.testing.assert_array_equal(scene.boxes, BOXES)


@pytest.mark.parametrize(
    "source",
    [
        RECORDS,
        {"objects": RECORDS},
        pd.DataFrame(RECORDS),
        {"labels": np.array(LABELS), "boxes": BOXES},
        [{"label": label, "center": box[:3], "size": list(box[3:])} for label, box in zip(LABELS, BOXES, strict=True)],
    ],
)
def test_tables_in_memory(source):
    scene = load_scene(source)
    assert (scene.scan_id, scene.labels) == (None, LABELS)
    np.testing.assert_array_equal(scene.boxes, BOXES)


def test_json_with_a_scan_id_beside_the_objects(saved):
    scene = load_scene(saved(json.dumps({"scan_id": "den", "objects": RECORDS}), "room.json"), "den")
    np.testing.assert_array_equal(scene.boxes, BOXES)


@pytest.mark.parametrize(
    ("written", "ids"), [(("12", "3"), (12, 3)), (("12.0", "3.0"), (12, 3)), (("007", "7"), ("007", "7"))]
)
def test_ids_are_the_users_own(saved, written, ids):
    assert load_scene(saved(with_column("object_id", *written))).object_ids == ids


@pytest.mark.parametrize("red", ["255,0,51", "1,0,0.2"])
def test_colours_in_either_range_and_unknown_ones(saved, red):
    colors = load_scene(saved(with_column("r,g,b", red, ",,"))).colors
    np.testing.assert_allclose(colors, [[255, 0, 51], [np.nan] * 3])


def test_only_lengths_can_be_mistaken_for_thousands(saved):
    european = with_column("yaw", "1.571", "0").replace(",", ";").replace(".", ",")
    assert load_scene(saved(european)).yaws.tolist() == [1.571, 0]
    with pytest.raises(InputError, match="decimals or thousands"):
        load_scene(saved(f"{HEADER}\nchair,1.500,0,0,500,500,900"), units="mm")


@pytest.mark.parametrize("label", ["Office_Chair", "OfficeChair", "office\xa0chair.", "\uff4fffice chair"])
def test_spellings_of_a_label_are_one_label(label):
    assert normalize_label(label) == "office chair"


def test_optional_columns(saved):
    scene = load_scene(saved(with_column("predicted_label,yaw_degrees,score", "stool,90,0.25", ",,")))
    assert scene.predicted_labels == ("stool", "object")
    np.testing.assert_allclose([scene.yaws, scene.scores], [[np.pi / 2, 0], [0.25, 1]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER, "no objects"),
        (CLEAN.replace("1.5", "NaN"), "line 2: cx is 'NaN'; expected a finite number"),
        (CLEAN.replace("1.5", ""), "line 2: cx is empty"),
        (CLEAN.replace("0.75", "tall"), "line 3: sz is 'tall'; expected a number"),
        (CLEAN.replace("0.75", "-0.75"), "line 3: sz is '-0.75'; a size cannot be negative"),
        (CLEAN.replace("desk", ""), "line 3: label is empty"),
        (CLEAN.replace("desk", "4").replace("chair", "2"), "class names, not class numbers"),
        (CLEAN.replace("sz", "tallness"), "no column named sz"),
        (CLEAN[:-8], "line 3: 5 cells"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "both commas and points"),
        (f'{HEADER}\nchair,"1,500",0,0,500,500,900', "decimals or thousands"),
        (with_column("id", "4", "4"), "line 3: object_id 4 is already used on line 2"),
        (with_column("r,g,b", "0,0,0", "300,0,0"), "line 3: r is '300'"),
        (with_column("yaw", "0", "90"), "radians"),
        (with_column("scan_id", "den", ""), "line 3: scan_id is empty"),
        ("object_id,label\n1,chair", "no boxes"),
        pytest.param(HEADER + "\nbox,0,0,0,1,1,1" * (MAX_OBJECTS + 1), "2,501 objects, but the limit", id="many"),
    ],
)
def test_faults_get_one_line(saved, content, message):
    with pytest.raises(InputError, match=f"room.csv.*{message}"):
        load_scene(saved(content))


def test_scans_of_a_table(saved):
    scenes = pickle.loads(pickle.dumps(load_scenes(saved(TWO_SCANS))))
    assert {name: scene.labels for name, scene in scenes.items()} == {"hall": ("chair", "door"), "den": ("desk",)}
    assert scenes["hall"] is scenes["hall"] is load_scene(scenes, "hall")
    assert scenes.get("attic") is None


def test_several_scans_need_a_scan_id(saved):
    with pytest.raises(InputError, match="2 scans; choose one with --scan-id"):
        load_scene(saved(TWO_SCANS))


def test_a_wrong_scan_id_is_never_another_room(saved):
    for source in saved(TWO_SCANS, "two.csv"), saved(CLEAN), RECORDS, "example", load_scene("example"):
        with pytest.raises(InputError, match="no scan named 'attic'"):
            load_scene(source, "attic")


def test_sources_are_merged(saved):
    two, room = saved(TWO_SCANS, "two.csv"), saved(CLEAN)
    assert list(load_scenes([two, room, str(room), "example", RECORDS])) == ["hall", "den", "room", "example", "scene"]
    assert list(load_scenes(room.parent)) == ["room", "hall", "den"]


def test_two_tables_of_one_scan_are_ambiguous(saved):
    with pytest.raises(InputError, match=r"two\.csv.*den\.csv: each gives 'den'"):
        load_scene([saved(TWO_SCANS, "two.csv"), saved(CLEAN, "den.csv")], "den")


@pytest.mark.parametrize(
    ("source", "message"),
    [("absent.ply", "No such file"), ("", "not the name"), ([], "no objects"), (None, "NoneType"), (BOXES, "ndarray")],
)
def test_things_that_are_no_scene(source, message):
    with pytest.raises(InputError, match=message):
        load_scene(source)


def test_a_scene_is_passed_on_unless_it_is_empty():
    scene = load_scene("example")
    assert load_scene(scene) is scene
    with pytest.raises(InputError, match="example: there are no objects"):
        load_scene(scene.select([]))


@pytest.mark.parametrize("spelling", ["Den", "den."])
def test_a_scan_id_that_is_spelt_two_ways_is_refused(spelling):
    with pytest.raises(InputError, match=f"row 1: scan_id is '{spelling}'; other rows have 'den'"):
        load_scene({"scan_id": ["den", spelling], "label": ["chair"] * 2, "box": [[0, 0, 0, 1, 1, 1]] * 2}, "den")
