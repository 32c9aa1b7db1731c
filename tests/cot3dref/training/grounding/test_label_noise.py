from collections import Counter

import numpy as np
import pytest

from cot3dref.training.grounding.label_noise import LabelNoise
from modeling_cot3dref import Scene


def scene_of(labels, guesses=None):
    return Scene(tuple(range(len(labels))), tuple(labels), np.ones((len(labels), 6)), predicted_labels=guesses)


# A quarter of the desks are taken for tables, and every bed for a bed.
SEEN = scene_of(["desk"] * 4 + ["bed"], ("desk", "desk", "desk", "table", "bed"))


@pytest.mark.parametrize(("extra_errors", "tables"), [(0, 0.15), (0.2, 0.32), (1, 1)])
def test_guesses_follow_the_classifiers_confusions(extra_errors, tables):
    """Two fifths keep their own, right, guess; the rest are drawn anew. So 0.6 * 0.25 are wrong before the extra."""
    desks = scene_of(["desk"] * 4000, ("desk",) * 4000)
    counts = Counter(LabelNoise([SEEN]).guess(desks, extra_errors, np.random.default_rng(0)))
    assert counts.keys() <= {"desk", "table"}
    assert counts["table"] / 4000 == pytest.approx(tables, abs=0.025)


def test_a_label_that_was_never_mistaken_stays_right():
    assert set(LabelNoise([SEEN]).guess(scene_of(["bed", "harp"] * 50), 0, np.random.default_rng(0))) == {"bed", "harp"}


def test_without_predictions_errors_are_other_labels_of_the_scenes():
    noise = LabelNoise([scene_of(["desk", "bed"])])
    assert not noise.knows_guesses
    assert {noise.error("harp", draw) for draw in (0.1, 0.9)} == {"desk", "bed"}
