"""ViL3DRel (Chen et al., 2022): a decoder whose self-attention the sentence steers by distance and direction."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_layers import GradientCheckpointingLayer

from ...backbone import Backbone
from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import Attention, ChannelDropout, FeedForwardBlock, mlp, normed_linear, split_heads, word_mapping
from ...structures import Fused, SceneEncoding, Trace, Words, per_sentence

NUM_RELATIONS = 5
EPSILON = 1e-10
LOWEST_GATE = 1e-6


def pair_relations(centres: Tensor, mask: Tensor) -> Tensor:
    """(S, N, 3) -> (S, N, N, 5) the distance as a share of the largest, and sine and cosine of the two angles."""
    x, y, z = (centres[:, :, None] - centres[:, None]).unbind(-1)
    flat = (x**2 + y**2 + EPSILON).sqrt()
    distances = (flat**2 + z**2).sqrt()
    largest = (distances * (mask[:, :, None] & mask[:, None])).amax((1, 2), keepdim=True)
    return torch.stack([distances / largest.clamp(min=0.01), z / distances, flat / distances, y / flat, x / flat], -1)


class SpatialLayer(GradientCheckpointingLayer):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width, self.num_heads = config.hidden_size, config.num_heads
        self.self_attention = Attention(width, config.num_heads)
        self.wanted_relations = nn.Linear(width, config.num_heads * (NUM_RELATIONS + 1))
        self.word_attention = Attention(width, config.num_heads)
        self.mlp = FeedForwardBlock(width, config.intermediate_size, config.dropout)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = ChannelDropout(config.dropout)

    def forward(
        self, objects: Tensor, relations: Tensor, log_priors: Tensor, words: Tensor, word_bias: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The new `objects` (B, N, D), and their attention to objects (B, H, N, N) and to words (B, H, N, T)."""
        normed = self.norms[0](objects)
        wanted = split_heads(self.wanted_relations(normed + words[:, :1]), self.num_heads)
        gates = torch.einsum("bhir,bijr->bhij", wanted[..., 1:], relations) + wanted[..., :1]
        bias = functional.logsigmoid(gates.float()).clamp(min=math.log(LOWEST_GATE)) + log_priors[:, None, None]
        read, on_objects = self.self_attention.with_weights(normed, normed, bias)
        objects = objects + self.dropout(self.norms[1](normed + self.dropout(read)))
        read, on_words = self.word_attention.with_weights(self.norms[2](objects), words, word_bias[:, None, None])
        return self.mlp(objects + self.dropout(read)), on_objects, on_words


class SpatialBackbone(Backbone):
    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.object_mapping = normed_linear(object_size, width)
        self.box_mapping = normed_linear(6, width)
        self.word_mapping = word_mapping(config.text_size, width)
        self.layers = nn.ModuleList(SpatialLayer(config) for _ in range(config.num_layers))
        self.norm = nn.LayerNorm(width)
        self.classifier = mlp(width, width // 2, len(config.class_names))

    def encode_scene(self, scene: SceneEncoding) -> Tensor:
        return self.object_mapping(scene.objects)

    def forward(self, scene: SceneEncoding, words: Words) -> Fused:
        word_states = self.word_mapping(words.states)
        relations = pair_relations(scene.boxes[..., :3], scene.mask).to(scene.objects.dtype)
        places = self.box_mapping(scene.boxes.to(scene.objects.dtype))
        objects, places, relations, log_priors = (
            per_sentence(x, len(word_states)) for x in (scene.objects, places, relations, scene.log_priors)
        )
        trace = Trace([objects], [], [])
        for layer in self.layers:
            objects, on_objects, on_words = layer(objects + places, relations, log_priors, word_states, words.bias)
            trace.states.append(objects)
            trace.on_objects.append(on_objects)
            trace.on_words.append(on_words)
        objects = self.norm(objects)
        return Fused(
            objects, word_states, class_logits=self.classifier(objects) if self.training else None, trace=trace
        )
