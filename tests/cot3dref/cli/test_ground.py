import io
import json
import math
import re
from unittest.mock import patch

import pytest

import cot3dref
from cot3dref.cli import main
from cot3dref.cli.answer_lines import answer_lines
from cot3dref.cli.queries import read_queries
from modeling_cot3dref import GroundingPipeline
from modeling_cot3dref.grounding.inputs import checked_viewpoint


def test_a_pinned_id_may_have_been_saved_with_a_point(tmp_path, capsys):
    (tmp_path / "queries.jsonl").write_text('{"text": "the chair closest to the bookshelf", "pins": {"1": 12.0}}')
    assert main(["ground", "example", "--queries", str(tmp_path / "queries.jsonl"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["chain"][0]["object_id"] == 12


def test_text_neither_steers_the_terminal_nor_breaks_its_encoding(monkeypatch):
    output = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr("sys.stdout", output)
    assert main(["ground", "example", "the café\x1b chair"]) == 0
    assert output.buffer.getvalue().startswith(rb"the caf\xe9  chair")


def ask(tmp_path, name, content, *options):
    (tmp_path / name).write_text(content)
    return main(["ground", "example", "--queries", str(tmp_path / name), "--json", *options])


@pytest.mark.parametrize(
    ("pins", "viewpoint"),
    [("1=12", "0 0.5 3"), ('"{""1"": 12}"', '"[0, 0.5, 3]"'), ("1 = 12", '"0,0.5,3"'), ("1=12", '"0; 0,5; 3"')],
)
def test_a_csv_file_has_pins_and_viewpoints(tmp_path, pins, viewpoint):
    (tmp_path / "q.csv").write_text(f"text,pins,viewpoint\nthe chair,{pins},{viewpoint}\nthe desk,1=a b;2=7,\n")
    first, second = read_queries(tmp_path / "q.csv", {}).queries
    assert (first["pins"], checked_viewpoint(first["viewpoint"])) == ({"1": "12"}, (0, 0.5, 3))
    assert second == {"text": "the desk", "pins": {"1": "a b", "2": "7"}}


@pytest.mark.parametrize(
    "key", ["view_point", "View Point", "viewpiont", "viewpoint_x", "view", "pinns", "scan", "scan_ids"]
)
def test_a_near_miss_of_a_key_is_refused(tmp_path, capsys, key):
    assert ask(tmp_path, "q.jsonl", f'{{"text": "the desk"}}\n{{"text": "the chair", "{key}": 1}}') == 2
    assert f"line 2: unknown key '{key}'; write '" in capsys.readouterr().err


def test_other_columns_are_passed_through(tmp_path, capsys):
    extras = {"Ann ID": 7, "ann_ids": [1], "points": 3, "view_dependent": False, "context": "x"}
    assert ask(tmp_path, "q.jsonl", json.dumps({"utterance": "the chair", "target": 5} | extras)) == 0
    result = json.loads(capsys.readouterr().out)
    assert result.items() >= (extras | {"query_target": 5}).items()
    assert result["target"]["label"] == "chair"


@pytest.mark.parametrize(
    ("fault", "message", "most_answered"),
    [
        ({"pins": {"1": 999}}, "no object with id '999'", 0),
        ({"viewpoint": [1, 2]}, "a viewpoint is three numbers", 0),
        ({"scan_id": "attic"}, "no scan named 'attic'", 0),
        ({"pins": {"9": 12}}, "cannot pin step 9", 1),
    ],
)
def test_a_late_mistake_is_found_before_the_answers(tmp_path, capsys, fault, message, most_answered):
    lines = [{"text": "the chair"}] * 50 + [{"text": "the chair"} | fault]
    with patch.object(GroundingPipeline, "_forward", autospec=True, side_effect=GroundingPipeline._forward) as forward:
        assert ask(tmp_path, "q.jsonl", "\n".join(map(json.dumps, lines))) == 2
    assert forward.call_count == most_answered
    assert re.search(f"line 51: .*{message}", capsys.readouterr().err)


def test_the_command_and_a_query_take_the_options_of_reading(tmp_path, capsys):
    rows = "Tag,Kind,x,y,z,dx,dy,dz,score\nleft,0,-1,0.5,3,1,1,1,1\nright,0,1,0.5,3,1,1,1,1\nweak,0,2,0.5,3,1,1,1,0.1"
    (tmp_path / "unity.csv").write_text(rows)
    (tmp_path / "classes.txt").write_text("chair\n")
    options = (
        f"--up=y --left-handed --columns label=Kind --columns id=Tag --classes {tmp_path}/classes.txt --min-score .5"
    )
    assert (
        main(["ground", *options.split(), str(tmp_path / "unity.csv"), "the chair", "--pin", "1=right", "--json"]) == 0
    )
    printed = json.loads(capsys.readouterr().out)
    assert (printed["target"]["box"][:3], len(printed["alternatives"])) == ([1, 3, 0.5], 1)

    query = {"scene": tmp_path / "unity.csv", "text": "the chair", "pins": {1: "right"}, "up": "y", "min_score": 0.5}
    query |= {"columns": {"label": "Kind", "id": "Tag"}, "classes": ["chair"]}
    mirrored, right = cot3dref.load_pipeline()([query, query | {"left_handed": True}])
    assert (mirrored["target"]["box"][1], right["target"]["box"][1]) == (-3, 3)


def test_an_answer_in_words():
    chair = {"object_id": 3, "label": "chair", "phrase": "chairs", "score": 0.6, "yaw": -math.pi / 2, "room": "den"}
    other = {"object_id": "b", "label": "chair", "phrase": "chairs", "score": 0.4}
    result = {"text": "chairs by a piano", "found": True, "chain": [chair], "alternatives": [other], "missing": None}
    assert list(answer_lines(result | {"matches": [chair, other], "unmatched": ["piano"]})) == [
        "chairs by a piano",
        '  1. target  chair (id 3)   60%  "chairs"  in den, yaw 270 degrees',
        "  2 objects fit: chair (id 3) in den, chair (id b)",
        '  Nothing in this scene fits "piano".',
    ]
    for missing, words in ("kind", "Nothing in this scene seems to be"), ("relation", "none seems to lie as described"):
        *_, others, why = answer_lines(result | {"matches": [], "unmatched": [], "found": False, "missing": missing})
        assert others == "  or: chair (id b) 40%" and words in why
