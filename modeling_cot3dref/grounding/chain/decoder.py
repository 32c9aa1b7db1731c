"""The chain-of-thought decoder: each step looks for its object, knowing the objects of the steps that it may see."""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import AttentionBlock, FeedForwardBlock, mlp
from ...nn.padding import MASKED
from ...scenes.box_geometry import rightward
from ...structures import SceneEncoding, per_sentence
from ..spatial_features import NUM_PAIR_FEATURES
from .pointing import ObjectPointer

GEOMETRY_WIDTH = 32
NUM_LINE_FEATURES = 6


class DecoderContext(NamedTuple):
    """What stays the same whichever objects are chosen.

    Attributes:
        queries: (B, M, D) each step of the pathway, plus the objects that the parallel head found for it.
        objects: (B, N, D)
        clues: (B, M, N, clues)
    """

    queries: Tensor
    objects: Tensor
    clues: Tensor | None
    scene: SceneEncoding


class ChosenGeometry(nn.Module):
    """Scores each object by how it lies relative to each chosen object, and to the line through each two of them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.places = mlp(NUM_PAIR_FEATURES, GEOMETRY_WIDTH, GEOMETRY_WIDTH)
        self.asking = nn.Linear(width, width)
        self.asked = nn.Linear(width, width, bias=False)
        self.wanted_place = nn.Sequential(nn.GELU(), nn.Linear(width, GEOMETRY_WIDTH + NUM_PAIR_FEATURES))
        self.wanted_line = nn.Sequential(nn.GELU(), nn.Linear(width, NUM_LINE_FEATURES))

    def forward(self, steps: Tensor, memory: Tensor, chosen: Tensor, visible: Tensor, scene: SceneEncoding) -> Tensor:
        """`steps` (B, W, M, D), `memory` (B, W, K, D), `chosen` (B, W, K), `visible` (B, W, M, K) -> (B, W, M, N)"""
        asking, asked = self.asking(steps)[:, :, None], self.asked(memory)[:, :, :, None]
        visible = visible.mT[..., None]

        pairs = relative_to(scene, chosen.flatten(1)).unflatten(1, chosen.shape[1:])
        wanted = self.wanted_place(asking + asked) * visible
        logits = (wanted @ torch.cat([self.places(pairs), pairs], dim=-1).mT).sum(2)

        if chosen.shape[-1] < 2 and not self.training:
            return logits
        first, second = torch.triu_indices(chosen.shape[-1], chosen.shape[-1], 1, device=chosen.device)
        plan = per_sentence(scene.boxes[..., :2], len(chosen))
        ends = plan[torch.arange(len(chosen), device=chosen.device)[:, None, None], chosen]
        lines = _line_features(plan, ends[:, :, first], ends[:, :, second]).to(wanted.dtype)
        wanted = self.wanted_line(asking + asked[:, :, first] - asked[:, :, second] / 2)
        return logits + 2 * ((wanted * (visible[:, :, first] & visible[:, :, second])) @ lines.mT).sum(2)


def relative_to(scene: SceneEncoding, chosen: Tensor) -> Tensor:
    """(B, K, N, P) how every object lies relative to each of the objects `chosen` (B, K)."""
    assert scene.layout is not None
    scenes = per_sentence(torch.arange(len(scene.mask), device=chosen.device), len(chosen))
    return scene.layout.pairs.transpose(1, 2)[scenes[:, None], chosen]


def _line_features(plan: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
    """How `plan` (B, N, 2) lies relative to the lines from `starts` to `ends` (B, W, L, 2) -> (B, W, L, N, 6)."""
    lengths = (ends - starts).norm(dim=-1, keepdim=True) + 0.05
    directions = ((ends - starts) / lengths)[:, :, :, None]
    offsets = plan[:, None, None] - (starts + ends)[:, :, :, None] / 2
    along, aside = (offsets * directions).sum(-1), rightward(offsets, directions)
    to_segment = torch.hypot((along.abs() - lengths / 2).clamp(min=0), aside)
    share = (2 * along / lengths).clamp(-2, 2)
    features = [(-to_segment / 0.4).exp(), to_segment.clamp(max=4) / 2, share.abs(), share]
    return torch.stack([*features, (aside / 0.3).tanh(), (aside / 2).tanh()], dim=-1)


def _decoder_layer(config: CoT3DRefConfig) -> nn.ModuleList:
    """Attention to the steps, attention to the objects, and an MLP."""
    attentions = [AttentionBlock(config.hidden_size, config.chain_num_heads, config.dropout) for _ in range(2)]
    return nn.ModuleList(
        [*attentions, FeedForwardBlock(config.hidden_size, config.chain_intermediate_size, config.dropout)]
    )


class ChainDecoder(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.causal = config.chain_head == "causal"
        self.chosen_object = nn.Linear(width, width)
        self.memory_norm = nn.LayerNorm(width)
        self.step_attention, self.object_attention, self.mlp = _decoder_layer(config)
        self.later_layers: Any = nn.ModuleList(_decoder_layer(config) for _ in range(config.chain_num_layers - 1))
        self.norm = nn.LayerNorm(width)
        self.pointer = ObjectPointer(config)
        self.geometry = ChosenGeometry(width) if config.chain_geometry else None

    def forward(self, context: DecoderContext, chosen: Tensor, steps: slice = slice(None)) -> Tensor:
        """Logits (B, W, M, N) of `steps`, in W chains whose objects are `chosen` (B, W, M), with -1 for none."""
        queries, objects, clues, scene = context
        num_sentences, num_chains, num_steps = chosen.shape
        slots = torch.arange(num_steps, device=chosen.device)
        seen = slice(self._num_seen(chosen, steps))
        may_see = (slots[steps, None] > slots[seen]) if self.causal else (slots[steps, None] != slots)
        visible = may_see & (chosen[:, :, None, seen] >= 0)
        chosen = chosen[..., seen].clamp(min=0)

        sentences = torch.arange(num_sentences, device=chosen.device)[:, None, None]
        memory = self.memory_norm(queries[:, None, seen] + self.chosen_object(objects[sentences, chosen]))
        states = queries[:, None, steps].expand(-1, num_chains, -1, -1)

        # A step always sees itself, so the first one has something to attend to.
        itself = torch.eye(states.shape[2], dtype=torch.bool, device=chosen.device).expand(*visible.shape[:2], -1, -1)
        bias = ~torch.cat([visible, itself], dim=-1).flatten(0, 1) * MASKED
        log_priors = per_sentence(scene.log_priors, num_sentences)
        first_layer = self.step_attention, self.object_attention, self.mlp
        for step_attention, object_attention, feed_forward in (first_layer, *self.later_layers):
            states = step_attention(states.flatten(0, 1), bias, torch.cat([memory, states], dim=2).flatten(0, 1))
            states = object_attention(states.view(num_sentences, -1, states.shape[-1]), log_priors, objects)
            states = feed_forward(states).unflatten(1, (num_chains, -1))
        states = self.norm(states)
        logits = self.pointer(states, objects, None if clues is None else clues[:, steps])
        # In training it runs even with nothing to see, since several processes need a gradient for every weight.
        if self.geometry is not None and (chosen.shape[-1] or self.training):
            logits = logits + self.geometry(states, memory, chosen, visible, scene)
        return logits + log_priors[:, None, None]

    def _num_seen(self, chosen: Tensor, steps: slice) -> int:
        """Later steps are hidden anyway, and so are those that no chain has taken."""
        if not self.causal:
            return chosen.shape[-1]
        earlier = range(chosen.shape[-1])[steps][-1]
        if self.training or not chosen.is_cpu:
            return earlier
        taken = (chosen.numpy()[..., :earlier] >= 0).nonzero()[-1]
        return int(taken.max(initial=-1)) + 1
