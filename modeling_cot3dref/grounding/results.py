"""One sentence's row of the model's output, as the result that users see."""

import weakref
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..scenes.scene import Scene

Result = dict[str, Any]
PHRASE_SHARE = 0.25  # A word next to the step's main word joins the phrase if it has this share of its probability.
LIKELY = 0.5


class Sentence(NamedTuple):
    """`offsets` holds the characters of each word piece; they are (0, 0) for special tokens and padding."""

    text: str
    offsets: Sequence[tuple[int, int]]


class Prediction(NamedTuple):
    """`chain` (M,), `probabilities` (M, N) and `word_probabilities` (M, T), with the target last.

    The rest are as in the model's output.
    """

    chain: np.ndarray
    probabilities: np.ndarray
    word_probabilities: np.ndarray
    presence: float
    kind_presence: float
    found: bool
    fits: np.ndarray | None = None
    unmatched: np.ndarray | None = None


class GroundingResult(dict[str, Any]):
    """A dict of JSON values, which a notebook shows as a picture. Its copies and pickles are plain dicts."""

    # The scene is held weakly, so that a list of results does not keep every scan's points in memory.
    _source: tuple["weakref.ref[Scene]", Scene, Sentence, Prediction]

    def to_html(self, **asked: Any) -> str:
        """The chain drawn in its room, as one offline page. It has points while the scene is still in use.

        `asked` may tell the `model`, `pins` and `viewpoint`, which the page then shows and keeps in its JSON.
        """
        whole, layout, sentence, prediction = self._source
        fields = _fields(layout, sentence, prediction, top_k=3, details=True)
        return _viewer().picture_page(whole() or layout, fields | asked)

    def _repr_html_(self) -> str | None:
        return _viewer().notebook_frame(self.to_html()) if find_spec("cot3dref") and hasattr(self, "_source") else None

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


def _viewer() -> Any:
    """Found by name, since the toolkit's picture code is not saved with a model."""
    if not find_spec("cot3dref"):
        raise InputError("the picture needs the cot3dref package; install it")
    return import_module("cot3dref.viewer.room_page")


def describe(scene: Scene, sentence: Sentence, prediction: Prediction, top_k: int, details: bool) -> GroundingResult:
    result = GroundingResult(_fields(scene, sentence, prediction, top_k, details))
    result._source = weakref.ref(scene), replace(scene, points=None, point_objects=None), sentence, prediction
    return result


def _fields(scene: Scene, sentence: Sentence, prediction: Prediction, top_k: int, details: bool) -> Result:
    def step(slot: int, position: int) -> Result:
        start, end = spans[slot]
        fields = {
            "object_id": scene.object_ids[position],
            "label": scene.labels[position],
            "phrase": sentence.text[start:end],
            "score": float(probabilities[slot, position]),
            "box": scene.boxes[position].tolist(),
        }
        if scene.yaws is not None:
            fields["yaw"] = float(scene.yaws[position])
        if scene.rooms and scene.rooms[position]:
            fields["room"] = scene.rooms[position]
        return fields

    def runners_up(slot: int) -> list[Result]:
        ranking = np.argsort(-probabilities[slot], kind="stable")[: top_k + 1]
        return [step(slot, position) for position in ranking[ranking != prediction.chain[slot]][:top_k]]

    probabilities = prediction.probabilities[:, : len(scene)]
    slots = np.flatnonzero(prediction.chain >= 0).tolist()
    spans = {slot: _phrase_span(sentence, prediction.word_probabilities[slot]) for slot in slots}
    chain = [step(slot, prediction.chain[slot]) for slot in slots]
    result: Result = {
        "scan_id": scene.scan_id,
        "text": sentence.text,
        "found": prediction.found,
        "target": chain[-1],
        "chain": chain,
        "alternatives": runners_up(slots[-1]),
        "matches": [step(slots[-1], position) for position in _matches(prediction, len(scene))],
        "unmatched": _unmatched_phrases(sentence, prediction),
        "missing": None if prediction.found else "kind" if _lacks_kind(prediction) else "relation",
    }
    if details:
        result["presence"] = prediction.presence
        for slot, shown in zip(slots, chain, strict=True):
            shown |= {"span": list(spans[slot]), "probabilities": probabilities[slot].tolist()}
            shown["alternatives"] = runners_up(slot)
    return result


def _lacks_kind(prediction: Prediction) -> bool:
    """`presence` is `kind_presence` times the probability that one of the kind lies as described."""
    return prediction.kind_presence < LIKELY or prediction.kind_presence**2 <= prediction.presence


def _matches(prediction: Prediction, num_objects: int) -> list[int]:
    """The target, and then what else fits. A pinned target that the model would not have chosen stands alone."""
    target, probabilities = int(prediction.chain[-1]), prediction.probabilities[-1, :num_objects]
    if not prediction.found:
        return []
    if prediction.fits is None or target != probabilities.argmax():
        return [target]
    others = np.flatnonzero(prediction.fits[:num_objects] > LIKELY)
    return [target, *(p for p in others[np.argsort(-probabilities[others], kind="stable")].tolist() if p != target)]


def _unmatched_phrases(sentence: Sentence, prediction: Prediction) -> list[str]:
    """Each run of unmatched word pieces, as whole words."""
    spans: list[tuple[int, int]] = []
    for piece in () if prediction.unmatched is None else np.flatnonzero(prediction.unmatched > LIKELY).tolist():
        start, end = _whole_words(sentence, piece, piece)
        if not any(map(str.isalnum, sentence.text[start:end])):
            continue
        if spans and not sentence.text[spans[-1][1] : start].strip(" -_'"):
            start = spans.pop()[0]
        spans.append((start, end))
    return list(dict.fromkeys(sentence.text[start:end] for start, end in spans))


def _phrase_span(sentence: Sentence, probabilities: np.ndarray) -> tuple[int, int]:
    """The characters of the likeliest word and of its likely neighbours."""
    offsets = sentence.offsets
    weights = [p * (end > start) for p, (start, end) in zip(probabilities.tolist(), offsets, strict=True)]
    first = last = int(np.argmax(weights))
    least = weights[first] * PHRASE_SHARE
    while first > 0 and weights[first - 1] > least:
        first -= 1
    while last + 1 < len(weights) and weights[last + 1] > least:
        last += 1
    return _whole_words(sentence, first, last)


def _whole_words(sentence: Sentence, first: int, last: int) -> tuple[int, int]:
    """The characters of the pieces from `first` to `last`, and of the other pieces of their words."""
    offsets = sentence.offsets
    while first > 0 and _is_one_word(sentence, first - 1):
        first -= 1
    while last + 1 < len(offsets) and _is_one_word(sentence, last):
        last += 1
    return offsets[first][0], offsets[last][1]


def _is_one_word(sentence: Sentence, piece: int) -> bool:
    """Whether this piece and the next belong to one word."""
    end, start = sentence.offsets[piece][1], sentence.offsets[piece + 1][0]
    return end == start > 0 and sentence.text[end - 1 : end + 1].isalnum()
