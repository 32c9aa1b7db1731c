import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_scripts.chain import Chain
from dataset_scripts.lexicon.plurals import plural
from dataset_scripts.synthetic import closest_pair_cases, generate_room, generate_sentences
from dataset_scripts.synthetic.clues import anchored, own, viewed
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES, color_scores
from dataset_scripts.synthetic.language.nouns import nouns_for
from dataset_scripts.synthetic.room_facts import RoomFacts
from modeling_cot3dref.scenes.scene import Scene

GRAY, RED, BLUE = (120, 120, 120), (190, 30, 30), (40, 60, 180)
# An 8 x 6 m room. Three chairs line the north wall; the bed's head and both desks are at the south wall.
OBJECTS = {
    "floor": ("floor", 0, 0, -0.02, 8, 6, 0.04, GRAY),
    "north": ("wall", 0, 3.05, 1.3, 8, 0.1, 2.6, GRAY),
    "south": ("wall", 0, -3.05, 1.3, 8, 0.1, 2.6, GRAY),
    "window": ("window", -1, 2.98, 1.7, 1.2, 0.04, 1, GRAY),
    "door": ("door", -3.97, 0, 1, 0.06, 0.9, 2, GRAY),
    "west chair": ("chair", -1, 2.7, 0.45, 0.5, 0.5, 0.9, RED),
    "mid chair": ("chair", 0.5, 2.7, 0.45, 0.5, 0.5, 0.9, BLUE),
    "east chair": ("chair", 2, 2.7, 0.45, 0.5, 0.5, 0.9, BLUE),
    "bed": ("bed", 0, -2, 0.3, 1.6, 2, 0.6, GRAY),
    "west pillow": ("pillow", -0.4, -2.7, 0.7, 0.5, 0.3, 0.2, GRAY),
    "east pillow": ("pillow", 0.4, -2.7, 0.7, 0.5, 0.3, 0.2, GRAY),
    "west desk": ("desk", -1.45, -2.7, 0.37, 0.9, 0.6, 0.74, GRAY),
    "east desk": ("desk", 3.1, -2.6, 0.37, 1.8, 0.8, 0.74, GRAY),
    "lamp": ("lamp", 3.1, -2.7, 0.99, 0.3, 0.3, 0.5, GRAY),
    "high box": ("box", -1.45, -2.7, 0.89, 0.3, 0.3, 0.3, GRAY),
    "low box": ("box", 0, 0.3, 0.15, 0.3, 0.3, 0.3, GRAY),
}
ROOM = Scene(
    object_ids=tuple(OBJECTS),
    labels=tuple(row[0] for row in OBJECTS.values()),
    boxes=np.array([row[1:7] for row in OBJECTS.values()], dtype=float),
    colors=np.array([row[7] for row in OBJECTS.values()], dtype=float),
)


def gap(scene, first, second):
    a, b = (scene.boxes[scene.index_of(object_id)] for object_id in (first, second))
    return np.linalg.norm(np.maximum(0, np.abs(a[:3] - b[:3]) - (a[3:] + b[3:]) / 2))


def row_of(labels, xs):
    return Scene(tuple(range(len(labels))), labels, np.array([[x, 0, 0.5, 0.5, 0.5, 1] for x in xs], dtype=float))


def in_labels(sentence):
    """The text in lower case, with each step's label in place of its noun."""
    chain, text = sentence.chain, sentence.text
    steps = [(chain.target_span, chain.target_name), *((anchor.span, anchor.name) for anchor in chain.anchors)]
    for (start, end), label in sorted(steps, reverse=True):
        text = text[:start] + label + text[end:]
    return text.lower()


@pytest.fixture(scope="module")
def sentences():
    return generate_sentences(ROOM, 2500, seed=0)


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize(
    ("finder", "label", "name", "frame", "anchors", "answer"),
    [
        (anchored.closest, "chair", "closest", "", ["door"], "west chair"),
        (anchored.farthest, "chair", "farthest", "", ["door"], "east chair"),
        (anchored.in_order_of_distance, "chair", "nth_closest", "", ["door"], "mid chair"),
        (anchored.stacked, "chair", "below", "", ["window"], "west chair"),
        (anchored.stacked, "desk", "supporting", "", ["lamp"], "east desk"),
        (anchored.stacked, "box", "on", "", ["west desk"], "high box"),
        (anchored.negated, "desk", "not_supporting", "", ["lamp"], "west desk"),
        (anchored.beside, "desk", "next_to", "", ["bed"], "west desk"),
        (viewed.facing_them, "chair", "leftmost", "them", [], "west chair"),
        (viewed.facing_them, "chair", "nth_from_right", "them", [], "mid chair"),
        (viewed.facing_them, "desk", "leftmost", "them", [], "east desk"),
        (viewed.facing_anchor, "chair", "rightmost", "facing", ["window"], "east chair"),
        (viewed.facing_anchor, "desk", "rightmost", "back_to", ["window"], "west desk"),
        (viewed.facing_anchor, "pillow", "leftmost", "bed_foot", ["bed"], "east pillow"),
        (viewed.facing_anchor, "pillow", "leftmost", "lying", ["bed"], "west pillow"),
        (viewed.facing_anchor, "box", "leftmost", "entering", ["door"], "low box"),
        (viewed.around_anchor, "desk", "right_of", "its_front", ["bed"], "west desk"),
        (own.size, "desk", "largest", "", [], "east desk"),
        (own.height, "box", "highest", "", [], "high box"),
        (own.height, "box", "on_floor", "", ["floor"], "low box"),
        (own.color, "chair", "color", "", [], "west chair"),
        (own.place, "desk", "in_corner", "", [], "east desk"),
        (own.place, "box", "in_middle", "", [], "low box"),
        (own.company, "chair", "middle", "", [], "mid chair"),
    ],
)
def test_clues_pick_the_object_that_a_person_would(turns, finder, label, name, frame, anchors, answer):
    room = RoomFacts(ROOM.turned(turns * np.pi / 2))
    picks = [
        ROOM.object_ids[clue.sure[0]]
        for clue in finder(room, room.labelled(label))
        if (clue.name, clue.frame, len(clue.possible)) == (name, frame, 1)
        and [ROOM.object_ids[member] for anchor in clue.anchors for member in anchor.members] == anchors
    ]
    assert picks == [answer]


def test_counts_between_and_company():
    scene = row_of(("chair", "table", "chair", "table", "chair", "sink"), (-0.6, 0, 0.6, 5, 5.6, 6.3))
    room = RoomFacts(scene)
    tables, chairs = room.labelled("table"), room.labelled("chair")
    assert {(clue.word, clue.possible) for clue in anchored.counted(room, tables)} == {("two", (1,)), ("one", (3,))}
    assert [clue.possible for clue in own.company(room, chairs) if clue.name == "alone"] == [(4,)]
    room = RoomFacts(row_of(("sink", "chair", "stove", "chair"), (0, 1, 2, 4)))
    assert {clue.possible for clue in anchored.between(room, (1, 3))} == {(1,)}


def test_a_near_tie_settles_nothing():
    room = RoomFacts(row_of(("chair", "door", "chair"), (-2, 0, 2.1)))
    assert not [*anchored.closest(room, (0, 2)), *anchored.farthest(room, (0, 2)), *own.size(room, (0, 2))]


@pytest.mark.parametrize(
    ("label", "pattern", "answer"),
    [
        ("chair", r"^(\w+ )?(the )?red chair", "west chair"),
        (
            "chair",
            r"^(facing|looking at) the (window|chairs?),.*(leftmost|(on|to) the (far )?left( hand)?( side)?\W*$)",
            "west chair",
        ),
        ("chair", r"(second from|middle one|middle chair)(?! the [^lr])", "mid chair"),
        ("pillow", r"^(when )?standing at the foot.*\bleft\b", "east pillow"),
        ("pillow", r"(lying|laying) in .*\bright\b", "east pillow"),
        ("desk", r"^(\w+ )?the desk with (a|the) lamp on", "east desk"),
        ("desk", r"desk without (a|the) lamp|not have (a|the) lamp", "west desk"),
        ("desk", r"smaller (one|of)", "west desk"),
        ("box", r"(higher|upper) (one|of)", "high box"),
    ],
)
def test_the_words_say_what_the_clue_does(sentences, label, pattern, answer):
    matching = [s for s in sentences if s.chain.target_name == label and re.search(pattern, in_labels(s))]
    assert {s.target_id for s in matching} == {answer}


def test_sentences_are_varied_and_hold_long_chains(sentences):
    assert len({s.text for s in sentences}) == 2500
    assert len({s.reference_type for s in sentences}) >= 30
    nested = [s for s in sentences if any(r.subject < len(s.chain.anchors) for r in s.chain.relations)]
    assert len(nested) > 100 and {2, 3} <= {len(s.chain.anchors) for s in nested}


@settings(max_examples=12)
@given(st.integers(0, 10**6))
def test_chains_are_consistent_with_text_and_room(seed):
    scene = generate_room(seed)
    for sentence in generate_sentences(scene, 80, seed):
        text, chain = sentence.text, sentence.chain
        steps = [*(anchor.object_id for anchor in chain.anchors), sentence.target_id]
        spans = [*(anchor.span for anchor in chain.anchors), chain.target_span]
        assert len(set(steps)) == len(set(spans)) == len(steps)
        assert not re.search(r"[][{}@#|/]|  |\b(IS|IT|ONE|HAS|THEY|N)\b", text)
        for step, (start, end) in zip(steps, spans, strict=True):
            nouns = nouns_for(scene.labels[step])
            assert text[start:end].lower() in {*nouns, *map(plural, nouns)}
        assert Chain.from_columns(chain.to_columns()) == chain
        for relation in chain.relations:
            subject, anchor = steps[relation.subject], steps[relation.objects[0]]
            assert max(relation.objects) < relation.subject
            for order in chain.other_orders:
                position = [*order, len(order)].index
                assert position(relation.objects[0]) < position(relation.subject)
            if relation.name in ("next_to", "on", "supporting"):
                assert gap(scene, subject, anchor) < 0.35, text
            if relation.name == "above":
                assert scene.boxes[subject, 2] > scene.boxes[anchor, 2], text


@settings(max_examples=8)
@given(st.permutations([0, 0.7, 1.5, 2.2, 4, 6.1, 9]))
def test_a_lone_distance_clue_wins_by_a_margin(xs):
    scene = row_of(("stool", "stool", "stool", "piano", "piano", "stove", "sink"), xs)
    plain = r"((the|choose|select|pick|find|it|is|that|which|this|a|correct)\W+)*stool\W+((the|one|that|it|is)\W+)*"
    checked = 0
    for s in generate_sentences(scene, 400):
        match = re.fullmatch(plain + r"(clos|near|f[au]rth)est (to|from) the (piano|stove|sink)\.?", in_labels(s))
        if match:
            anchors = [n for n in scene.object_ids if scene.labels[n] == match[7]]
            sign = 1 if match[6] == "to" else -1
            gaps = [sign * min(gap(scene, stool, anchor) for anchor in anchors) for stool in range(3)]
            assert gaps.pop(s.target_id) + 0.2 < min(gaps), s.text
            checked += 1
    assert checked


def test_the_same_seed_gives_the_same_sentences(sentences):
    assert generate_sentences(ROOM, 40, seed=0) == sentences[:40]
    assert generate_sentences(ROOM, 40, seed=1) != sentences[:40]


def test_a_noun_that_covers_two_classes_is_not_taken_as_unique():
    scene = row_of(("chair", "Office_Chair", "door"), (0, 3, 5))
    for s in generate_sentences(scene, 200):
        if s.reference_type == "unique":
            assert s.text[slice(*s.chain.target_span)].lower() != "chair"


def test_labels_are_never_read_as_templates_and_unknown_colours_are_not_named():
    scene = row_of(("{a} @c", "{a} @c", "door"), (0, 3, 5))
    found = [s for s in generate_sentences(scene, 100) if s.target_id < 2]
    assert found and all(s.text[slice(*s.chain.target_span)].startswith("{a} @c") for s in found)
    assert not any(re.search(rf"\b({'|'.join(COLOR_NAMES)}|dark)", s.text) for s in found)


@pytest.mark.parametrize("labels", [(), ("wall", "floor"), ("", "")])
def test_a_room_with_nothing_to_name_gives_nothing(labels):
    scene = replace(row_of(labels, range(len(labels))), boxes=np.ones((len(labels), 6)))
    assert generate_sentences(scene, 5) == closest_pair_cases(scene) == []


def test_identical_twins_are_never_targets():
    assert {s.target_id for s in generate_sentences(row_of(("box", "box", "door"), (0, 0, 3)), 30)} == {2}


@pytest.mark.parametrize(
    ("rgb", "name"),
    [(RED, "red"), (BLUE, "blue"), (GRAY, "gray"), ((20, 20, 22), "black"), ((230, 228, 220), "white")],
)
def test_plain_colours_have_one_name(rgb, name):
    scores = color_scores(np.array([rgb], dtype=float))[0]
    assert [COLOR_NAMES[n] for n in np.flatnonzero(scores > 0.9)] == [name]


def test_closest_pair_cases_follow_each_anchor_and_skip_ties():
    scene = row_of(("stool", "stool", "piano", "piano", "piano"), (0, 4, -1, 5.5, 2.05))
    cases = [case for case in closest_pair_cases(scene) if case.text == "the stool closest to the piano"]
    assert [(case.anchor_id, case.target_id, case.is_closest_pair) for case in cases] == [(2, 0, True), (3, 1, False)]
    chain = cases[0].chain
    assert [cases[0].text[slice(*span)] for span in (chain.anchors[0].span, chain.target_span)] == ["piano", "stool"]
