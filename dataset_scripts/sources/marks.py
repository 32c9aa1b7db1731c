"""Sentences with marks: `the <yellow> [pillow] on the {bed|4}`.

Square brackets hold the target's words. Braces hold an anchor's noun and its ids, of which there are none if the room
lacks it. Angle brackets hold other words that nothing fits.
"""

import re
from dataclasses import replace

from dataset_scripts.chain import NO_SPAN
from dataset_scripts.sources.annotation import Annotation, GivenAnchor
from modeling_cot3dref.errors import InputError

ANCHOR_MARK = re.compile(r"\{(?P<anchor>[^{}|\[\]<>]+)\|(?P<ids>[^{}]*)\}")
_MARK = re.compile(rf"{ANCHOR_MARK.pattern}|\[(?P<target>[^\[\]]+)\]|<(?P<wrong>[^<>{{}}\[\]]+)>")


def read_marks(annotation: Annotation) -> Annotation:
    """The annotation with a plain sentence, and with the spans and anchors that its marks gave."""
    text, marks = _strip(annotation.utterance, 0)
    if re.search(r"[{}\[\]]", text):
        raise InputError(f"{annotation.place}: a mark is incomplete; expected [target] and {{anchor|id}}")
    target_spans = [span for span, mark in marks if mark["target"]]
    if len(target_spans) > 1:
        raise InputError(f"{annotation.place}: has more than one [target]")
    anchors: dict[tuple[str, ...] | str, GivenAnchor] = {}
    unmatched = [span for span, mark in marks if mark["wrong"]] + target_spans * (annotation.absence == "kind")
    for span, mark in marks:
        if not mark["anchor"]:
            continue
        ids = {part.strip() for part in mark["ids"].split(",")} - {""}
        others = tuple(sorted(ids - set(annotation.target_ids)))
        if others or not ids:
            anchors.setdefault(others or mark["anchor"].lower(), GivenAnchor(span, others))
        if not ids:
            unmatched.append(span)
    return replace(
        annotation,
        utterance=text,
        target_span=target_spans[0] if target_spans else NO_SPAN,
        anchors=tuple(reversed(anchors.values())),  # "The chair by the desk under the window" is resolved from its end.
        unmatched_spans=tuple(sorted(unmatched)),
    )


def _strip(marked: str, offset: int) -> tuple[str, list[tuple[tuple[int, int], re.Match[str]]]]:
    """The plain text, and each mark with its span there. The target's words may hold other marks."""
    text, marks, end = "", [], 0
    for mark in _MARK.finditer(marked):
        text += marked[end : mark.start()]
        start, end = offset + len(text), mark.end()
        words, inner = _strip(mark["anchor"] or mark["target"] or mark["wrong"], start)
        marks += [((start, start + len(words)), mark), *inner]
        text += words
    return text + marked[end:], marks
