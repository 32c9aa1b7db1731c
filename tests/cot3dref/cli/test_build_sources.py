"""Sources whose rows have no target or several, or anchors of their own."""

import json
from collections import Counter

import datasets
import pytest

from dataset_scripts.loading import load_manifest, load_rows
from dataset_scripts.sources.everyday import EVERYDAY_FILES, read_everyday
from dataset_scripts.splits import room_of
from tests.cot3dref.cli.test_build import TEST, TRAIN, VALIDATION, nr3d, object_rows, save_csv, shop  # noqa: F401

# ruff: noqa: F811


def own(target, text="the chair", **cells):
    return {"scan_id": TRAIN, "target_id": target, "utterance": text} | cells


def build_json(shop, source, entries):
    (shop.folder / "rows.json").write_text(json.dumps(entries))
    assert shop.run(source, "--annotations", shop.folder / "rows.json") == 0


def test_all_sentences_keeps_the_filtered_rows_everywhere_but_in_test(shop):
    kinds = [{}, {"text": "a " * 25}, {"mentions_target_class": False}, {"mentions_target_class": ""}]
    rows = [nr3d(scan, **kind) for scan in (TRAIN, VALIDATION, TEST) for kind in kinds]
    assert shop.build("nr3d", rows, options=["--all-sentences"]) == 0
    marks = [None, "long", "unnamed_target", "unverified"]
    assert shop.column("outside_benchmark") == {"train": marks, "validation": marks, "test": [None]}
    assert shop.build("nr3d", rows) == 0
    assert shop.column("outside_benchmark") == {"train": [None, "unverified"], "validation": [None], "test": [None]}


def test_nr3d_takes_scanents3ds_anchors_and_keeps_the_sources_ids(shop):
    tokens = ["the", "chair", "that", "is", "by", "the", "end", "table", "not", "the", "lamps"]
    entities = [[[1], ["0_chair"]], [[6, 7], ["3_end_table"]], [[10], ["4_lamp", "5_lamp"]]]
    row = nr3d(TRAIN, "The chair, that is by teh end tabel (not the lamps).", tokens=tokens, assignmentid=32618)
    assert shop.build("nr3d", [row | {"entities": entities}], anchors="given") == 0
    (built,) = load_rows(shop.out, "train")
    assert (built["path"], built["nouns"]) == (["lamp", "end table", "chair"], ["lamps", "end tabel", "chair"])
    assert (built["anchor_candidates"], built["anchor_source"]) == ([[5, 4], [3]], ["given"] * 2)
    assert (built["stimulus_id"], built["assignmentid"]) == (row["stimulus_id"], "32618")


def test_a_target_cell_may_hold_several_ids_or_none(shop):
    cells = ["1", "1.0", "[1, 0]", "1,0", "1; 0", "['1', '0', '1']", "[]", "None", "-"]
    assert shop.build("custom", [own(cell) for cell in cells], anchors=None) == 0
    assert shop.column("target_ids")["train"] == [[1]] * 2 + [[1, 0]] * 4 + [[]] * 3
    assert shop.column("target_id")["train"] == [1] * 6 + [-1] * 3


def test_a_users_anchors_come_as_a_column_and_are_then_the_default(shop):
    rows = [own(0, "the chair between the piano and the end table", anchor_ids="[2, 3]"), own(1, anchor_ids="")]
    assert shop.build("custom", rows, anchors=None) == 0
    first, second = load_rows(shop.out, "train")
    assert (first["anchor_ids"], first["nouns"]) == ([2, 3], ["piano", "end table", "chair"])
    assert (first["chain_source"], second["path"]) == ("given", ["chair"])


def test_marks_give_spans_anchors_and_unmatched_words(shop):
    rows = [
        own(0, "the <pink> [seat] by the {keys|2}, under the {bunk bed|}", absence=""),
        own("none", "[something to boil water in], near the {lamps|4,5}", absence="kind"),
        own(0, "of the two {chairs|0,1}, [the one by the {piano|2}]", absence=""),
    ]
    assert shop.build("custom", rows, anchors=None) == 0
    pink, absent, nested = load_rows(shop.out, "train")
    assert pink["utterance"] == "the pink seat by the keys, under the bunk bed"
    assert (pink["nouns"], pink["anchor_ids"]) == (["bunk bed", "keys", "seat"], [-1, 2])
    assert (pink["path"], pink["unmatched_spans"]) == (["bunk bed", "piano", "chair"], [[4, 8], [37, 45]])
    assert (absent["absence"], absent["unmatched_spans"], absent["anchor_candidates"]) == ("kind", [[0, 26]], [[4, 5]])
    assert (nested["nouns"], nested["anchor_ids"]) == (["piano", "chairs", "the one by the piano"], [2, 1])


def test_brackets_are_text_in_a_table_without_marks(shop):
    assert shop.build("custom", [own(0, "the chair [not the far one]", viewpoint="[1, 2, 0.5]")]) == 0
    (row,) = load_rows(shop.out, "train")
    assert (row["utterance"], row["viewpoint"]) == ("the chair [not the far one]", [1, 2, 0.5])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (own(""), "target_id is empty; every row needs one; write none or []"),
        (own("[0, 66]"), "has no object with id '66'"),
        (own(0, anchor_ids=66), "has no object with id '66'"),
        (own(0, "the [chair] by the {piano|66}"), "has no object with id '66'"),
        (own(0, "the [chair by the {piano|2}"), "a mark is incomplete"),
        (own(0, "the [chair] or [seat] by the {piano|2}"), "more than one [target]"),
        (own(0, absence="kind"), "only a row without a target"),
        (own(0, viewpoint="[1, 2]"), "expected [x, y, heading in radians]"),
    ],
)
def test_a_slip_in_a_users_table_is_named_with_its_line(shop, capsys, row, message):
    assert shop.build("custom", [row], anchors=None) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "file0.csv, line 2" in line and message in line


def test_beacon3d_is_all_test(shop):
    entry = {"item_id": "a_0", "scan_id": TRAIN, "target_id": [5, 4], "instance_type": "lamp", "utterance": "Lamp"}
    build_json(shop, "beacon3d", [entry])
    assert (shop.column("target_ids"), shop.column("ann_id")) == ({"test": [[5, 4]]}, {"test": ["a_0"]})
    assert "Beacon3D (Huang" in (shop.out / "README.md").read_text()


def test_multi3drefers_rows_are_pseudo_labelled_whatever_their_targets(shop):
    cases = [
        ([0, 1], "mt", "The chairs by the piano."),
        ([], "zt_w_d", "A chair on top of the piano."),
        ([], "zt_wo_d", "The sofa next to a lamp."),
    ]
    entries = [
        {
            "scene_id": TEST,
            "object_name": "chair",
            "ann_id": n,
            "description": text,
            "object_ids": ids,
            "eval_type": kind,
        }
        for n, (ids, kind, text) in enumerate(cases)
    ]
    build_json(shop, "multi3drefer", entries)
    rows = load_rows(shop.out, "test")[:]
    assert (rows["absence"], rows["anchor_candidates"]) == ([None, "relation", "kind"], [[[2]], [[2]], [[4, 5]]])
    assert rows["path"] == [["piano", "chair"], ["piano", "chair"], ["lamp", "sofa"]]
    assert "| `on` | 1 | is on the object |" in (shop.out / "README.md").read_text()


def test_only_plain_rows_are_augmented(shop):
    rows = [own("none", "The chair on the piano."), own("4,5", "The lamps next to the piano.")]
    assert shop.build("custom", rows, anchors="pseudo", options=["--augment", "swap"]) == 0
    assert load_manifest(shop.out).row_counts == {"train": 2}


@pytest.mark.parametrize("named_scans", [[], [VALIDATION], [TEST]])
def test_ids_have_one_type_in_rows_and_scenes(shop, named_scans):
    scans = [VALIDATION, TRAIN, TEST]
    objects = object_rows(scans)
    save_csv(shop.scenes, objects + [row | {"object_id": "extra"} for row in object_rows(named_scans)[:1]])
    assert shop.build("custom", [own(2, scan_id=scan) for scan in scans]) == 0
    load = {"path": str(shop.out), "split": "train", "cache_dir": shop.folder / "cache"}
    (row,), scenes = datasets.load_dataset(**load), datasets.load_dataset(name="scenes", **load)
    assert row["target_id"] == ("2" if named_scans else 2)
    assert [scene["labels"][scene["object_ids"].index(row["target_id"])] for scene in scenes] == ["piano"] * 3


def test_the_everyday_sentences_keep_their_rooms_apart_and_their_kinds():
    train, validation = map(read_everyday, EVERYDAY_FILES)
    assert {room_of(row.scan_id) for row in train}.isdisjoint(room_of(row.scan_id) for row in validation)
    assert Counter(min(len(row.target_ids), 2) for row in validation) == {0: 60, 1: 480, 2: 60}
    for row in train + validation:
        assert bool(row.absence) != bool(row.target_ids), row.place
        assert (row.target_span in row.unmatched_spans) == (row.absence == "kind"), row.place
        assert row.utterance[slice(*row.target_span)].strip() and not set(row.utterance) & set("<>|"), row.place
