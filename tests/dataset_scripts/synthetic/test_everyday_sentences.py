"""Answers are checked against small scenes whose truths can be read off their boxes."""

import math
import re
from collections import Counter
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_scripts.augment_mirror import mirror_sentence
from dataset_scripts.synthetic import generate_room, generate_sentences
from modeling_cot3dref.scenes.scene import Scene

RED, BLUE, WHITE = (200, 25, 25), (30, 60, 200), (235, 235, 235)
KITCHEN = {
    "floor": ("floor", 0, 0, -0.02, 8, 6, 0.04, WHITE),
    "fridge": ("refrigerator", -3.6, 2.6, 0.9, 0.7, 0.7, 1.8, WHITE),
    "egg": ("egg", -3.6, 2.6, 1.0, 0.05, 0.05, 0.06, WHITE),
    "table": ("table", 0, 0, 0.375, 1.4, 0.8, 0.75, WHITE),
    "cup": ("cup", 0.2, 0, 0.8, 0.08, 0.08, 0.1, BLUE),
    "near chair": ("chair", 1.1, 0, 0.45, 0.5, 0.5, 0.9, RED),
    "far chair": ("chair", 3.5, -2.5, 0.45, 0.5, 0.5, 0.9, BLUE),
    "stove": ("stove", 3.6, 2.6, 0.45, 0.6, 0.6, 0.9, WHITE),
    "near bin": ("trash can", 2.7, 2.7, 0.25, 0.3, 0.3, 0.5, BLUE),
    "far bin": ("trash can", -3, -2.7, 0.25, 0.3, 0.3, 0.5, BLUE),
}
# The kitchen and a bathroom are downstairs; two bedrooms are above them.
HOME = {
    "kitchen sink": ("sink", 0, 0, 0.45, 0.6, 0.5, 0.9, WHITE, "kitchen"),
    "stove": ("stove", 2, 2, 0.45, 0.6, 0.6, 0.9, WHITE, "kitchen"),
    "bathroom sink": ("sink", 5, 0, 0.45, 0.6, 0.5, 0.9, WHITE, "Bathroom"),
    "toilet": ("toilet", 7, 2, 0.4, 0.4, 0.7, 0.8, WHITE, "Bathroom"),
    "first bed": ("bed", 0, 0, 3.3, 1.6, 2, 0.6, RED, "bedroom_1"),
    "first lamp": ("lamp", 1.1, 0, 3.75, 0.3, 0.3, 1.5, WHITE, "bedroom_1"),
    "second bed": ("bed", 5, 0, 3.3, 1.6, 2, 0.6, BLUE, "bedroom_2"),
    "second lamp": ("lamp", 6.1, 0, 3.75, 0.3, 0.3, 1.5, WHITE, "bedroom_2"),
}


def scene_of(objects):
    labels, *numbers = zip(*objects.values(), strict=True)
    rooms = numbers[7] if len(numbers) > 7 else None
    boxes, colors = np.array(numbers[:6], dtype=float).T, np.array(numbers[6], dtype=float)
    return Scene(tuple(objects), labels, boxes, colors=colors, rooms=rooms)


@pytest.fixture(scope="module")
def kitchen():
    return generate_sentences(scene_of(KITCHEN), 9000, everyday=True)


@pytest.fixture(scope="module")
def home():
    return generate_sentences(scene_of(HOME), 3000, everyday=True)


def answers(sentences, pattern):
    """The sets of targets, and the absences, of the sentences that say this and nothing more."""
    idle = r"^(the|a|my|that) | (that|which) is( the(?= \w+est))?| located| sitting| away|[.?!]$"
    saying = [s for s in sentences if re.fullmatch(pattern, re.sub(idle, "", s.text.lower()))]
    return {s.absence or frozenset(s.target_ids) for s in saying}


@pytest.mark.parametrize(
    ("pattern", "answer"),
    [
        ("mug|teacup", {"cup"}),
        ("chairs?|all (the )?chairs|both chairs|something to sit on", {"near chair", "far chair"}),
        ("red (chair|thing|one|object)", {"near chair"}),
        ("(trash can|bin|garbage can) (closest|nearest) to the stove", {"near bin"}),
        ("(trash can|bin|garbage can) (farthest|furthest) from the stove", {"far bin"}),
        ("(thing|object|item|what is) (in|inside) the (fridge|refrigerator)", {"egg"}),
        ("(tall|tallest|taller) (kitchen |household |electrical )?appliance", {"fridge"}),
        ("(cup|mug) (in|inside|within) (the|a) (fridge|refrigerator)", "relation"),
        ("egg (on|on top of) (the|a) table", "relation"),
        ("(bed|couch|sofa|lamp|pillow|toilet)s?", "kind"),
    ],
)
def test_a_sentence_has_the_answer_that_the_boxes_give(kitchen, pattern, answer):
    assert answers(kitchen, pattern) == {answer if isinstance(answer, str) else frozenset(answer)}


def test_unmatched_words_fit_nothing_and_leave_the_target(kitchen):
    kinds = Counter()
    for sentence in kitchen:
        words = [sentence.text[slice(*span)].lower() for span in sentence.unmatched_spans]
        missing = [anchor for anchor in sentence.chain.anchors if anchor.source == "missing"]
        kinds[sentence.absence, bool(words), bool(missing)] += 1
        if sentence.absence == "kind":
            assert sentence.unmatched_spans == (sentence.chain.target_span,) and sentence.target_id == -1
        elif missing:
            assert sentence.unmatched_spans == (missing[0].span,) and missing[0].object_id == -1
            assert sentence.target_ids and missing[0].name not in {row[0] for row in KITCHEN.values()}
        elif words:
            own = {{RED: "red", BLUE: "blue", WHITE: "white"}[KITCHEN[target][7]] for target in sentence.target_ids}
            assert words[0] not in own
    assert len(kinds) == 5 and min(kinds.values()) > 50


def test_the_speakers_sides_and_distances(kitchen):
    viewed = [sentence for sentence in kitchen if sentence.viewpoint]
    assert {len(list(group)) for _, group in groupby(viewed, lambda sentence: sentence.viewpoint)} == {8}
    checked = Counter()
    for sentence in viewed:
        x, y, heading = sentence.viewpoint
        label, east, north = KITCHEN[sentence.target_id][:3]
        bearing = math.atan2(north - y, east - x) - heading
        others = [math.dist((x, y), row[1:3]) for row in KITCHEN.values() if row[0] == label]
        for words, holds in {
            "my left": math.sin(bearing) > 0.4,
            "my right": math.sin(bearing) < -0.4,
            "in front of me": math.cos(bearing) > 0.4,
            "behind me": math.cos(bearing) < -0.4,
            "closest to me": math.dist((x, y), (east, north)) == min(others),
        }.items():
            if words in sentence.text.lower():
                assert holds, sentence
                checked[words] += 1
    assert len(checked) == 5


def test_a_mirror_swaps_the_speakers_sides(kitchen):
    texts = [sentence.text for sentence in kitchen if re.search("(my|your) left", sentence.text)]
    assert texts and all(mirror_sentence(text).text == text.replace("left", "right") for text in texts)


@pytest.mark.parametrize(
    ("pattern", "answer"),
    [
        ("sink in the (bathroom|washroom|loo|restroom)", {"bathroom sink"}),
        ("sink in the kitchen|in the kitchen, the sink", {"kitchen sink"}),
        ("sinks?", {"kitchen sink", "bathroom sink"}),
        ("lamp in bedroom.2", {"second lamp"}),
        ("beds? (in the bedroom|upstairs)", {"first bed", "second bed"}),
        ("(toilet|stove|sink) (upstairs|in the bedroom|in bedroom.[12])|(bed|lamp) downstairs", "relation"),
    ],
)
def test_rooms_and_storeys(home, pattern, answer):
    assert answers(home, pattern) == {answer if isinstance(answer, str) else frozenset(answer)}


def test_what_is_true_in_two_rooms_has_no_single_target(home):
    beside = [s for s in home if re.search(r"lamp (next to|by|beside|near) (the|a) bed\b", s.text)]
    assert beside and all(re.search(r"[12]|bed\w+ [12]", s.text) for s in beside if len(s.target_ids) == 1)
    assert not any(sentence.viewpoint for sentence in home)


def test_room_numbers_are_not_said_to_a_listener_without_them():
    sentences = generate_sentences(scene_of(HOME), 300, everyday=True, knows_room_names=False)
    assert any("bedroom" in s.text for s in sentences) and not any(re.search(r"room.\d", s.text) for s in sentences)


def test_numbered_labels_are_asked_for_by_number():
    scene = scene_of(KITCHEN)
    scene = replace(scene, labels=tuple(f"{label.title()}_{n}" for n, label in enumerate(scene.labels)))
    sentences = generate_sentences(scene, 600, everyday=True)
    assert answers(sentences, "chair[ _]6") == {frozenset({"far chair"})}
    spans = [(s.text[slice(*a.span)], a.object_id) for s in sentences for a in s.chain.anchors]
    assert {anchor for words, anchor in spans if words.lower() in ("table 3", "table_3")} == {"table"}


def test_a_label_that_is_the_very_word_is_preferred():
    scene = scene_of(KITCHEN | {"mug": ("mug", -0.3, 0, 0.8, 0.08, 0.08, 0.1, RED)})
    sentences = generate_sentences(scene, 1500, everyday=True)
    said = {(s.text[slice(*s.chain.target_span)].lower(), target) for s in sentences for target in s.target_ids}
    assert {pair for pair in said if pair[0] in ("cup", "mug")} == {("cup", "cup"), ("mug", "mug")}


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_spans_hold_whole_words_despite_typing_errors(seed):
    scene = generate_room(seed)
    sentences = generate_sentences(scene, 120, seed, everyday=True)
    assert len(sentences) == 120 and sentences == generate_sentences(scene, 120, seed, everyday=True)
    for sentence in sentences:
        text, chain = sentence.text, sentence.chain
        assert not re.search(r"[][{}@|]|  |\b(NP|CLAUSE)\b", text)
        assert bool(sentence.target_ids) != bool(sentence.absence)
        assert set(sentence.target_ids).isdisjoint(anchor.object_id for anchor in chain.anchors)
        edges = {edge for word in re.finditer(r"\w+", text) for edge in word.span()}
        for span in (chain.target_span, *sentence.unmatched_spans, *(anchor.span for anchor in chain.anchors)):
            assert set(span) <= edges, text
