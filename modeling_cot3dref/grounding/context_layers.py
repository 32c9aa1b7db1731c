"""The layers that read a scene's context. They start silent, so that a model trained without them can gain them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..configuration_cot3dref import CoT3DRefConfig
from ..nn.layers import SilentLinear
from ..structures import Context, SceneEncoding, Words, per_scene, per_sentence
from .name_matching import quoted_pieces, unit
from .scene_context import NUM_CONTEXT_FEATURES

PLACE_WIDTH = 32
NUM_PLACE_CLUES = 5


class ContextEncoder(nn.Module):
    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        self.features = nn.Linear(NUM_CONTEXT_FEATURES, config.intermediate_size)
        self.output = SilentLinear(config.intermediate_size, object_size)

    def forward(self, context: Context) -> Tensor:
        """-> (S, N, F), to add to the object encoder's output."""
        return self.output(functional.gelu(self.features(context.features)))


class PlaceLookup(nn.Module):
    """Tells each object whether it is where the sentence says: by its room's name, or by what is around it."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.place_words = nn.Linear(width, 1, bias=False)
        self.spoken = nn.Linear(width, PLACE_WIDTH)
        self.place = nn.Linear(2 * config.text_size + NUM_CONTEXT_FEATURES, PLACE_WIDTH)
        self.output = SilentLinear(PLACE_WIDTH + NUM_PLACE_CLUES, width)

    def forward(self, word_states: Tensor, words: Words, scene: SceneEncoding) -> Tensor:
        """`word_states` (B, T, D) -> (B, N, D)"""
        assert scene.context is not None
        places, (num_scenes, num_objects), count = scene.context.places, scene.mask.shape, len(word_states)
        pointers = (2 * self.place_words(word_states).mT + words.bias[:, None]).softmax(-1).to(word_states.dtype)
        spoken = per_scene(unit(pointers @ words.states), num_scenes)
        cosines = (spoken @ places[:, :, :2].flatten(1, 2).mT).view(count, num_objects, 2)
        by_name = cosines.new_zeros(count, num_objects, 3)
        if scene.given is not None and scene.given.rooms is not None:
            alike = (per_scene(words.pieces, num_scenes) @ places[:, :, 2].mT).view(count, -1, num_objects)
            names = scene.given.token_ids[scene.given.rooms].masked_fill(scene.given.rooms[..., None] < 0, -1)
            quoted = quoted_pieces(words.input_ids, names).sum(1).clamp(max=3) / 3
            best = (alike * (words.bias == 0)[..., None]).amax(1)
            by_name = torch.stack([best, (pointers @ alike)[:, 0], quoted.to(best.dtype)], dim=-1)
        described = [places[:, :, :2].flatten(2) * places.shape[-1] ** 0.5, scene.context.features * 4]
        agreement = self.spoken(pointers @ word_states) * per_sentence(self.place(torch.cat(described, -1)), count)
        return self.output(torch.cat([agreement, 4 * cosines, 4 * by_name], dim=-1))
