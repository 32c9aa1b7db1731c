"""What the viewer is given to draw. How it draws is in the demo's tests."""

import base64
import copy
import gc
import json
import pickle
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cot3dref.cli import main
from cot3dref.viewer import room_data as picture_data
from cot3dref.viewer.room_data import answer_data, room_data
from modeling_cot3dref import GroundingPipeline, Scene, load_scene

BOXES = np.array([[10, 20, 0, 6, 4, 0.1], [10, 20, 2.5, 6, 4, 0.1], [13, 20, 1.25, 0.1, 4, 2.5], [9, 19, 0.5, 1, 1, 1]])


def room(labels=("floor", "Ceiling", "kitchen_walls", "wall lamp"), **fields):
    return Scene(object_ids=(0, 1, 2, 2**60 + 1), labels=labels, boxes=BOXES, **fields)


def decoded(points, name, dtype):
    return np.frombuffer(base64.b64decode(points[name]), dtype)


@pytest.mark.parametrize("scene", [room(), room(labels=("",) * 4)], ids=["by label", "by shape"])
def test_the_shell_is_told_from_the_furniture(scene):
    objects = room_data(scene)["objects"]
    assert [entry["part"] for entry in objects] == ["floor", "ceiling", "wall", None]
    assert objects[3]["id"] == "1152921504606846977"


def test_points_keep_their_place_and_colour_and_the_ceilings_are_left_out():
    xyz = [[9, 19, 0.5], [12, 21, 0], [10, 20, 2.5], [11, 20, 2.4], [500, 0, 0]]
    points = np.hstack([xyz, np.arange(15).reshape(5, 3)]).astype(np.float32)
    data = room_data(room(points=points, point_objects=np.array([3, -1, 1, -1, -1])))
    cloud = data["points"]
    owners = decoded(cloud, "owners", "<i2").tolist()
    assert sorted(owners) == [-1, 3]
    lamp = owners.index(3)
    place = decoded(cloud, "xyz", "<u2").reshape(-1, 3)[lamp] * cloud["step"] + cloud["origin"]
    assert place == pytest.approx(data["objects"][3]["centre"], abs=1e-3)
    assert decoded(cloud, "rgb", "u1").reshape(-1, 3)[lamp].tolist() == [0, 1, 2]


def test_a_large_cloud_is_thinned(monkeypatch):
    monkeypatch.setattr(picture_data, "MOST_POINTS", 500)
    xyz = np.random.default_rng(0).uniform([8.5, 18.5, 0], [9.5, 19.5, 1], (5000, 3))
    cloud = room_data(room(points=np.hstack([xyz, xyz]), point_objects=np.full(5000, 3)))["points"]
    assert 50 < len(decoded(cloud, "owners", "<i2")) <= 500


@given(st.text(min_size=1), st.data())
def test_the_coloured_runs_spell_the_sentence(text, data):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = data.draw(st.lists(ends, min_size=1, max_size=4))
    chain = [{"object_id": 0, "phrase": "", "span": span, "alternatives": [], "probabilities": []} for span in spans]
    unmatched = [text[slice(*data.draw(ends))] or text]
    words = answer_data(room(), {"text": text, "chain": chain, "matches": [], "unmatched": unmatched})["words"]
    assert "".join(run["text"] for run in words) == text
    assert "".join(run["text"] for run in words if run["step"] == len(spans) - 1) == text[slice(*spans[-1])]


def test_an_unmatched_phrase_is_not_found_inside_another_word():
    chain = [{"object_id": 0, "phrase": "the", "span": [0, 3], "alternatives": [], "probabilities": []}]
    result = {"text": "the bedside lamp by the bed.", "chain": chain, "matches": [], "unmatched": ["bed"]}
    runs = [(run["text"], run["unmatched"]) for run in answer_data(room(), result)["words"]]
    assert runs == [("the", False), (" bedside lamp by the ", False), ("bed", True), (".", False)]


def test_a_result_shows_in_a_notebook_and_is_still_plain_data(make_model):
    model, processor = make_model()
    result = GroundingPipeline(model, processor=processor)(scene="example", text="the <b>chair")
    frame = result._repr_html_()
    assert frame.startswith("<iframe")
    assert "bookshelf" in frame
    assert frame.count("<") == 2
    for duplicate in (json.loads(json.dumps(result)), pickle.loads(pickle.dumps(result)), copy.deepcopy(result)):
        assert type(duplicate) is dict
        assert duplicate == result


def test_a_result_does_not_keep_its_scene_in_memory(make_model):
    model, processor = make_model()
    inputs = processor(load_scene("example"), "the chair")
    (result,) = processor.post_process_grounding(model(**inputs), inputs)
    scene = weakref.ref(inputs.scene)
    del inputs
    gc.collect()
    assert scene() is None
    assert "bookshelf" in result.to_html()


def test_the_page_cannot_overwrite_the_scene(tmp_path, capsys):
    (tmp_path / "room.csv").write_text("mine")
    with pytest.raises(SystemExit):
        main(["ground", str(tmp_path / "room.csv"), "the chair", "--html", str(tmp_path / "room.csv")])
    assert "ends in .html" in capsys.readouterr().err
    assert (tmp_path / "room.csv").read_text() == "mine"
