"""SAT (Yang et al., 2021): one transformer over words and objects, which 2D features help to train."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from ...backbone import TracingBackbone, run_joint_layers
from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import ChannelDropout, JointEncoder, normed_linear, word_mapping
from ...nn.padding import MASKED
from ...structures import Fused, SceneEncoding, Trace, Words, per_sentence

NUM_FRAME_NUMBERS = 16
MARGIN, HARDEST_NEGATIVES = 0.1, 3


def correspondence_loss(objects: Tensor, pictured: Tensor, mask: Tensor) -> Tensor:
    """Each of `objects` (B, N, D) must be nearer to its own row of `pictured` than to the others, and the reverse."""
    cosines = (normalize(objects, dim=-1) @ normalize(pictured, dim=-1).mT).float()
    is_self = torch.eye(mask.shape[1], dtype=torch.bool, device=mask.device)
    is_negative = mask[:, :, None] & mask[:, None] & ~is_self
    own = cosines.diagonal(dim1=1, dim2=2)[..., None]
    hinges = (MARGIN + torch.stack([cosines, cosines.mT]) - own).relu() * is_negative
    hardest = hinges.topk(min(HARDEST_NEGATIVES, mask.shape[1])).values
    return (hardest.sum((0, 2, 3)) / mask.sum(1).clamp(min=1)).mean()


class ImageTokens(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.features = nn.Linear(config.image_feature_size, width)
        self.classes = nn.Linear(len(config.class_names), width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.frame_mapping = normed_linear(NUM_FRAME_NUMBERS, width)

    def forward(self, features: Tensor, frames: Tensor, classes: Tensor) -> Tensor:
        """`features` (S, N, F), `frames` (S, N, 16) and the true `classes` (S, N) -> (S, N, D)"""
        one_hot = classes[..., None] == torch.arange(self.classes.in_features, device=classes.device)
        return self.norm(self.features(features) + self.classes(one_hot.to(features.dtype))) + self.frame_mapping(
            frames
        )


class SemanticsAssistedBackbone(TracingBackbone):
    """With an `image_feature_size` of 0 it is the 3D half alone, which SAT's paper calls non-SAT."""

    trains_with_images = True

    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.correspondence_weight = config.correspondence_weight
        self.num_side_streams = int(config.image_feature_size > 0)
        self.object_mapping = normed_linear(object_size, width)
        self.box_mapping = normed_linear(4, width)
        self.word_mapping = word_mapping(config.text_size, width)
        self.image_tokens = ImageTokens(config) if config.image_feature_size else None
        self.dropout = ChannelDropout(config.dropout)
        self.fusion = JointEncoder(config.num_layers, *config.layer_sizes)

    def encode_scene(self, scene: SceneEncoding) -> Tensor:
        return self.object_mapping(scene.objects)

    def forward(self, scene: SceneEncoding, words: Words, trace: Trace | None = None) -> Fused:
        count = len(words.states)
        places = torch.cat([scene.boxes[..., :3], scene.boxes[..., 3:].norm(dim=-1, keepdim=True) / 2], dim=-1)
        objects = self.dropout(per_sentence(scene.objects + self.box_mapping(places.to(scene.objects.dtype)), count))
        parts = [self.word_mapping(words.states), objects]
        bias = torch.cat([words.bias, per_sentence(scene.log_priors, count)], dim=1)
        if scene.images is None or self.image_tokens is None:
            word_states, objects = run_joint_layers(self.fusion, parts, bias, trace)
            return Fused(objects, word_states)

        features, frames, classes, is_shown = scene.images
        pictured = self.dropout(per_sentence(self.image_tokens(features, frames, classes), count))
        is_shown = per_sentence(is_shown, count)
        bias = _hiding_images(bias, is_shown)
        word_states, objects, pictured = run_joint_layers(self.fusion, [*parts, pictured], bias, trace)
        loss = self.correspondence_weight * correspondence_loss(objects, pictured, is_shown)
        return Fused(objects, word_states, loss, side_streams=(pictured,))


def _hiding_images(bias: Tensor, is_shown: Tensor) -> Tensor:
    """(B, L) and (B, N) -> (B, L + N, L + N). Only 2D tokens see 2D tokens, so answers never depend on them."""
    is_image = torch.arange(bias.shape[1] + is_shown.shape[1], device=bias.device) >= bias.shape[1]
    return torch.cat([bias, ~is_shown * MASKED], dim=1)[:, None] + (~is_image[:, None] & is_image) * MASKED
