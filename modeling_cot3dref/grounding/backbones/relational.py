"""Our backbone: one view, with attention that the sentence steers by the geometry of each pair of objects."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_layers import GradientCheckpointingLayer

from ...backbone import TracingBackbone
from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import AttentionBlock, ChannelDropout, FeedForwardBlock, Record, mlp, split_heads
from ...structures import Fused, SceneEncoding, Trace, Words, per_sentence, row_blocks
from ..context_layers import PlaceLookup
from ..name_matching import NUM_COSINES
from ..spatial_features import NUM_MEASURES, NUM_PAIR_FEATURES

MATCH_SHARPNESS = 12


class SpatialAttentionBlock(nn.Module):
    """Each object asks for a kind of object in a kind of place, and reads both what it is and where it lies."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width, self.num_heads = config.hidden_size, config.num_heads
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.wanted_geometry = nn.Linear(width, self.num_heads * NUM_PAIR_FEATURES)
        self.output = nn.Linear(width + self.num_heads * NUM_PAIR_FEATURES, width)
        self.dropout = ChannelDropout(config.dropout)

    def forward(self, objects: Tensor, scene: SceneEncoding, record: Record = None) -> Tensor:
        """(B, N, D) -> (B, N, D)"""
        normed = self.norm(objects)
        queries, keys, values = (split_heads(x, self.num_heads) for x in self.query_key_value(normed).chunk(3, -1))
        queries, wanted = queries * queries.shape[-1] ** -0.5, self.wanted_geometry(normed)
        blocks = row_blocks(objects.shape[1]) if record is None else [slice(None)]
        read = [self._read(queries[:, :, rows], keys, values, wanted[:, rows], scene, rows, record) for rows in blocks]
        return objects + self.dropout(self.output(torch.cat(read, dim=1)))

    def _read(
        self,
        queries: Tensor,
        keys: Tensor,
        values: Tensor,
        wanted: Tensor,
        scene: SceneEncoding,
        rows: slice,
        record: Record,
    ) -> Tensor:
        """For the K objects of `rows`. Products with the pairs take all R sentences of a scene and H heads at once.

        `queries` (B, H, K, D / H), `keys` and `values` (B, H, N, D / H), `wanted` (B, K, H * P) -> (B, K, D + H * P)
        """
        assert scene.layout is not None
        pairs, bias = scene.layout.pairs[:, rows], scene.log_priors[:, None]
        if scene.context is not None and scene.context.zone_bias is not None:
            bias = bias + scene.context.zone_bias[:, rows]
        num_scenes, num_rows, num_objects, _ = pairs.shape
        grouped = (num_scenes, num_rows, -1, self.num_heads)  # (S, K, R, H)
        by_content = (queries @ keys.mT).unflatten(0, (num_scenes, -1)).permute(0, 3, 1, 2, 4)

        wanted = wanted.view(num_scenes, -1, num_rows, self.num_heads, NUM_PAIR_FEATURES)
        logits = wanted.transpose(1, 2).flatten(2, 3) @ pairs.mT
        logits = logits.add_(bias[:, :, None].to(logits.dtype)).view(*grouped, num_objects)
        # In place only without gradients, for which changing a view costs a copy.
        logits = logits + by_content if logits.requires_grad else logits.add_(by_content)
        weights = logits.float().softmax(-1).to(values.dtype)

        by_head = weights.permute(0, 2, 3, 1, 4).flatten(0, 1)
        if record is not None:
            record.append(by_head)
        what = (by_head @ values).transpose(1, 2).flatten(2)
        where = (weights.flatten(2, 3) @ pairs).view(*grouped, NUM_PAIR_FEATURES).transpose(1, 2)
        return torch.cat([what, where.reshape(*what.shape[:2], -1)], dim=-1)


class WordReader(nn.Module):
    """Trainable layers over the text encoder, whose sentence-level training blurs word order."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width, depth = config.hidden_size, range(config.num_word_layers)
        self.states = nn.Linear(config.text_size, width)
        self.pieces = nn.Linear(config.text_size, width, bias=False)
        self.neighbours = nn.Linear(3 * width, width)
        self.dropout = nn.Dropout(config.dropout)
        self.attentions = nn.ModuleList(AttentionBlock(width, config.num_heads, config.dropout) for _ in depth)
        self.mlps = nn.ModuleList(FeedForwardBlock(width, config.intermediate_size, config.dropout) for _ in depth)
        self.norm = nn.LayerNorm(width)

    def forward(self, words: Words) -> Tensor:
        """-> (B, T, D)"""
        states = self.states(words.states) * 2 + self.pieces(words.pieces) * words.pieces.shape[-1] ** 0.5
        states = self.dropout(states) * (words.bias == 0)[..., None]
        padded = functional.pad(states, (0, 0, 2, 1))
        around = torch.cat([padded[:, :-3], padded[:, 1:-2], padded[:, 3:]], dim=-1)
        states = states + functional.gelu(self.neighbours(around)) + _positions(states)
        for attention, feed_forward in zip(self.attentions, self.mlps, strict=True):
            states = feed_forward(attention(states, words.bias))
        return self.norm(states)


def _positions(states: Tensor) -> Tensor:
    """Sinusoids, (T, D), for `states` (B, T, D)."""
    _, length, width = states.shape
    rates = torch.logspace(0, -2, width // 2, device=states.device)
    angles = torch.arange(length, device=states.device)[:, None] * rates
    return (torch.cat([angles.sin(), angles.cos()], dim=-1) / 2).to(states.dtype)


class NameLookup(nn.Module):
    """Gives each object the words that name it, and with them its role in the sentence."""

    def __init__(self, width: int, num_matches: int) -> None:
        super().__init__()
        self.match_weights = nn.Linear(num_matches, 1, bias=False)
        self.word_weights = nn.Linear(width, 1, bias=False)
        self.output = nn.Linear(width + num_matches, width)

    def forward(self, words: Tensor, word_bias: Tensor, matches: Tensor) -> Tensor:
        """`words` (B, T, D), `word_bias` (B, T), `matches` (B, N, T, matches) -> (B, N, D)"""
        each_match = torch.eye(matches.shape[-1], dtype=matches.dtype, device=matches.device)
        match_weights = MATCH_SHARPNESS * (self.match_weights(each_match)[:, 0] + 1) / NUM_COSINES
        logits = matches @ match_weights + (self.word_weights(words)[..., 0] + word_bias)[:, None]
        best_matches = matches.amax(2).clamp(min=0)
        return self.output(torch.cat([logits.softmax(-1).to(words.dtype) @ words, 4 * best_matches], dim=-1))


class RelationalLayer(GradientCheckpointingLayer):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.word_attention = AttentionBlock(config.hidden_size, config.num_heads, config.dropout)
        self.spatial_attention = SpatialAttentionBlock(config)
        self.mlp = FeedForwardBlock(config.hidden_size, config.intermediate_size, config.dropout)

    def forward(
        self, objects: Tensor, scene: SceneEncoding, words: Tensor, word_bias: Tensor, trace: Trace | None
    ) -> Tensor:
        objects = self.word_attention(objects, word_bias, words, trace.on_words if trace else None)
        return self.mlp(self.spatial_attention(objects, scene, trace.on_objects if trace else None))


class RelationalBackbone(TracingBackbone):
    needs_layout = True

    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.object_mapping = nn.Linear(object_size, width)
        self.measure_mapping = mlp(NUM_MEASURES, config.intermediate_size, width)
        self.scene_attention = SpatialAttentionBlock(config)
        self.scene_mlp = FeedForwardBlock(width, 2 * config.intermediate_size, config.dropout)
        self.scene_norm = nn.LayerNorm(width)
        self.word_reader = WordReader(config)
        self.name_lookup = NameLookup(width, config.num_matches) if config.name_matching else None
        self.place_lookup = PlaceLookup(config) if config.scene_context else None
        self.layers = nn.ModuleList(RelationalLayer(config) for _ in range(config.num_layers))
        self.norm = nn.LayerNorm(width)

    def encode_scene(self, scene: SceneEncoding) -> Tensor:
        assert scene.layout is not None
        objects = self.object_mapping(scene.objects) + self.measure_mapping(scene.layout.measures)
        return self.scene_norm(self.scene_mlp(self.scene_attention(objects, scene)))

    def forward(self, scene: SceneEncoding, words: Words, trace: Trace | None = None) -> Fused:
        word_states = self.word_reader(words)
        objects = per_sentence(scene.objects, len(word_states))
        if self.name_lookup is not None:
            objects = objects + self.name_lookup(word_states, words.bias, words.matches)
        if self.place_lookup is not None:
            objects = objects + self.place_lookup(word_states, words, scene)
        for layer in self.layers:
            if trace:
                trace.states.append(objects)
            objects = layer(objects, scene, word_states, words.bias, trace)
        if trace:
            trace.states.append(objects)
        return Fused(self.norm(objects), word_states)
