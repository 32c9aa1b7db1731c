"""ScanEnts3D's phrase-to-object labels, which it adds to the rows of ScanRefer and of Nr3D."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from typing import Any

from dataset_scripts.chain import NO_SPAN, Span
from dataset_scripts.sources.annotation import Annotation, GivenAnchor

_PIECE = re.compile(r"\w+|[^\w\s]")


def with_entities(annotation: Annotation, tokens: list[str], entities: list[Any]) -> Annotation:
    """An entity is `[token positions, ["<object id>_<label>", ...]]`.

    An anchor is a distinct set of objects that neither holds the target nor stands for the whole room.
    """
    token_spans = _find_tokens(annotation.utterance, tokens)
    first_mentions: dict[frozenset[str], Span] = {}
    for positions, objects in sorted(entities):
        labels = dict(name.split("_", 1) for name in objects)
        if labels and positions and not {"floor", "wall"} <= set(labels.values()):
            span = token_spans[min(positions)][0], token_spans[max(positions)][1]
            first_mentions.setdefault(frozenset(labels), span if min(span) >= 0 else NO_SPAN)
    # "The chair by the desk under the window" is resolved from its end.
    anchors = tuple(
        GivenAnchor(span, tuple(sorted(ids)))
        for ids, span in reversed(first_mentions.items())
        if annotation.target_id not in ids
    )
    target_span = next((span for ids, span in first_mentions.items() if ids == {annotation.target_id}), NO_SPAN)
    return replace(annotation, anchors=anchors, target_span=target_span)


def _find_tokens(text: str, tokens: list[str]) -> list[Span]:
    """Nr3D's tokens have their spelling corrected and no punctuation, so they are aligned with the text's words."""
    pieces = [(number, piece.lower()) for number, token in enumerate(tokens) for piece in _PIECE.findall(token)]
    wanted = [piece for _, piece in pieces]
    words = [word for word in _PIECE.finditer(text) if word[0][0].isalnum() or word[0] in wanted]
    matcher = SequenceMatcher(None, wanted, [word[0].lower() for word in words], autojunk=False)
    spans = [NO_SPAN] * len(tokens)
    for _, start, end, first, last in matcher.get_opcodes():
        for offset, (number, _) in enumerate(pieces[start:end] if last > first else ()):
            run = words[first + offset : first + offset + 1] if end - start == last - first else words[first:last]
            spans[number] = run[0].start() if spans[number] == NO_SPAN else spans[number][0], run[-1].end()
    return spans
