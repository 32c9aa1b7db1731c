from dataclasses import replace

import numpy as np
import pytest

from modeling_cot3dref import Scene
from modeling_cot3dref.grounding.results import Prediction, Sentence, describe

SCENE = Scene(("a", "b", "c"), ("bed", "bed", "bed"), np.ones((3, 6)))
TEXT = "the pale yellow bed, by the bookshelf"
SENTENCE = Sentence(TEXT, [(0, 0), (0, 3), (4, 8), (9, 15), (16, 19), (19, 20), (21, 23), (24, 27), (28, 32), (32, 37)])
PREDICTION = Prediction(np.array([1]), np.array([[0.2, 0.5, 0.3]]), np.eye(10)[[4]], 0.9, 0.95, True)


def result_of(scene=SCENE, **changes):
    return describe(scene, SENTENCE, PREDICTION._replace(**changes), top_k=3, details=False)


def matched(**changes):
    return [step["object_id"] for step in result_of(**changes)["matches"]]


def test_matches_are_what_fits_best_first():
    assert matched() == ["b"]
    assert matched(fits=np.array([0.9, 0.8, 0.7])) == ["b", "c", "a"]
    assert matched(fits=np.array([0.9, 0.1, 0.4])) == ["b", "a"]
    assert matched(fits=np.ones(3), found=False) == []


def test_a_pinned_target_stands_alone():
    assert matched(fits=np.ones(3), chain=np.array([0])) == ["a"]


@pytest.mark.parametrize(
    ("pieces", "phrases"),
    [([], []), ([0, 5], []), ([2, 3], ["pale yellow"]), ([3, 9], ["yellow", "bookshelf"]), ([8, 9], ["bookshelf"])],
)
def test_unmatched_pieces_become_whole_phrases(pieces, phrases):
    assert result_of(unmatched=np.isin(np.arange(10), pieces) * 0.9)["unmatched"] == phrases


def test_missing_says_why():
    assert result_of()["missing"] is None
    assert result_of(found=False, presence=0.01, kind_presence=0.02)["missing"] == "kind"
    assert result_of(found=False, presence=0.01, kind_presence=0.99)["missing"] == "relation"


def test_a_step_has_a_yaw_and_a_room_only_if_its_object_does():
    assert not {"yaw", "room"} & result_of()["target"].keys()
    result = result_of(replace(SCENE, yaws=np.array([0, 0.5, 1]), rooms=("", "Bedroom 2", "")))
    assert (result["target"]["yaw"], result["target"]["room"]) == (0.5, "Bedroom 2")
    assert [(step["yaw"], "room" in step) for step in result["alternatives"]] == [(1, False), (0, False)]
