"""What a backbone must do. It fuses objects with words and knows nothing of chains."""

from torch import Tensor, nn

from .structures import Fused, SceneEncoding, Words


class Backbone(nn.Module):
    """Built as `Backbone(config, object_size)`, where `object_size` is the width of the object encoder's output."""

    needs_layout = False  # Whether the scene needs a `layout`.
    trains_with_images = False  # Whether training fills its `images`.
    num_side_streams = 0  # How many `side_streams` it returns in training.

    def encode_scene(self, scene: SceneEncoding) -> Tensor | tuple[Tensor, Tensor]:
        """The work that needs no words: `scene.objects` (S, N, object_size) -> (S, N, D), which is then classified.

        A second tensor, if there is one, comes back to `forward` as `scene.prepared`.
        """
        raise NotImplementedError

    def forward(self, scene: SceneEncoding, words: Words) -> Fused:
        """Here `scene.objects` is what `encode_scene` returned."""
        raise NotImplementedError
