"""MVT (Huang et al., 2022): a transformer decoder run on several turns of the room, and averaged."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from ...backbone import TracingBackbone
from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import DecoderLayer, normed_linear, word_mapping
from ...nn.padding import MASKED
from ...scenes.box_geometry import volumes
from ...structures import Fused, SceneEncoding, Trace, Words, per_sentence

TOKENS_AT_ONCE = 1536  # Enough for efficient matrix products, and few enough to stay in a CPU's cache.


class MultiViewBackbone(TracingBackbone):
    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.num_views, self.is_fast = config.num_views, config.fast_fusion
        self.object_mapping = normed_linear(object_size, width)
        self.box_mapping = normed_linear(4, width)
        self.word_mapping = word_mapping(config.text_size, width)
        sizes = width, config.num_heads, config.intermediate_size, config.dropout
        self.layers: Any = nn.ModuleList(DecoderLayer(*sizes) for _ in range(config.num_layers))

    def encode_scene(self, scene: SceneEncoding) -> Tensor | tuple[Tensor, Tensor]:
        objects = self.object_mapping(scene.objects)
        return (objects, self._first_views(objects, scene)) if self.is_fast else objects

    def forward(self, scene: SceneEncoding, words: Words, trace: Trace | None = None) -> Fused:
        word_states = self.word_mapping(words.states)
        if trace is not None:
            return Fused(self._fuse_traced(scene, word_states, words.bias, trace), word_states)
        views = self._first_views(scene.objects, scene) if scene.prepared is None else scene.prepared
        # On a GPU, finding each scene's size would make the host wait.
        fuse = self._fuse_without_padding if self.is_fast and views.is_cpu else self._fuse
        return Fused(fuse(views, scene.log_priors, word_states, words.bias), word_states)

    def _views(self, objects: Tensor, boxes: Tensor) -> Tensor:
        """(S, N, D) -> (S, V * N, D)"""
        return (objects[:, None] + self.box_mapping(self._box_views(boxes).to(objects.dtype))).flatten(1, 2)

    def _first_views(self, objects: Tensor, scene: SceneEncoding) -> Tensor:
        """The first self-attention has seen no words, so it runs once for each scene."""
        views = self._views(objects, scene.boxes)
        return self.layers[0].attend_to_objects(views, per_sentence(scene.log_priors, len(views) * self.num_views))

    def _fuse(self, views: Tensor, log_priors: Tensor, words: Tensor, word_bias: Tensor) -> Tensor:
        """`views` (S, V * N, D), `log_priors` (S, N), `words` (B, T, D), `word_bias` (B, T) -> (B, N, D)"""
        views, log_priors = per_sentence(views, len(words)), per_sentence(log_priors, len(words) * self.num_views)
        for layer in self.layers:
            views = layer(views, None if layer is self.layers[0] else log_priors, words, word_bias, self.is_fast)
        return self._mean_of_views(views, 1)

    def _fuse_traced(self, scene: SceneEncoding, words: Tensor, word_bias: Tensor, trace: Trace) -> Tensor:
        """As `_fuse`, with no shortcut. The trace is the mean over the views."""
        views = per_sentence(self._views(scene.objects, scene.boxes), len(words))
        log_priors = per_sentence(scene.log_priors, len(words) * self.num_views)
        trace.states.append(self._mean_of_views(views, 1))
        for layer in self.layers:
            record: list[Tensor] = []
            views = layer(views, log_priors, words, word_bias, False, record)
            trace.states.append(self._mean_of_views(views, 1))
            trace.on_objects.append(record[0].unflatten(0, (-1, self.num_views)).mean(1))
            trace.on_words.append(self._mean_of_views(record[1], 2))
        return trace.states[-1]

    def _mean_of_views(self, values: Tensor, dim: int) -> Tensor:
        return values.unflatten(dim, (self.num_views, -1)).mean(dim)

    def _fuse_without_padding(self, views: Tensor, log_priors: Tensor, words: Tensor, word_bias: Tensor) -> Tensor:
        """As `_fuse`, for a few sentences about one scene at a time, cut to their own objects and words."""
        num_scenes, num_objects = log_priors.shape
        by_scene = (
            x.chunk(num_scenes) for x in (views.unflatten(1, (self.num_views, -1)), log_priors, words, word_bias)
        )
        fused = []
        for scene_views, priors, scene_words, scene_bias in zip(*by_scene, strict=True):
            count = _used_length(priors)
            scene_views, priors = scene_views[:, :, :count].flatten(1, 2), priors[:, :count]
            pieces = -(-len(scene_words) * scene_views.shape[1] // TOKENS_AT_ONCE)
            for some_words, bias in zip(scene_words.chunk(pieces), scene_bias.chunk(pieces), strict=True):
                length = _used_length(bias)
                objects = self._fuse(scene_views, priors, some_words[:, :length], bias[:, :length])
                fused.append(nn.functional.pad(objects, (0, 0, 0, num_objects - count)))
        return torch.cat(fused)

    def _box_views(self, boxes: Tensor) -> Tensor:
        """(S, N, 6) -> (S, V, N, 4): the turned centre and the volume."""
        angles = torch.arange(self.num_views, device=boxes.device)[:, None] * (2 * math.pi / self.num_views)
        cos, sin, boxes = angles.cos(), angles.sin(), boxes[:, None]
        x, y, z = boxes[..., :3].unbind(-1)
        columns = torch.broadcast_tensors(x * cos + y * sin, y * cos - x * sin, z, volumes(boxes))
        return torch.stack(columns, dim=-1)


def _used_length(bias: Tensor) -> int:
    """How many columns of `bias` (B, L) come before the padding that all rows share."""
    return int((bias > MASKED).any(0).nonzero().max()) + 1
