import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.chain import NO_SPAN
from dataset_scripts.sources.custom import read_custom
from dataset_scripts.sources.name_spans import find_names
from dataset_scripts.sources.referit3d import read_nr3d, read_sr3d
from dataset_scripts.sources.scanrefer import mark_unique, read_scanrefer
from modeling_cot3dref.errors import InputError

NR3D = (
    "stimulus_id,utterance,scan_id,instance_type,target_id,tokens,mentions_target_class,correct_guess\n"
    "scene9001_00-l-shaped_sofa-3-4-5-6,Left sofa.,scene9001_00,l-shaped sofa,4,\"['left', 'sofa']\",True,False\n"
    'scene9001_00-lamp-2-1-2,It\'s lit,scene9001_00,lamp,1,"[""it\'s"", \'lit\']",False,True\n'
)
SR3D = (
    "stimulus_id,utterance,scan_id,instance_type,target_id,tokens,mentions_target_class,reference_type,"
    "anchors_types,anchor_ids\n"
    "scene9001_00-table-1-3,a table amid the end table and the harp,scene9001_00,table,3,['a'],True,between,"
    "\"['harp', 'end table']\",\"[8, 9]\"\n"
)
ENTRY = {
    "scene_id": "scene9001_00",
    "object_id": "3",
    "object_name": "piano_bench",
    "ann_id": "0",
    "description": "in this room, a bench faces two harps. it is by a lamp.",
    "token": ["in", "this", "room", ",", "a", "bench", "faces", "two", "harps", ".", "it", "is", "by", "a", "lamp"],
    "entities": [
        [[14], ["7_lamp"]],
        [[2], ["0_floor", "1_wall"]],
        [[5], ["3_piano_bench"]],
        [[10], ["3_piano_bench"]],
        [[8], ["5_harp", "4_harp"]],
    ],
}


def saved(folder, text, name="rows.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_nr3d_flags(tmp_path):
    sofa, lamp = read_nr3d(saved(tmp_path, NR3D))
    assert (sofa.target_id, sofa.is_easy, sofa.is_view_dependent, sofa.correct_guess) == ("4", False, True, False)
    assert (lamp.is_easy, lamp.is_view_dependent) == (True, False)
    assert sofa.filtered is None
    assert "does not mention" in lamp.filtered


@pytest.mark.parametrize(("count", "kept"), [(24, True), (25, False)])
def test_the_length_filter_counts_tokens(tmp_path, count, kept):
    row = read_nr3d(saved(tmp_path, NR3D.replace("['left', 'sofa']", str(["a"] * count))))[0]
    assert (row.filtered is None) == kept


def test_a_spreadsheet_copy_reads_the_same(tmp_path):
    clean = read_nr3d(saved(tmp_path, NR3D))
    header, rest = NR3D.split("\n", 1)
    rest = rest.replace("True", "TRUE").replace("False", "FALSE").replace(",4,", ",4.0,")
    rest = rest.replace("Left sofa.", "Left\xa0sofa.")
    messy = read_nr3d(saved(tmp_path, f"\ufeffMy export\n\n{header.upper()}\n{rest}\n,,,\n"))
    assert [vars(row) | {"place": ""} for row in messy] == [vars(row) | {"place": ""} for row in clean]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("True,False", "maybe,False", "line 2: mentions_target_class is 'maybe'"),
        ("['left', 'sofa']", "['left', ", "line 2: tokens is"),
        ("Left sofa.", "", "line 2: utterance is empty"),
        ("-lamp-2-1-2", "", "line 3: stimulus_id is"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"rows.csv, {message}"):
        read_nr3d(saved(tmp_path, NR3D.replace(old, new)))


def test_sr3d_anchors_are_in_the_order_of_the_sentence(tmp_path):
    (row,) = read_sr3d(saved(tmp_path, SR3D))
    assert [(row.utterance[slice(*a.span)], a.object_ids) for a in row.anchors] == [
        ("end table", ("9",)),
        ("harp", ("8",)),
    ]
    assert (row.target_span, row.relation, row.train_only) == ((2, 7), "between", "no distractor")


def test_names_are_whole_words_and_each_takes_its_own_mention():
    text = "The Armchair by boxes, a chair and a chair"
    assert find_names(text, ["chair", "box", "chair", "bed", ""]) == [(25, 30), (16, 21), (37, 42), NO_SPAN, NO_SPAN]


@given(st.permutations(["desk", "desk lamp", "lamp", "c++ book", "tv"]))
def test_names_are_found_wherever_they_stand(names):
    text = "the " + " by the ".join(names)
    spans = find_names(text, names)
    assert [text[start:end] for start, end in spans] == names
    assert spans == sorted(spans)


def test_scanents_anchors_leave_out_the_target_and_the_room(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("train.json", json.dumps([ENTRY]))
    (row,) = read_scanrefer(tmp_path / "all.zip")
    assert [(row.utterance[slice(*a.span)], a.object_ids) for a in row.anchors] == [
        ("lamp", ("7",)),
        ("harps", ("4", "5")),
    ]
    assert (row.utterance[slice(*row.target_span)], row.target_label) == ("bench", "piano bench")


def test_unique_counts_described_objects_of_one_benchmark_class(tmp_path):
    names = [("1", "armchair"), ("2", "office_chair"), ("3", "couch"), ("3", "couch")]
    entries = [ENTRY | {"object_id": number, "object_name": name} for number, name in names]
    rows = read_scanrefer(saved(tmp_path, json.dumps(entries), "rows.json"))
    table = saved(tmp_path, "raw_category\tnyu40class\narmchair\tchair\noffice chair\tchair\ncouch\tsofa\n", "t.tsv")
    marked = mark_unique([rows[:1], rows[1:]], table)
    assert [[row.is_unique for row in file] for file in marked] == [[False], [False, True, True]]


JSON_VALUES = st.recursive(st.none() | st.integers(-20, 20) | st.text(max_size=4), st.lists, max_leaves=5)


@given(st.sampled_from(sorted(ENTRY)), JSON_VALUES)
def test_any_value_in_a_scanrefer_entry_is_read_or_refused_by_place(tmp_path_factory, key, value):
    path = saved(tmp_path_factory.mktemp("json"), json.dumps([ENTRY, ENTRY | {key: value}]), "rows.json")
    try:
        assert len(read_scanrefer(path)) == 2
    except InputError as error:
        assert "rows.json, entry 2" in str(error)


@given(st.integers(0, len(SR3D)), st.integers(0, 6), st.text("[]'\",-\n\\0a", max_size=3))
def test_a_damaged_sr3d_file_is_read_or_refused_by_name(tmp_path_factory, start, length, noise):
    path = saved(tmp_path_factory.mktemp("csv"), SR3D[:start] + noise + SR3D[start + length :])
    try:
        assert all(row.anchors for row in read_sr3d(path))
    except InputError as error:
        assert "rows.csv" in str(error)


def test_custom_files_take_other_column_names_and_a_split(tmp_path):
    lines = [{"scene_id": "den", "object_id": 7, "text": "the red mug", "split": "Val"}]
    (row,) = read_custom(saved(tmp_path, "\n".join(map(json.dumps, lines)), "rows.jsonl"))
    assert (row.scan_id, row.target_id, row.utterance, row.split) == ("den", "7", "the red mug", "validation")
    with pytest.raises(InputError, match="line 3: split is empty"):
        read_custom(saved(tmp_path, "scan_id,target_id,utterance,split\na,1,mug,test\na,2,cup,\n"))
