from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.sources.annotation import Annotation
from dataset_scripts.sources.marks import read_marks

WORDS = st.text("abé ,'\N{COUCH AND LAMP}", min_size=1, max_size=6)


@given(st.lists(st.tuples(st.sampled_from(["plain", "anchor", "wrong"]), WORDS), max_size=6), WORDS, st.randoms())
def test_spans_cover_the_marked_words_wherever_they_stand(parts, target, random):
    parts.insert(random.randint(0, len(parts)), ("target", target))
    forms = {"plain": "{0}", "anchor": "{{{0}|{1}}}", "wrong": "<{0}>", "target": "[{0}]"}
    marked = "".join(forms[kind].format(words, number) for number, (kind, words) in enumerate(parts))
    row = read_marks(Annotation("here", "den", ("target",), marked))

    assert row.utterance == "".join(words for _, words in parts)
    assert row.utterance[slice(*row.target_span)] == target
    assert [row.utterance[slice(*span)] for span in row.unmatched_spans] == [w for kind, w in parts if kind == "wrong"]
    anchors = [(words, (str(number),)) for number, (kind, words) in enumerate(parts) if kind == "anchor"]
    assert [(row.utterance[slice(*anchor.span)], anchor.object_ids) for anchor in row.anchors] == anchors[::-1]
