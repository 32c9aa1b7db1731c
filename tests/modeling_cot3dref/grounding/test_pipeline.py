"""The bundled model, through the pipeline and the command line."""

import json

import pandas as pd
import pytest

import cot3dref
from cot3dref.cli import main
from modeling_cot3dref import GroundingPipeline, InputError, load_scene

TEXT = "the chair closest to the bookshelf"
ROOM = pd.DataFrame(
    [
        ("floor", "floor", 0, 0, 0, 8, 4, 0.05),
        ("west-shelf", "bookshelf", -3.7, 0, 0.9, 0.4, 1.2, 1.8),
        ("east-shelf", "bookshelf", 3.7, 0, 0.9, 0.4, 1.2, 1.8),
        ("west-chair", "chair", -2.9, 0.2, 0.45, 0.5, 0.5, 0.9),
        ("east-chair", "chair", 2.2, -0.2, 0.45, 0.5, 0.5, 0.9),
        ("door", "door", 2.4, -2, 1, 0.9, 0.1, 2),
    ],
    columns=["object_id", "label", "cx", "cy", "cz", "sx", "sy", "sz"],
)


@pytest.fixture(scope="module")
def ground():
    return cot3dref.load_pipeline()


@pytest.fixture
def room_file(tmp_path):
    ROOM.to_csv(tmp_path / "room.csv", index=False)
    return tmp_path / "room.csv"


def ids(result):
    return [step["object_id"] for step in result["chain"]]


def test_a_result_has_the_chain_its_words_and_the_users_ids(ground):
    result = ground({"scene": ROOM, "text": "The chair next to the Door."})
    assert " ".join(result) == "scan_id text found target chain alternatives matches unmatched missing"
    assert [(step["object_id"], step["phrase"]) for step in result["chain"]] == [
        ("door", "Door"),
        ("east-chair", "chair"),
    ]
    assert result["target"] == result["chain"][-1]
    assert result["target"]["box"] == [2.2, -0.2, 0.45, 0.5, 0.5, 0.9]
    assert result["found"] is True
    assert result["alternatives"][0]["object_id"] == "west-chair"
    assert json.loads(json.dumps(result)) == result


@pytest.mark.parametrize("side", ["west", "east"])
def test_the_target_follows_a_pinned_anchor(ground, side):
    assert ids(ground(scene=ROOM, text=TEXT, pins={1: f"{side}-shelf"})) == [f"{side}-shelf", f"{side}-chair"]


def test_a_missing_target_is_flagged_and_still_guessed(ground):
    result = ground({"scene": ROOM, "text": "the toilet next to the door"})
    assert result["found"] is False
    assert result["target"]["object_id"] in set(ROOM["object_id"])


@pytest.mark.parametrize(("viewpoint", "left"), [((0, -1.9, 1.57), "west-chair"), ((0, 1.9, -1.57), "east-chair")])
def test_a_viewpoint_settles_left_and_right(ground, viewpoint, left):
    assert ground(scene=ROOM, text="the chair on the left", viewpoint=viewpoint)["target"]["object_id"] == left


@pytest.mark.parametrize(
    ("label", "word"), [("settee", "couch"), ("fridge", "refrigerator"), ("Office_Chair", "chair")]
)
def test_labels_are_an_open_vocabulary(ground, label, word):
    room = ROOM.replace({"label": {"chair": label}})
    room.loc[room["label"] == "settee", ["sx", "sy"]] = [0.9, 2.0]  # The model weighs a label against the size.
    assert ground(scene=room, text=f"the {word} closest to the door")["target"]["object_id"] == "east-chair"


def test_an_unfamiliar_label_that_the_sentence_quotes_is_found(ground):
    result = ground(scene=ROOM.replace({"label": {"chair": "settee"}}), text="the settee closest to the door")
    assert (result["target"]["object_id"], result["found"]) == ("east-chair", True)


def test_a_list_gives_each_querys_own_result_in_order(ground, room_file):
    texts = [TEXT, "the door", "the chair that is farthest from the door", "the bookshelf"]
    queries = [{"scene": scene, "text": text} for text in texts for scene in (room_file, "example")]
    for together, query in zip(ground(queries), queries, strict=True):
        alone = ground(query)
        assert (together["text"], ids(together)) == (query["text"], ids(alone))
        assert together["target"]["score"] == pytest.approx(alone["target"]["score"], abs=1e-4)


def test_a_room_is_encoded_once_until_it_or_the_weights_change(make_model, room_file, monkeypatch):
    model, processor = make_model()
    calls, encode = [], model.encode_scene
    monkeypatch.setattr(model, "encode_scene", lambda **inputs: calls.append(1) or encode(**inputs))
    ground = GroundingPipeline(model, processor=processor)
    ground(scene=room_file, text=TEXT)
    ground(scene=room_file, text="the door")
    assert len(calls) == 1
    model.load_state_dict(model.state_dict())
    ground(scene=room_file, text=TEXT)
    assert len(calls) == 2
    ROOM.tail(1).to_csv(room_file, index=False)
    assert ground(scene=room_file, text=TEXT)["target"]["object_id"] == "door"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": " \n"}, "the sentence is empty"),
        ({"text": None}, "must be text"),
        ({"text": "chair " * 257}, "257 word pieces, but the limit is 256"),
        ({"text": "x" * 10**7}, "characters, but the limit"),
        ({"pins": {4: "door"}}, "cannot pin step 4"),
        ({"pins": {0: "door"}}, "from 1"),
        ({"pins": {1: "piano"}}, "no object with id 'piano'"),
        ({"pins": [1]}, "must map step numbers"),
        ({"viewpoint": (1, 2)}, "three numbers"),
        ({"scene": ROOM.assign(label="")}, "label"),
        ({"pin": {1: "door"}}, "unknown key 'pin'"),
    ],
)
def test_a_mistake_is_named(ground, changes, message):
    with pytest.raises(InputError, match=message):
        ground({"scene": ROOM, "text": TEXT} | changes)


def test_the_longest_sentence_is_read_whole(ground):
    assert ground(scene=ROOM, text="the " * 255 + "door")["target"]["phrase"].endswith("door")


def test_a_points_model_refuses_a_table(make_model):
    with pytest.raises(InputError, match="has no points, and this model reads points"):
        make_model(object_encoder="points")[1](ROOM, TEXT)


def test_the_command_prints_the_chain(capsys):
    assert main(["ground", "example", "the chair closest to the bookshelf with the red boxes"]) == 0
    steps = [line.split()[:3] for line in capsys.readouterr().out.splitlines()[1:4]]
    assert steps == [["1.", "anchor", "box"], ["2.", "anchor", "bookshelf"], ["3.", "target", "chair"]]


def test_the_command_takes_the_sentence_after_options(room_file, capsys):
    assert main(["ground", str(room_file), "--pin", "1=east-shelf", "--json", TEXT]) == 0
    assert ids(json.loads(capsys.readouterr().out)) == ["east-shelf", "east-chair"]


def test_queries_are_answered_in_order_and_a_bad_one_is_named_by_its_line(tmp_path, capsys):
    table, queries = tmp_path / "rooms.csv", tmp_path / "queries.jsonl"
    pd.concat([ROOM.assign(scan_id="a"), ROOM.assign(scan_id="b")]).to_csv(table, index=False)
    lines = [{"scan_id": scan_id, "text": TEXT, "pins": {1: "east-shelf"}} for scan_id in "bab"]
    queries.write_text("\n".join(map(json.dumps, lines)))
    command = ["ground", str(table), "--queries", str(queries), "--json"]
    assert main(command) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(result["scan_id"], result["target"]["object_id"]) for result in results] == [
        (s, "east-chair") for s in "bab"
    ]

    queries.write_text("\n".join(map(json.dumps, [*lines, {"scan_id": "c", "text": TEXT}])))
    assert main(command) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "queries.jsonl, line 4" in printed.err
    assert "no scan named 'c'" in printed.err


def test_details_give_every_objects_probability(ground):
    result = ground(scene="example", text=TEXT, details=True)
    for step in result["chain"]:
        assert len(step["probabilities"]) == len(load_scene("example"))
        assert sum(step["probabilities"]) == pytest.approx(1, abs=1e-4)
        assert TEXT[slice(*step["span"])] == step["phrase"]
