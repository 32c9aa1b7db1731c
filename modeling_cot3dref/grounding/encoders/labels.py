"""An object as its label's text embedding and its colour."""

import torch
from torch import Tensor, nn

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import mlp

NUM_COLOR_FEATURES = 8


class LabelEncoder(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.output_size = config.hidden_size
        self.label = nn.Linear(config.text_size, config.hidden_size)
        self.color = mlp(NUM_COLOR_FEATURES, config.hidden_size, config.hidden_size)

    def forward(self, labels: Tensor, colors: Tensor, zones: Tensor | None = None) -> Tensor:
        """`labels` (S, N, E), `colors` (S, N, 3) in 0-1 and NaN where unknown, `zones` (S, N) -> (S, N, D)"""
        return self.label(labels) + self.color(_color_features(colors, zones))


def _color_features(colors: Tensor, zones: Tensor | None) -> Tensor:
    """(S, N, 3) -> (S, N, 8). Scanned colours are dull and tinted by the light, so contrasts are stretched."""
    red, green, blue = colors.unbind(-1)
    opponents = torch.stack([(red + green + blue - 1.5) * 1.5, (red - green) * 12, (red + green - 2 * blue) * 5], -1)
    against_room = opponents - (opponents.nanmean(1, keepdim=True) if zones is None else _zone_means(opponents, zones))
    saturation = opponents[..., 1:].norm(dim=-1, keepdim=True)
    known = torch.ones_like(saturation) + 0 * saturation
    return torch.cat([opponents, against_room, saturation, known], dim=-1).nan_to_num().clamp(-4, 4)


def _zone_means(values: Tensor, zones: Tensor) -> Tensor:
    """(S, N, F) the mean of the `values` in each object's zone that are not NaN."""
    groups = zones[..., None].expand_as(values)
    sums, counts = (
        torch.zeros_like(values).scatter_add_(1, groups, x) for x in (values.nan_to_num(), (~values.isnan()).to(values))
    )
    return (sums / counts).gather(1, groups)
