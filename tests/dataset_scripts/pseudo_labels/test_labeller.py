"""The parser, the order and the placers, on rooms small enough to work out on paper."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.pseudo_labels import PLACERS, PseudoLabeller
from dataset_scripts.pseudo_labels.parsing import parse
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.scene import Scene


def room(**objects):
    """Each keyword is an id whose letters are the label; its value is x, y or a whole box."""
    boxes = [box if len(box) == 6 else (*box, 0.4, 0.6, 0.6, 0.8) for box in objects.values()]
    labels = tuple(name.rstrip("0123456789").replace("_", " ") for name in objects)
    return Scene(tuple(objects), labels, np.array(boxes, dtype=float))


def label(text, scene, target, placer="joint", embedder=None):
    return PseudoLabeller(placer, embedder=embedder).label(text, scene, target)


def picks(chain):
    return [anchor.object_id for anchor in chain.anchors]


STUDY = room(
    chair1=(0, 0),
    chair2=(5, 0),
    desk1=(0, 0.8),
    desk2=(5, 0.8),
    window=(0, 1.5, 1.5, 1, 0.1, 1),
    lamp1=(0, 0.8, 1, 0.2, 0.2, 0.4),
    lamp2=(5, 0.8, 1, 0.2, 0.2, 0.4),
    bookshelf=(-1, 0),
    door=(3, -3),
)


@pytest.mark.parametrize(
    ("text", "relations"),
    [
        ("the chair by the desk under the window", {"chair near desk", "desk below window"}),
        ("This is a chair. It is behind a desk. A lamp is above it.", {"chair behind desk", "lamp above chair"}),
        ("the chair beside a desk with a lamp on it", {"chair next_to desk", "lamp on desk"}),
        ("Facing the windows, choose the chair on the left.", {"chair facing windows"}),
        ("the chair between the desk and the door", {"chair between desk door"}),
        ("the chair that is not near the door", {"chair not near door"}),
        ("Next to the desk is a chair.", {"chair next_to desk"}),
        ("the chair to the left of another chair", {"chair left_of chair"}),
        ("the chair furthest from the windo", {"chair farthest window"}),
        ("THE CHAIR ISN\u2019T BEHIND THE DESK", {"chair not behind desk"}),
        ("a chair, second from the left in a row of chairs", set()),
        ("the taller of the two chairs that face each other", set()),
        ("This is a chair. It has a pillow on the chair.", {"pillow on chair"}),
        ("a wall mounted chair above the desk", {"chair above desk"}),
        ("the chair in the corner of the room", set()),
    ],
)
def test_relations_are_read(text, relations):
    graph = parse(text, "chair")
    names = [thing.name for thing in graph.things]
    read = {
        " ".join([names[link.subject], *["not"] * link.negated, link.relation, *(names[n] for n in link.objects)])
        for link in graph.links
    }
    assert read == relations


def test_the_chain_runs_from_the_farthest_anchor_to_the_target():
    assert label("The chair at the desk under the window.", STUDY, "chair1").to_columns() == {
        "nouns": ["window", "desk", "chair"],
        "anchor_is_loose": [False, False],
        "path": ["window", "desk", "chair"],
        "target_span": [4, 9],
        "anchor_ids": ["window", "desk1"],
        "anchor_candidates": [["window"], ["desk1"]],
        "anchor_source": ["unique", "geometry"],
        "anchor_spans": [[32, 38], [17, 21]],
        "relations": [
            {"subject": 2, "name": "next_to", "objects": [1]},
            {"subject": 1, "name": "below", "objects": [0]},
        ],
        "other_orders": [],
    }


def test_only_anchors_equally_far_from_the_target_may_change_places():
    chain = label("the chair between the bookshelf and a desk with a lamp on it", STUDY, "chair1")
    assert (picks(chain), chain.other_orders) == (["lamp1", "bookshelf", "desk1"], ((0, 2, 1),))


def test_a_later_relation_decides_between_two_desks_and_algorithm1_misses_it():
    scene = room(chair=(0, 0), desk1=(-0.7, 0), desk2=(0.8, 0), lamp=(0.8, 0, 1, 0.2, 0.2, 0.4))
    text = "the chair next to the desk that has a lamp on it"
    assert picks(label(text, scene, "chair")) == ["lamp", "desk2"]
    assert picks(label(text, scene, "chair", "algorithm1")) == ["lamp", "desk1"]
    assert picks(label(text, scene, "chair", "nearest")) == ["lamp", "desk1"]


def test_a_long_wall_that_touches_beats_a_short_one_whose_centre_is_nearer():
    scene = room(desk=(0, 0), wall1=(4, 0.35, 1, 10, 0.1, 2), wall2=(0, -1.5, 1, 1, 0.1, 2))
    assert picks(label("the desk against the wall", scene, "desk")) == ["wall1"]
    assert picks(label("the desk against the wall", scene, "desk", "algorithm1")) == ["wall2"]


def test_between_takes_the_pair_on_either_side():
    scene = room(stool=(0, 0), piano=(-1, 0), plant1=(-0.8, 0.65), plant2=(1.2, 0))
    assert picks(label("the stool between the piano and the plant", scene, "stool")) == ["piano", "plant2"]


def test_left_is_that_of_someone_who_faces_the_named_object():
    objects = {"stool": (0, 0), "plant1": (-1, 0), "plant2": (1, 0)}
    text = "Facing the door, the stool is to the left of the plant."
    assert picks(label(text, room(**objects, door=(0, 4)), "stool")) == ["door", "plant2"]
    assert picks(label(text, room(**objects, door=(0, -4)), "stool")) == ["door", "plant1"]


def test_colour_and_size_words_choose_among_equals():
    scene = room(stool=(0, 0), box1=(-1.1, 0, 0.4, 0.8, 0.8, 0.8), box2=(0.9, 0, 0.4, 0.4, 0.4, 0.4))
    scene = Scene(
        scene.object_ids, scene.labels, scene.boxes, colors=np.array([[0, 0, 0], [150, 40, 40], [50, 70, 140]])
    )
    chosen = {word: picks(label(f"the stool by the {word} box", scene, "stool")) for word in ("red", "blue", "small")}
    assert chosen == {"red": ["box1"], "blue": ["box2"], "small": ["box2"]}


def test_objects_that_fit_equally_are_all_kept():
    scene = room(stool=(0, 0), plant1=(-0.8, 0), plant2=(0.8, 0), plant3=(6, 0))
    (anchor,) = label("the stool next to a plant", scene, "stool").anchors
    assert (set(anchor.candidates), anchor.source) == ({"plant1", "plant2"}, "ambiguous")


@pytest.mark.parametrize("text", ["the chair next to the piano", "the chair with no lamp on it"])
def test_an_object_that_is_not_there_is_missing(text):
    (anchor,) = label(text, STUDY, "chair1").anchors
    assert (anchor.object_id, anchor.candidates, anchor.source) == (-1, (), "missing")


def test_a_synonym_matches_anywhere_and_a_looser_word_only_nearby():
    assert picks(label("the chair by the bookcase", STUDY, "chair2")) == ["bookshelf"]
    assert picks(label("the chair at the table", STUDY, "chair2")) == ["desk2"]
    assert picks(label("the door by the table", STUDY, "door")) == [-1]


def test_embeddings_match_a_word_that_no_list_knows():
    scene = room(stool=(0, 0), treadmill=(0.8, 0), piano=(-0.8, 0))
    assert picks(label("the stool next to the pianoforte", scene, "stool")) == [-1]
    assert picks(PseudoLabeller().label("the stool next to the pianoforte", scene, "stool")) == ["piano"]
    assert picks(PseudoLabeller().label("the stool next to the aquarium", scene, "stool")) == [-1]


def test_mistakes_are_named():
    with pytest.raises(InputError, match="no object with id 'sofa'"):
        label("the sofa", STUDY, "sofa")
    with pytest.raises(InputError, match="characters"):
        label("chair " * 1000, STUDY, "chair1")
    with pytest.raises(InputError, match="choose from joint"):
        PseudoLabeller("best")


PIECES = [
    *("the chair", "a desk", "two lamps", "the window", "another one", "it", "its", "the bookcase", "the room", "them"),
    *("between", "and", "on", "left of", "facing", "not", "with", "farthest from", "in the corner", "is", "that"),
    *("there is", "you", "of", "'s", ",", ".", "red", "no", "\u0130", "\U0001fa91"),
]
SENTENCES = st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join)


@pytest.mark.parametrize("placer", PLACERS)
@given(texts=st.lists(SENTENCES | st.text(), min_size=1, max_size=10), target=st.sampled_from(STUDY.object_ids))
def test_any_text_gives_a_well_formed_chain_alone_or_in_a_batch(placer, texts, target):
    chains = PseudoLabeller(placer, embedder=None).label_many(texts, STUDY, [target] * len(texts))
    for text, chain in zip(texts, chains, strict=True):
        assert chain == label(text, STUDY, target, placer)
        steps = range(len(chain.anchors) + 1)
        assert all(step in steps for relation in chain.relations for step in (relation.subject, *relation.objects))
        assert all(sorted(order) == list(steps[:-1]) for order in chain.other_orders)
        for anchor in chain.anchors:
            assert 0 <= anchor.span[0] < anchor.span[1] <= len(text)
            assert set(anchor.candidates) <= set(STUDY.object_ids) - {target}
            assert anchor.object_id == (*anchor.candidates, -1)[0]


@given(shift=st.tuples(*[st.floats(-50, 50)] * 3), order=st.permutations(range(len(STUDY))))
def test_neither_the_origin_nor_the_order_of_objects_matters(shift, order):
    moved = Scene(STUDY.object_ids, STUDY.labels, STUDY.boxes + np.array([*shift, 0, 0, 0])).select(order)
    text = "Facing the window, the chair in front of a desk with a lamp on it."
    assert picks(label(text, moved, "chair2")) == ["lamp2", "window", "desk2"]


@pytest.mark.parametrize(
    "place", ["at the very left", "on the very top", "at the extreme end", "at a slight diagonal to"]
)
def test_a_word_of_degree_is_no_anchor(place):
    assert picks(label(f"the chair {place} of the bookshelf", STUDY, "chair1")) == ["bookshelf"]


ROW = room(window1=(0, 0), window2=(1, 0), window3=(2, 0), window4=(6, 0), door=(1, 3))


@pytest.mark.parametrize(
    "place",
    [
        "between two other windows",
        "in the middle of two other windows",
        "between the other two windows",
        "between the other two",
    ],
)
def test_between_a_plural_has_two_anchors(place):
    chain = label(f"the window {place}", ROW, "window2")
    assert sorted(anchor.candidates for anchor in chain.anchors) == [("window1",), ("window3",)]
    assert [(relation.name, relation.objects) for relation in chain.relations] == [("between", (0, 1))]


@pytest.mark.parametrize("placer", PLACERS)
def test_one_object_is_not_both_of_a_pair(placer):
    assert picks(label("the window between two doors", ROW, "window2", placer)).count("door") == 1


def test_a_chain_keeps_the_spoken_nouns_and_marks_a_loose_match():
    scene = room(couch=(0, 0), floor=(0, 0, 0, 5, 5, 0.1), bookshelf=(1, 0))
    chain = label("the Sofa on the rug, by the bookcase", scene, "couch")
    steps = {anchor.noun: (anchor.name, anchor.source, anchor.is_loose) for anchor in chain.anchors}
    assert steps == {"rug": ("floor", "ambiguous", True), "bookcase": ("bookshelf", "unique", False)}
    assert (chain.target_name, chain.target_noun) == ("couch", "Sofa")


def test_another_target_is_no_anchor():
    assert picks(label("the windows next to another window", ROW, ["window1", "window2"])) == ["window3"]


def test_any_scene_will_do_with_numbered_labels_too(tmp_path):
    sizes = {"cy": 0, "cz": 50, "sx": 50, "sy": 50, "sz": 100}
    rows = [{"scan_id": "den", "label": name, "cx": 60 * n} | sizes for n, name in enumerate(["Bed_1", "lamp.002"])]
    pd.DataFrame([*rows, rows[0] | {"scan_id": "hall"}]).to_csv(tmp_path / "rooms.csv", index=False)
    for scene in (rows, pd.DataFrame(rows), tmp_path / "rooms.csv"):
        chain = PseudoLabeller(embedder=None).label("the lamp by the bed", scene, 1, scan_id="den", units="cm")
        assert [(anchor.name, anchor.object_id, anchor.source) for anchor in chain.anchors] == [("bed", 0, "unique")]
