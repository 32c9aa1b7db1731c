"""What the parts of a model hand to each other.

Axes: S scenes, B sentences, N objects, T word pieces, M steps, C classes, D the model's width, E the text encoder's.
Each scene has the same number of sentences, one after the other: sentence b is about scene `b // (B // S)`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor

IGNORED = -100
PAIRS_AT_ONCE = 2**16


class ImageInputs(NamedTuple):
    """What a camera saw of each object, for training `sat`.

    Attributes:
        features: (S, N, F)
        frames: (S, N, 16) the object's box in the image, and the camera's pose.
        classes: (S, N) its true class, or `IGNORED`.
        is_shown: (S, N) false for padding, and for an object in no image.
    """

    features: Tensor
    frames: Tensor
    classes: Tensor
    is_shown: Tensor


class GivenNames(NamedTuple):
    """What the user calls things, as word pieces that are padded with -1.

    Attributes:
        token_ids: (K, L) the distinct labels and room names, each between the tokens that open and close a text.
        labels: (S, N) each object's row in `token_ids`.
        rooms: (S, N) the row of its room's name, or -1.
        own_token_ids: (S, N, V, L) the spellings of a numbered label, such as "chair 3".
    """

    token_ids: Tensor
    labels: Tensor
    rooms: Tensor | None = None
    own_token_ids: Tensor | None = None


class Layout(NamedTuple):
    """Where things are.

    Attributes:
        measures: (S, N, U) each object's size and place in its zone.
        pairs: (S, N, N, P) how object i lies relative to object j.
    """

    measures: Tensor
    pairs: Tensor


class Context(NamedTuple):
    """What a model with `scene_context` knows besides.

    Attributes:
        features: (S, N, X) each object's storey, place from the speaker, score and plain colour.
        places: (S, N, 3, E) unit vectors: its surroundings' labels, its room's name, and that name's mean piece.
        zone_bias: (S, N, N) lowers attention between zones. None if no scene has several.
    """

    features: Tensor
    places: Tensor
    zone_bias: Tensor | None


class Naming(NamedTuple):
    """What the model takes each object to be.

    Attributes:
        classes: (C, E) the class names' encodings.
        class_logits: (S, N, C)
        vectors: (S, N, 4, E) unit vectors to compare words with, if `name_matching` is on.
        codes: (K, A) the name adapter's code for each row of `GivenNames.token_ids`, if the model has one.
    """

    classes: Tensor
    class_logits: Tensor
    vectors: Tensor | None = None
    codes: Tensor | None = None


class SceneEncoding(NamedTuple):
    """Everything that depends on the scenes alone. A part that the model has no use for is None.

    Attributes:
        objects: (S, N, D) the objects' features before they meet the words.
        boxes: (S, N, 6)
        mask: (S, N) false for padding and fillers.
        log_priors: (S, N) the log of a detector's confidence; 0 without one, `MASKED` for padding.
        object_features: (S, N, F) the object encoder's output.
        points: (S, N, P, 6) for a `points` model.
        prepared: (S, ...) anything else that the backbone's `encode_scene` returned for its `forward`.
        naming: It follows from `objects`, so the backbone's `encode_scene` does not get it.
    """

    objects: Tensor
    boxes: Tensor
    mask: Tensor
    log_priors: Tensor
    object_features: Tensor
    given: GivenNames | None = None
    layout: Layout | None = None
    context: Context | None = None
    points: Tensor | None = None
    images: ImageInputs | None = None
    prepared: Tensor | None = None
    naming: Naming | None = None


class Words(NamedTuple):
    """Sentences after the text encoder.

    Attributes:
        states: (B, T, E) the encoder's output.
        pieces: (B, T, E) each word piece's embedding out of context, at unit length.
        bias: (B, T) `MASKED` for padding, else 0.
        input_ids: (B, T)
        matches: (B, N, T, `config.num_matches`) how well each word names each object, if `name_matching` is on.
    """

    states: Tensor
    pieces: Tensor
    bias: Tensor
    input_ids: Tensor
    matches: Tensor | None = None


class Trace(NamedTuple):
    """Layer by layer, what a student copies: `states` (B, N, D), and attention (B, H, N, N) and (B, H, N, T)."""

    states: list[Tensor]
    on_objects: list[Tensor]
    on_words: list[Tensor]


class Fused(NamedTuple):
    """A backbone's result. All but the first two serve training alone.

    Attributes:
        objects: (B, N, D)
        words: (B, T, D)
        loss: Any loss of the backbone's own.
        side_streams: Further (B, N, D) features, each of which is also trained to point at the chain's objects.
        class_logits: (S or B, N, C) from a classifier of the backbone's own.
    """

    objects: Tensor
    words: Tensor
    loss: Tensor | None = None
    side_streams: tuple[Tensor, ...] = ()
    class_logits: Tensor | None = None
    trace: Trace | None = None


class CheckLabels(NamedTuple):
    """What verification is trained towards: 1, 0, or `IGNORED` where the data does not say.

    Attributes:
        fits: (B, N) whether each object fits the whole sentence.
        holds: (B,) whether any object of the target's kind lies as described.
        unmatched: (B, T) whether nothing in the scene fits the word piece.
    """

    fits: Tensor
    holds: Tensor
    unmatched: Tensor


class NameLabels(NamedTuple):
    """For the name adapter: whether the word pieces at `positions` (B, Q) mean each of the K names, (B, Q, K)."""

    positions: Tensor
    meant: Tensor


class ChainLabels(NamedTuple):
    """What a batch is trained towards. Anchors fill the steps from the first, and the target is the last step.

    Attributes:
        used: (B, M) whether the sentence has this step.
        objects: (B, M) the position of the step's best object, or -1 if it is not in the scene.
        candidates: (B, M, N) every object that fits the step.
        words: (B, M, T) the word pieces that name it; none if unknown.
        classes: (B, M) its class, or `IGNORED`.
        orders: (B, O, M) the valid orders of the steps, as permutations.
        present: (B, M) whether anything of the step's kind is in the scene: 1, 0, or `IGNORED`.
        has_several: (B,) whether all of the target's candidates are meant, and not just any of them.
        distractors: (B, N) the other objects of the target's class.
        object_classes: (S, N) each object's true class, or `IGNORED`.
    """

    used: Tensor
    objects: Tensor
    candidates: Tensor
    words: Tensor
    classes: Tensor
    orders: Tensor
    present: Tensor
    has_several: Tensor
    distractors: Tensor
    object_classes: Tensor
    checks: CheckLabels | None = None
    names: NameLabels | None = None

    def to_dicts(self) -> dict[str, Any]:
        parts = {name: part for name, part in self._asdict().items() if part is not None}
        return {name: part if isinstance(part, Tensor) else part._asdict() for name, part in parts.items()}

    @classmethod
    def from_dicts(cls, parts: Mapping[str, Any]) -> "ChainLabels":
        nested = {"checks": CheckLabels, "names": NameLabels}
        fields: dict[str, Any] = {name: nested[name](**x) if name in nested else x for name, x in parts.items()}
        return cls(**fields)

    def reordered(self, order: Tensor) -> "ChainLabels":
        """The same labels with their steps taken in `order` (B, M)."""
        rows = torch.arange(len(order), device=order.device)[:, None]
        steps = ("used", "objects", "candidates", "words", "classes", "present")
        return self._replace(**{name: getattr(self, name)[rows, order] for name in steps})


def row_blocks(num_objects: int) -> list[slice]:
    """Work on all pairs goes a few rows at a time, so that a large room's temporaries stay in a CPU's cache."""
    rows = max(1, PAIRS_AT_ONCE // num_objects)
    return [slice(start, start + rows) for start in range(0, num_objects, rows)]


def per_sentence(scene_values: Tensor, num_sentences: int) -> Tensor:
    """(S, ...) -> (B, ...)"""
    num_scenes = scene_values.shape[0]
    if num_scenes == num_sentences:
        return scene_values
    return scene_values[:, None].expand(num_scenes, num_sentences // num_scenes, *scene_values.shape[1:]).flatten(0, 1)


def per_scene(sentence_values: Tensor, num_scenes: int) -> Tensor:
    """(B, X, ...) -> (S, B / S * X, ...), so that one matrix product serves all sentences about a scene."""
    return sentence_values.reshape(num_scenes, -1, *sentence_values.shape[2:])
