"""What a model with `scene_context` knows of an object besides its box and label."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..scenes.box_geometry import rightward
from ..structures import Context
from .room_frame import soft_unit, zone_bounds

NUM_COLORS = 7
NUM_CONTEXT_FEATURES = 3 + 11 + 2 + 1 + NUM_COLORS
OTHER_ZONE_BIAS = -6.0
SURROUNDINGS_REACH = 2.5  # metres
FEWEST_ON_STOREY = 3


@torch.no_grad()
def describe_context(
    boxes: Tensor,
    mask: Tensor,
    colors: Tensor,
    zones: Tensor | None,
    kinds: Tensor,
    scores: Tensor,
    viewpoints: Tensor | None,
    labels: Tensor,
    rooms: Tensor,
) -> Context:
    """Args:
    boxes, mask, colors, viewpoints: As for `describe_layout`.
    zones: (S, N), or None if every scene is one zone.
    kinds: (S, N) equal for objects with the same label.
    scores: (S, N) NaN for a label that is no guess.
    labels: (S, N, E) unit vectors.
    rooms: (S, N, 2, E) the room name's encoding and mean piece; zero without a name.
    """
    same_zone = mask[:, None].expand(-1, mask.shape[1], -1)
    zone_bias, storeys = None, boxes.new_zeros(*mask.shape, 3)
    if zones is not None:
        zone_bias = (zones[:, :, None] != zones[:, None]) * OTHER_ZONE_BIAS
        same_zone = same_zone & (zone_bias == 0)
        storeys = _storey_features(boxes, mask, zones, same_zone.sum(-1))
    speaker = boxes.new_zeros(*mask.shape, 11) if viewpoints is None else _from_speaker(boxes, mask, kinds, viewpoints)
    guesses = torch.stack([~scores.isnan(), (1 - scores).nan_to_num()], dim=-1)
    has_room = rooms[:, :, 0].any(-1, keepdim=True)
    features = torch.cat([storeys, speaker, guesses, has_room, plain_colors(colors)], dim=-1)

    nearness = (torch.cdist(boxes[..., :3], boxes[..., :3]) / -SURROUNDINGS_REACH).clamp(min=-30).exp() * same_zone
    surroundings = nearness @ labels.float()
    places = normalize(torch.cat([surroundings[:, :, None].float(), rooms.float()], dim=2), dim=-1)
    return Context(features.to(labels.dtype), places.to(labels.dtype), zone_bias)


def plain_colors(colors: Tensor) -> Tensor:
    """(S, N, 3) -> (S, N, 7). Unlike the label encoder's features, these tell bright colours apart."""
    red, green, blue = colors.unbind(-1)
    chroma = torch.stack([red - (green + blue) / 2, (green - blue) * 0.866], dim=-1)
    saturation = chroma.norm(dim=-1, keepdim=True) / (colors.amax(-1, keepdim=True) + 0.05)
    features = [colors * 3 - 1.5, soft_unit(chroma, 0.06), 2 * saturation, ~saturation.isnan()]
    return torch.cat(features, dim=-1).nan_to_num()


def _storey_features(boxes: Tensor, mask: Tensor, zones: Tensor, zone_sizes: Tensor) -> Tensor:
    """(S, N, 3) whether there is a storey below and one above, and how far up this one is."""
    floors = zone_bounds(boxes, mask, zones)[0][..., 2]
    counts = mask & (zone_sizes >= FEWEST_ON_STOREY)
    rise = (floors - floors.where(counts, torch.inf).amin(1, keepdim=True)).clamp(0, 12)
    drop = (floors.where(counts, -torch.inf).amax(1, keepdim=True) - floors).clamp(0, 12)
    return torch.stack([(rise - 1.2).clamp(0, 1), (drop - 1.2).clamp(0, 1), (rise - 1.2).clamp(min=0) / 4], dim=-1)


def _from_speaker(boxes: Tensor, mask: Tensor, kinds: Tensor, viewpoints: Tensor) -> Tensor:
    """(S, N, 11) each object's direction and distance from the speaker; zero in a scene that has none."""
    heading = torch.stack([viewpoints[:, 2].cos(), viewpoints[:, 2].sin()], dim=-1)[:, None]
    offsets = boxes[..., :2] - viewpoints[:, None, :2]
    own = torch.stack([(offsets * heading).sum(-1), rightward(offsets, heading)], dim=-1)
    direction = soft_unit(own, 0.1)
    gaps = (offsets.abs() - boxes[..., 3:5] / 2).clamp(min=0).norm(dim=-1)
    distances = (gaps + offsets.norm(dim=-1)) / 2
    rivals = (kinds[:, :, None] == kinds[:, None]) & mask[:, None]
    nearest = distances[:, None].where(rivals, torch.inf).amin(-1)
    farthest = distances[:, None].where(rivals, -torch.inf).amax(-1)
    scalars = [
        direction[..., 0].abs() - direction[..., 1].abs(),
        distances.clamp(max=24) / 3,
        (-distances).exp(),
        (gaps / -0.5).exp(),
        ((nearest - distances) / 0.15).exp(),
        ((distances - farthest) / 0.15).exp(),
        ~distances.isnan(),
    ]
    features = torch.cat([2 * direction, (own / 0.4).tanh(), torch.stack(scalars, dim=-1)], dim=-1)
    return features.nan_to_num(posinf=0) * mask[..., None]
