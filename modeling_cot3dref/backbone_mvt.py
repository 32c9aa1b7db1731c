"""MVT (Huang et al., 2022): a transformer decoder run on several turns of the room, and averaged."""

import math

import torch
from torch import Tensor, nn

from .backbone import Backbone
from .box_geometry import volumes
from .configuration_cot3dref import CoT3DRefConfig
from .layers import Attention, ChannelDropout, mlp
from .structures import Fused, SceneEncoding, Words, per_sentence


class MultiViewLayer(nn.Module):
    """A post-norm decoder layer."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.num_views = config.num_views
        self.self_attention = Attention(width, config.num_heads)
        self.word_attention = Attention(width, config.num_heads)
        self.mlp = mlp(width, config.intermediate_size, width)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = ChannelDropout(config.dropout)

    def attend_to_objects(self, objects: Tensor, log_priors: Tensor) -> Tensor:
        """`objects` (B, V * N, D) attend within their own view. `log_priors` is (S, N)."""
        views = objects.view(len(objects) * self.num_views, -1, objects.shape[-1])
        attended = self.self_attention(views, views, per_sentence(log_priors, len(views)))
        return self.norms[0](objects + self.dropout(attended.view_as(objects)))

    def attend_to_words(self, objects: Tensor, words: Tensor, word_bias: Tensor) -> Tensor:
        """All views read the words in one call, so the words are projected once."""
        objects = self.norms[1](objects + self.dropout(self.word_attention(objects, words, word_bias)))
        return self.norms[2](objects + self.dropout(self.mlp(objects)))


class MultiViewBackbone(Backbone):
    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.num_views = config.num_views
        self.object_mapping = nn.Sequential(nn.Linear(object_size, width), nn.LayerNorm(width))
        self.box_mapping = nn.Sequential(nn.Linear(4, width), nn.LayerNorm(width))
        self.word_mapping = nn.Identity() if config.text_size == width else nn.Linear(config.text_size, width)
        self.layers = nn.ModuleList(MultiViewLayer(config) for _ in range(config.num_layers))

    def encode_scene(self, scene: SceneEncoding) -> Tensor:
        return self.object_mapping(scene.objects)

    def forward(self, scene: SceneEncoding, words: Words) -> Fused:
        word_states = self.word_mapping(words.states)
        objects = (scene.objects[:, None] + self.box_mapping(self._box_views(scene.boxes))).flatten(1, 2)
        for layer in self.layers:
            # The first layer's self-attention has seen no words, so it runs once for each scene.
            objects = per_sentence(layer.attend_to_objects(objects, scene.log_priors), len(word_states))
            objects = layer.attend_to_words(objects, word_states, words.bias)
        return Fused(objects.unflatten(1, (self.num_views, -1)).mean(1), word_states)

    def _box_views(self, boxes: Tensor) -> Tensor:
        """(S, N, 6) -> (S, V, N, 4): the turned centre and the volume."""
        angles = torch.arange(self.num_views, device=boxes.device)[:, None] * (2 * math.pi / self.num_views)
        cos, sin, boxes = angles.cos(), angles.sin(), boxes[:, None]
        x, y, z = boxes[..., :3].unbind(-1)
        columns = torch.broadcast_tensors(x * cos + y * sin, y * cos - x * sin, z, volumes(boxes))
        return torch.stack(columns, dim=-1).to(self.box_mapping[0].weight.dtype)
