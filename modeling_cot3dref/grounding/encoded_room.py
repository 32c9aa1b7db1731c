"""A room as one model has encoded it, kept for further questions."""

from dataclasses import fields
from typing import Any

import numpy as np
from torch import nn

from ..scenes.scene import Scene
from ..structures import SceneEncoding
from .fingerprint import Fingerprint


class EncodedRoom:
    def __init__(self, scene: Scene, viewpoint: tuple[float, ...] | None, encoding: SceneEncoding, model: Any) -> None:
        self.scene, self.viewpoint, self.encoding = scene, viewpoint, encoding
        self._fingerprint = Fingerprint(_room_parts(model))

    def serves(self, scene: Scene, viewpoint: tuple[float, ...] | None, model: Any) -> bool:
        """Whether encoding this scene now would give the same, so not after the model has been trained or moved."""
        assert self.encoding.naming is not None
        return (
            viewpoint == self.viewpoint
            and (scene is self.scene or _is_same_table(scene, self.scene))
            # The text encoder makes these anew whenever it has changed.
            and model.text_encoder.encode_classes() is self.encoding.naming.classes
            and self._fingerprint.matches(_room_parts(model))
        )


def _room_parts(model: Any) -> list[nn.Module | None]:
    return [model.object_encoder, model.context_encoder, model.backbone, model.class_mapping, model.name_adapter]


def _is_same_table(first: Scene, second: Scene) -> bool:
    """A DataFrame is read again for every question, and most often it has not changed."""
    pairs = ((getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    return first.points is None and second.points is None and all(_is_same(*pair) for pair in pairs)


def _is_same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return type(first) is type(second) and first == second
