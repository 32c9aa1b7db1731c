"""A room as one model has encoded it, kept for further questions."""

from typing import Any

import torch
from torch import Tensor, nn

from ..scenes.scene import Scene
from ..structures import SceneEncoding


class EncodedRoom:
    def __init__(self, scene: Scene, viewpoint: tuple[float, ...] | None, encoding: SceneEncoding, model: Any) -> None:
        self.scene, self.viewpoint, self.encoding = scene, viewpoint, encoding
        parts = [part for part in model.children() if part is not model.text_encoder and part is not model.chain_head]
        self._weights = [weight for part in parts for weight in part.parameters()]
        self._fingerprint = self._take_fingerprint()

    def serves(self, scene: Scene, viewpoint: tuple[float, ...] | None, model: Any) -> bool:
        """Whether encoding this scene now would give the same, so not after the model has been trained or moved."""
        assert self.encoding.naming is not None
        return (
            scene is self.scene
            and viewpoint == self.viewpoint
            # The text encoder makes these anew whenever it may have changed.
            and model.text_encoder.encode_classes() is self.encoding.naming.classes
            and torch.equal(self._take_fingerprint(), self._fingerprint)
        )

    def _take_fingerprint(self) -> Tensor:
        return nn.utils.get_total_norm(self._weights)
