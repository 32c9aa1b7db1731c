"""What training is told about sentences with several targets or none, as augmentation changes their room."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cot3dref.training.grounding.augmentation import Augmenter
from cot3dref.training.grounding.chain_labels import chain_labels
from cot3dref.training.grounding.examples import Examples
from cot3dref.training.grounding.label_noise import LabelNoise
from cot3dref.training.grounding.name_lessons import NameLessons
from cot3dref.training.grounding.settings import AugmentSettings
from dataset_scripts.chain import NO_OBJECT, Anchor, Chain
from dataset_scripts.synthetic import generate_room
from modeling_cot3dref import Scene
from modeling_cot3dref.scenes.box_geometry import rightward
from modeling_cot3dref.structures import IGNORED

LABELS = ("chair", "chair", "table", "book", "couch")
BOXES = np.array([[x, x % 2, 0.5, 0.5, 0.5, 1] for x in range(5)], float)
ROOM = Scene(tuple(range(5)), LABELS, BOXES, colors=np.zeros((5, 3)), predicted_labels=("stool", *LABELS[1:]))


@pytest.fixture(scope="module")
def example_of(make_model):
    model, processor = make_model()

    def make(text, target, target_ids, anchor=None, anchor_ids=(), unmatched=(), **columns):
        span = {word: re.search(word, text).span() for word in filter(None, (target, anchor, *unmatched))}
        anchors = (Anchor(anchor, span[anchor], (*anchor_ids, NO_OBJECT)[0], anchor_ids, "given"),) if anchor else ()
        row = {"id": "0", "dataset": "custom", "scan_id": "room", "utterance": text, "target_ids": target_ids}
        row |= {"unmatched_spans": [span[word] for word in unmatched]} | columns
        examples = Examples(model.config, processor, with_mirrored=True)
        examples.add(iter([row | Chain(target, span[target], anchors).to_columns()]), 0, {"room": ROOM}, {})
        return examples.by_scene[0, "room", None][0]

    return make


def augment(example, seed=0, viewpoint=None, among_others=False, **shares):
    others = [generate_room(number) for number in range(6)] if among_others else []
    augmenter = Augmenter(AugmentSettings(**shares), LabelNoise([ROOM]), rooms=others, scores_guesses=True)
    return augmenter(ROOM, [example], None, np.random.default_rng(seed), viewpoint, among_others)


def labels_of(example, **shares):
    scene = augment(example, **shares)
    labels = chain_labels([scene], [np.arange(5)], 2, len(scene.scene), 8)
    checks = labels.checks
    unmatched = np.flatnonzero(checks.unmatched[0] == 1).tolist()
    return labels, (labels.present[0].tolist(), checks.holds.item(), unmatched), checks.fits[0].tolist()


def test_several_targets_all_fit(example_of):
    labels, verdict, fits = labels_of(example_of("the chair", "chair", [0, 1]))
    assert (labels.has_several.item(), verdict, fits) == (True, ([IGNORED, 1], 1, []), [1, 1, 0, 0, 0])
    assert not labels.distractors.any()


def test_a_scanrefer_sentence_may_fit_a_classmate(example_of):
    assert labels_of(example_of("the chair", "chair", [1], dataset="scanrefer"))[2] == [IGNORED, 1, 0, 0, 0]


def test_a_false_relation_points_at_its_kind_and_does_not_hold(example_of):
    labels, verdict, _ = labels_of(example_of("the book on the table", "book", [], "table", (2,), absence="relation"))
    assert (labels.objects.tolist(), verdict) == ([[2, 3]], ([1, 1], 0, []))


def test_an_absent_kind_is_unmatched(example_of):
    example = example_of("the desk", "desk", [], unmatched=["desk"], absence="kind")
    assert labels_of(example)[1] == ([IGNORED, 0], IGNORED, [2])


def test_a_missing_anchor_and_a_wrong_colour_are_unmatched_but_the_target_is_found(example_of):
    example = example_of("the red book on the desk", "book", [3], "desk", unmatched=["red", "desk"])
    assert labels_of(example)[1] == ([0, 1], 1, [2, 6])
    assert labels_of(example, drop_colors=1)[1] == ([0, 1], 1, [6])


def test_removing_a_kind_makes_it_absent(example_of):
    example = example_of("the book on the table", "book", [3], "table", (2,))
    assert labels_of(example, remove_target_class=1)[1] == ([1, 0], IGNORED, [2])
    assert labels_of(example, remove_anchor_class=1)[1] == ([0, 1], 1, [5])


@given(st.integers(0, 1000))
def test_a_seat_is_never_called_absent_while_one_is_left(example_of, seed):
    scene = augment(example_of("the seat", "seat", [4]), seed, remove_target_class=1)
    present = chain_labels([scene], [np.arange(5)], 2, 5, 8).present[0, -1]
    assert present == (IGNORED if "chair" in scene.true_labels else 0)


@given(st.integers(0, 1000))
def test_the_speaker_turns_and_is_mirrored_with_the_room(example_of, seed):
    def seen_from(viewpoint, scene):
        offsets, heading = scene.boxes[:, :2] - viewpoint[:2], np.array([np.cos(viewpoint[2]), np.sin(viewpoint[2])])
        return offsets @ heading, rightward(offsets, heading)

    viewpoint = np.array([1, -2, 0.7])
    changed = augment(example_of("the chair", "chair", [0]), seed, viewpoint, mirror=1, any_turn=1)
    ahead, right = seen_from(viewpoint, ROOM)
    np.testing.assert_allclose(seen_from(changed.viewpoint, changed.scene), (ahead, -right), atol=1e-6)


@given(st.integers(0, 1000))
def test_other_rooms_bring_no_rival(example_of, seed):
    home = augment(example_of("the chair", "chair", [1]), seed, among_others=True)
    assert home.originals[:5].tolist() == list(range(5)) and len(home.scene) > 5
    assert not any("chair" in label for label in home.scene.labels[5:])


def test_guessed_labels_nearly_always_carry_a_score(example_of):
    example = example_of("the chair", "chair", [1])
    scored = [augment(example, seed, predicted_labels=1).scene.scores is not None for seed in range(100)]
    assert 80 < sum(scored) < 100
    assert augment(example).scene.scores is None


def test_a_lesson_says_which_names_a_phrase_means(example_of):
    lessons = NameLessons(LABELS)
    scene = augment(example_of("the sofa", "sofa", [4]))
    lesson = lessons.draw([scene], [7], np.random.default_rng(0))
    meant = dict(zip(lesson.names, lesson.meant[0, 0].tolist(), strict=True))
    assert meant["couch"] == 1
    assert list(meant.values()).count(0) > 80
    assert lesson.positions[0, 0] in range(*scene.examples[0].steps[-1].pieces)
