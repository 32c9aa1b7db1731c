"""The re-ranker: how well a description's hints match a cell's instances, as seen from each spot in its middle."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from ..configuration_localizer import LocalizerConfig
from ..nn.layers import mlp
from .bearings import NUM_BEARINGS, NUM_RINGS, NUM_SECTORS
from .cell_instances import Cells
from .layers import masked_max

LARGEST_LOGIT = 20
BEARING_GAIN = 3.0  # A wrong direction rules an instance out, so these logits must be able to grow quickly.


class Matching(NamedTuple):
    """`spot_logits` (B, C, G), and `shares` (B, H, C, K, G): the probability that a hint means an instance there."""

    spot_logits: Tensor
    shares: Tensor


class HintMatcher(nn.Module):
    """A spot is likely if every hint has an instance that fits it and lies the right way, none serves two hints, and
    no near instance goes unmentioned. A hint may also have no instance, at a price."""

    def __init__(self, config: LocalizerConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.hint_mapping = mlp(width, width, width + NUM_BEARINGS + 2)
        self.instance_mapping = nn.Sequential(nn.LayerNorm(width), mlp(width, width, width + NUM_RINGS))
        self.description_costs = nn.Linear(width, NUM_RINGS)

    def forward(self, hints: Tensor, hint_bias: Tensor, instances: Tensor, cells: Cells) -> Matching:
        """`hints` (B, H, D) with `hint_bias` (B, H), and the `instances` (B, C, K, D) of `cells` (B, C)."""
        width, is_hint, is_instance = hints.shape[-1], hint_bias == 0, cells.labels >= 0
        wanted, by_bearing, missing, reuse = self.hint_mapping(hints).float().split([width, NUM_BEARINGS, 1, 1], -1)
        offered, ring_costs = self.instance_mapping(instances).float().split([width, NUM_RINGS], dim=-1)
        ring_costs = softplus(ring_costs + self.description_costs(masked_max(hints, hint_bias))[:, None, None] - 1)
        with torch.autocast(hints.device.type, enabled=False):
            bearings = cells.bearings.long()
            fits = _odds(torch.einsum("bhd,bckd->bhck", wanted, offered) / width**0.5) * is_instance[:, None]
            ways = _odds(BEARING_GAIN * by_bearing).gather(
                2, bearings.flatten(1)[:, None].expand(-1, hints.shape[1], -1)
            )
            odds = (fits * is_hint[..., None, None])[..., None] * ways.unflatten(2, bearings.shape[1:])
            totals = odds.sum(3) + _odds(missing)[..., None]
            shares = odds / totals[:, :, :, None]
            uses = shares.sum(1)
            unmentioned = (ring_costs * is_instance[..., None]).gather(3, bearings // NUM_SECTORS) * (1 - uses).relu()
            reused = softplus(masked_max(reuse, hint_bias) + 1)[..., None, None] * (uses - 1).relu()
            matched = (totals.log() * is_hint[..., None, None]).sum(1)
            return Matching(matched - (unmentioned + reused).sum(2), shares)


def _odds(logits: Tensor) -> Tensor:
    return logits.clamp(-LARGEST_LOGIT, LARGEST_LOGIT).exp()
