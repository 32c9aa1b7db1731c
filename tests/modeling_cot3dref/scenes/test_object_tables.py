import json
import pickle

import numpy as np
import pandas as pd
import pytest

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import MAX_OBJECTS
from modeling_cot3dref.scene_loading import load_scene, load_scenes
from modeling_cot3dref.scenes.notes import collected_notes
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


@pytest.mark.parametrize("heading", ["Item ID", "#", "No.", "AssetID", "Part #", "uuid", "Inventory number"])
def test_ids_under_other_headings_are_taken(saved, heading):
    assert load_scene(saved(with_column(heading, 1, 0))).object_ids == (1, 0)


@pytest.mark.parametrize(
    ("heading", "cells", "is_said"),
    [("Tag", (1, 0), True), ("class_id", (5, 4), True), ("Item ID", (5, 5), True), ("valid", (1, 1), False)],
)
def test_it_is_said_when_rows_are_numbered_beside_what_may_be_ids(saved, heading, cells, is_said):
    with collected_notes() as notes:
        assert load_scene(saved(with_column(heading, *cells))).object_ids == (0, 1)
    assert ["numbered from 0" in text for text in notes] == [True] * is_said


OWN_HEADINGS = """Stock list
Kind of thing,label,y,cx,cz,W (m),sy,sz,"Tag, old"
chair,a,-2,1.5,0.5,0.5,0.5,1,9
desk,b,0,0,0.375,2,1,0.75,4
"""


@pytest.mark.parametrize(
    "columns",
    [
        {"label": "Kind of thing", "sx": "W (m)", "id": "Tag, old"},
        "label=kind of thing, sx=W (m),object_id=Tag, old",
        ["label=Kind of thing", "sx=W (m) object_id=Tag, old"],
    ],
)
def test_any_column_can_be_named(saved, columns):
    path = saved(OWN_HEADINGS)
    for source in path, pd.read_csv(path, skiprows=1), pd.read_csv(path, skiprows=1).to_dict("records"):
        scene = load_scene(source, columns=columns)
        assert (scene.labels, scene.object_ids) == (LABELS, (9, 4))
        np.testing.assert_array_equal(scene.boxes, BOXES)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        (CLEAN.replace("label", "Thing"), None, "found: 'Thing'.* with columns=.'label': 'HEADING'"),
        (OWN_HEADINGS, None, "no column named sx .*'W .m.'.*columns=.'sx': 'HEADING'"),
        (
            with_column("Category", "a", "b").replace("label", "Name"),
            None,
            "both give label; .*columns=.'label': 'Name'",
        ),
        (CLEAN, "room=Zone", "no column named 'Zone'"),
        (CLEAN, "lable=cx", "'lable' is no such name"),
        (CLEAN, "label", "expected NAME=HEADING"),
    ],
)
def test_naming_columns_is_offered_and_checked(saved, content, columns, message):
    with pytest.raises(InputError, match=message):
        load_scene(saved(content), columns=columns)


def test_numbered_classes_are_named_and_weak_boxes_left_out(saved):
    path = saved(with_column("score", 0.2, 0.9).replace("desk", "1").replace("chair", "0"))
    for classes in ["chair", "desk"], "chair, desk", saved("chair\r\ndesk\n", "classes.txt"):
        assert load_scene(path, classes=classes).labels == LABELS
    assert load_scene(path, classes="chair,desk", min_score=0.5).object_ids == (1,)
    with pytest.raises(InputError, match="has class 1, but `classes` names only 0 to 0"):
        load_scene(path, classes=str(path.with_name("classes.txt")))


def test_a_home_in_vla_3d_tables(saved):
    box = "cx cy cz xlength ylength zlength heading".split()  # noqa: SIM905
    header = ["object_id,region_id,raw_label,nyu_label", *(f"object_bbox_{part}" for part in box)]
    header += ["object_color_r1,object_color_g1,object_color_b1,object_color_scheme_average_dist1,object_color_r2"]
    rows = ["5,1,chair,x,1.5,-2,.5,.5,.5,1,0.5,9,8,7,1.5,_", "6,2,desk,x,0,0,.375,2,1,.75,0,_,_,_,_"]
    objects = saved("\n".join([",".join(header), *rows]), "home_object_result.csv")
    assert load_scene(objects).rooms == ("room 1", "room 2")
    regions = saved("region_id,region_label\n0,bedroom\n1,bedroom\n2,familyroom", "home_region_result.csv")
    for source in objects, [regions, objects], objects.parent:
        scene = load_scene(source)
        assert (scene.object_ids, scene.labels, scene.rooms) == ((5, 6), LABELS, ("bedroom 2", "family room"))
        np.testing.assert_array_equal(scene.boxes, BOXES)
        assert (scene.yaws.tolist(), scene.colors[0].tolist()) == ([0.5, 0], [9, 8, 7])
    with pytest.raises(InputError, match="lists rooms, not objects"):
        load_scene(regions)


def test_a_misspelt_option_is_refused():
    with pytest.raises(InputError, match="unknown option 'lefthanded'"):
        load_scene("example", lefthanded=True)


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
    with pytest.raises(InputError, match="2 scans; choose one with `scan_id`"):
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
