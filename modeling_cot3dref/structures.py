"""What the parts of a model hand to each other.

Axes: S scenes, B sentences, N objects, T word pieces, M steps, C classes, D the model's width, E the text encoder's.
Each scene has the same number of sentences, one after the other: sentence b is about scene `b // (B // S)`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

MASKED = -1e4  # Added to a logit to rule it out. Finite, so that a fully masked row gives no NaN.
IGNORED = -100


@dataclass
class SceneEncoding:
    """Everything that depends on the scenes alone.

    Attributes:
        objects: (S, N, D) the objects' features before they meet the words.
        boxes: (S, N, 6)
        mask: (S, N) false for padding.
        log_priors: (S, N) the log of a detector's confidence; 0 without one, `MASKED` for padding.
        measures: (S, N, U) each object's size and place in the room, if a part needs them.
        pairs: (S, N, N, P) how object i lies relative to object j, if a part needs that.
        class_logits: (S, N, C)
        names: (S, N, 4, E) unit vectors to compare words with, if `name_matching` is on.
    """

    objects: Tensor
    boxes: Tensor
    mask: Tensor
    log_priors: Tensor
    measures: Tensor | None = None
    pairs: Tensor | None = None
    class_logits: Tensor | None = None
    names: Tensor | None = None


@dataclass
class Words:
    """Sentences after the text encoder.

    Attributes:
        states: (B, T, E) the encoder's output.
        pieces: (B, T, E) each word piece's embedding out of context, at unit length.
        bias: (B, T) `MASKED` for padding, else 0.
        matches: (B, N, T, 4) how well each word names each object, if `name_matching` is on.
    """

    states: Tensor
    pieces: Tensor
    bias: Tensor
    matches: Tensor | None = None


class Fused(NamedTuple):
    """A backbone's result: `objects` (B, N, D) and `words` (B, T, D). `loss` is any loss of the backbone's own."""

    objects: Tensor
    words: Tensor
    loss: Tensor | None = None


class ChainLabels(NamedTuple):
    """What a batch is trained towards. Anchors fill the steps from the first, and the target is the last step.

    Attributes:
        used: (B, M) whether the sentence has this step.
        objects: (B, M) the position of the step's best object, or -1 if it is not in the scene.
        candidates: (B, M, N) every object that fits the step.
        words: (B, M, T) the word pieces that name it; none if unknown.
        classes: (B, M) its class, or `IGNORED`.
        orders: (B, O, M) the valid orders of the steps, as permutations.
        presence_known: (B,) whether the input lets one tell which steps are in the scene.
        distractors: (B, N) the other objects of the target's class.
        object_classes: (S, N) each object's true class, or `IGNORED`.
    """

    used: Tensor
    objects: Tensor
    candidates: Tensor
    words: Tensor
    classes: Tensor
    orders: Tensor
    presence_known: Tensor
    distractors: Tensor
    object_classes: Tensor

    def reordered(self, order: Tensor) -> "ChainLabels":
        """The same labels with their steps taken in `order` (B, M)."""
        rows = torch.arange(len(order), device=order.device)[:, None]
        steps = ("used", "objects", "candidates", "words", "classes")
        return self._replace(**{name: getattr(self, name)[rows, order] for name in steps})


def per_sentence(scene_values: Tensor, num_sentences: int) -> Tensor:
    """(S, ...) -> (B, ...)"""
    num_scenes = len(scene_values)
    return scene_values[:, None].expand(num_scenes, num_sentences // num_scenes, *scene_values.shape[1:]).flatten(0, 1)


def per_scene(sentence_values: Tensor, num_scenes: int) -> Tensor:
    """(B, X, ...) -> (S, B / S * X, ...), so that one matrix product serves all sentences about a scene."""
    return sentence_values.reshape(num_scenes, -1, *sentence_values.shape[2:])
