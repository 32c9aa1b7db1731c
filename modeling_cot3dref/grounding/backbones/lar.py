"""LAR (Bakr et al., 2022): a 3D stream, and a 2D stream over pictures that it renders from each object's points."""

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from ...backbone import TracingBackbone, run_joint_layers
from ...configuration_cot3dref import CoT3DRefConfig
from ...errors import InputError
from ...nn.layers import JointEncoder, mlp, normed_linear, word_mapping
from ...structures import Fused, SceneEncoding, Trace, Words, per_sentence
from .point_rendering import camera_axes, place_cameras, render_points
from .sat import correspondence_loss

WHITE = 0.6  # Points' colours have had the scans' mean, about 0.4, taken off.
NUM_GEOMETRY_NUMBERS = 8 * 3 + 3 + 3


class PictureEncoder(nn.Module):
    """One ConvNeXt for all cameras, whose views a linear layer merges."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        widths, self.pixels = config.image_widths, config.render_size
        if len(widths) != len(config.image_depths) or self.pixels < 2 ** (len(widths) + 1):
            least = 2 ** (len(widths) + 1)
            raise InputError(
                f"{len(widths)} image_widths need as many image_depths, and a render_size of {least} or more"
            )
        sizes = {"hidden_sizes": widths, "depths": config.image_depths, "num_stages": len(widths)}
        self.network = AutoModel.from_config(AutoConfig.for_model("convnext", **sizes))
        self.merge = normed_linear(config.num_cameras * widths[-1], config.hidden_size)

    def forward(self, points: Tensor, sizes: Tensor, offsets: Tensor) -> Tensor:
        """`points` (K, P, 6), `sizes` (K, 3) and the cameras' `offsets` (K, V, 3) -> (K, D)"""
        pictures = render_points(points, sizes, offsets, self.pixels, WHITE)
        return self.merge(self.network(pictures.flatten(0, 1)).pooler_output.view(len(points), -1))


class LookAroundBackbone(TracingBackbone):
    num_side_streams = 3

    def __init__(self, config: CoT3DRefConfig, object_size: int) -> None:
        super().__init__()
        if config.object_encoder != "points":
            raise InputError("the lar backbone renders each object's points, so object_encoder must be points")
        width = config.hidden_size
        self.num_cameras, self.correspondence_weight = config.num_cameras, config.correspondence_weight
        self.object_mapping = normed_linear(object_size, width)
        self.box_mapping = normed_linear(6, width)
        self.pictures = PictureEncoder(config)
        self.picture_classifier = mlp(width, width // 2, len(config.class_names))
        self.geometry_mapping = normed_linear(NUM_GEOMETRY_NUMBERS, width)
        self.word_mapping = word_mapping(config.text_size, width)
        encoders = (JointEncoder(config.num_layers, *config.layer_sizes) for _ in range(4))
        self.visual, self.stream_3d, self.stream_2d, self.fusion = encoders

    def encode_scene(self, scene: SceneEncoding) -> tuple[Tensor, Tensor]:
        """Prepares (S, 3, N, D): the 3D and 2D tokens, and the pictures' own features."""
        assert scene.points is not None
        objects = self.object_mapping(scene.objects)
        offsets = place_cameras(scene.boxes, scene.mask, self.num_cameras, at_random=self.training)
        pictures = self.pictures(*(x.flatten(0, 1) for x in (scene.points, scene.boxes[..., 3:], offsets)))
        pictures = pictures.view_as(objects)
        boxes, geometry = (x.to(objects.dtype) for x in (scene.boxes, _geometry(scene.boxes, offsets)))
        tokens = [objects + self.box_mapping(boxes), pictures + self.geometry_mapping(geometry)]
        return objects, torch.stack([*self.visual(tokens, scene.log_priors.repeat(1, 2)), pictures], dim=1)

    def forward(self, scene: SceneEncoding, words: Words, trace: Trace | None = None) -> Fused:
        assert scene.prepared is not None
        count, word_states = len(words.states), self.word_mapping(words.states)
        log_priors = per_sentence(scene.log_priors, count)
        bias = torch.cat([words.bias, log_priors], dim=1)
        tokens_3d, tokens_2d = (per_sentence(scene.prepared[:, stream], count) for stream in range(2))
        words_3d, early_3d = run_joint_layers(self.stream_3d, [word_states, tokens_3d], bias, trace)
        _, early_2d = self.stream_2d([word_states, tokens_2d], bias)
        both, bias = [early_3d, early_2d], log_priors.repeat(1, 2)
        objects, pictured = run_joint_layers(self.fusion, both, bias, trace, words_first=False)
        if not self.training:
            return Fused(objects, words_3d)
        loss = self.correspondence_weight * correspondence_loss(objects, pictured, per_sentence(scene.mask, count))
        class_logits = self.picture_classifier(scene.prepared[:, 2])
        return Fused(objects, words_3d, loss, side_streams=(pictured, early_3d, early_2d), class_logits=class_logits)


def _geometry(boxes: Tensor, offsets: Tensor) -> Tensor:
    """(S, N, 30) the box's corners, and the middle camera's position and direction."""
    corner, axis = torch.arange(8, device=boxes.device)[:, None], torch.arange(3, device=boxes.device)
    corners = boxes[..., None, :3] + (corner // 2**axis % 2 - 0.5) * boxes[..., None, 3:]
    middle = offsets[:, :, offsets.shape[2] // 2]
    return torch.cat([corners.flatten(2), boxes[..., :3] + middle, camera_axes(middle)[..., 2, :]], dim=-1)
