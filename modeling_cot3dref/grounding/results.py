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


class Sentence(NamedTuple):
    """`offsets` holds the characters of each word piece; they are (0, 0) for special tokens and padding."""

    text: str
    offsets: Sequence[tuple[int, int]]


class Prediction(NamedTuple):
    """`chain` (M,), `probabilities` (M, N) and `word_probabilities` (M, T), with the target last."""

    chain: np.ndarray
    probabilities: np.ndarray
    word_probabilities: np.ndarray
    presence: float
    found: bool


class GroundingResult(dict[str, Any]):
    """A dict of JSON values, which a notebook shows as a picture. Its copies and pickles are plain dicts."""

    # The scene is held weakly, so that a list of results does not keep every scan's points in memory.
    _source: tuple["weakref.ref[Scene]", Scene, Sentence, Prediction]

    def to_html(self) -> str:
        """The chain drawn in its room, as one offline page. It has points while the scene is still in use."""
        whole, layout, sentence, prediction = self._source
        return _viewer().picture_page(whole() or layout, _fields(layout, sentence, prediction, top_k=3, details=True))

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
        return {
            "object_id": scene.object_ids[position],
            "label": scene.labels[position],
            "phrase": sentence.text[start:end],
            "score": float(probabilities[slot, position]),
            "box": scene.boxes[position].tolist(),
        }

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
    }
    if details:
        result["presence"] = prediction.presence
        for slot, shown in zip(slots, chain, strict=True):
            shown |= {"span": list(spans[slot]), "probabilities": probabilities[slot].tolist()}
            shown["alternatives"] = runners_up(slot)
    return result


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
    # A word may be several pieces.
    while first > 0 and _is_one_word(sentence, first - 1):
        first -= 1
    while last + 1 < len(offsets) and _is_one_word(sentence, last):
        last += 1
    return offsets[first][0], offsets[last][1]


def _is_one_word(sentence: Sentence, piece: int) -> bool:
    """Whether this piece and the next belong to one word."""
    end, start = sentence.offsets[piece][1], sentence.offsets[piece + 1][0]
    return end == start > 0 and sentence.text[end - 1 : end + 1].isalnum()
