from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.lexicon import LabelIndex, means, might_mean, things

LABELS = [*list(things())[:200], "red office chair", "gizmo"]
INDEX = LabelIndex(LABELS)


@given(st.sampled_from([*LABELS, "something to sit on", "sofas", "appliance", "tall chair", "one", "zzz"]))
def test_the_index_agrees_with_asking_label_by_label(phrase):
    assert set(INDEX.meant(phrase)) == {n for n, label in enumerate(LABELS) if means(phrase, label)}
    assert set(INDEX.perhaps_meant(phrase)) == {n for n, label in enumerate(LABELS) if might_mean(phrase, label)}
