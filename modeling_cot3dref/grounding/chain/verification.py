"""Checking an answer: which objects fit the whole sentence, whether any does, and which words nothing fits."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import mlp
from ...nn.padding import MASKED
from ...structures import IGNORED, CheckLabels, SceneEncoding, per_sentence
from ..scene_context import NUM_COLORS
from ..spatial_features import NUM_PAIR_FEATURES
from .decoder import relative_to
from .losses import known_loss
from .pathway import Steps
from .search import FoundChain

WIDTH, NUM_RELATIONS, COLOR_WIDTH = 64, 8, 16
LEAST_LOG = -8
NEXT_WORD_WEIGHT = 4


class Checks(NamedTuple):
    """Logits of what `CheckLabels` describes."""

    fits: Tensor
    holds: Tensor
    unmatched: Tensor

    def losses(self, labels: CheckLabels) -> dict[str, Tensor]:
        """Summed over objects and words, since nearly all of them are plain cases that would swamp a mean."""
        losses = {name: known_loss(*pair) for name, *pair in zip(self._fields, self, labels, strict=True)}
        for name in ("fits", "unmatched"):
            losses[name] = losses[name] * (getattr(labels, name) != IGNORED).sum() / len(self.holds)
        return losses


class FitHead(nn.Module):
    """The chain says which object fits best. This says how well, from how each lies to the chain's anchors."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.step = nn.Linear(width, WIDTH)
        self.object = nn.Linear(width, WIDTH, bias=False)
        self.clues = nn.Linear(config.num_matches + 4, WIDTH, bias=False)
        self.relations = mlp(2 * width, width, NUM_RELATIONS * NUM_PAIR_FEATURES)
        self.geometry = nn.Linear(NUM_RELATIONS, WIDTH, bias=False)
        self.output = nn.Sequential(nn.GELU(), nn.Linear(WIDTH, 2))

    def forward(
        self, steps: Tensor, objects: Tensor, clues: Tensor, evidence: Tensor, chain: FoundChain, scene: SceneEncoding
    ) -> tuple[Tensor, Tensor]:
        """`steps` (B, M, D), `objects` (B, N, D), and the target's `clues` (B, N, clues) and presence `evidence`
        (B, N) -> the logits of `fits` and `holds`."""
        log_probs, anchors = chain.log_probs[:, -1].detach(), chain.objects[:, :-1]
        leads = log_probs - log_probs.amax(-1, keepdim=True)
        standing = [leads.clamp(min=LEAST_LOG) / 2 + 2, 3 * log_probs.exp(), evidence.detach().clamp(-8, 8) / 4]
        clues = torch.cat([clues, torch.stack(standing, dim=-1).to(clues.dtype)], dim=-1)

        wanted = self.relations(torch.cat([steps[:, :-1], steps[:, -1:].expand_as(steps[:, :-1])], dim=-1))
        relations = relative_to(scene, anchors.clamp(min=0)) @ wanted.unflatten(-1, (NUM_PAIR_FEATURES, -1))
        relations = (functional.gelu(relations) * (anchors >= 0)[..., None, None]).sum(1)

        hidden = self.step(steps[:, -1:]) + self.object(objects) + self.clues(clues) + self.geometry(relations)
        fits, holds = (3 * self.output(hidden).float()).unbind(-1)
        fits = (fits + leads.clamp(min=LEAST_LOG)).masked_fill(~per_sentence(scene.mask, len(fits)), MASKED)
        return fits, (holds + log_probs).logsumexp(-1)


class UnmatchedHead(nn.Module):
    """A noun is unmatched if its step has no object, and a colour if no object of its step's kind has it."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.owner = nn.Linear(width, width)
        self.wanted_color = nn.Linear(config.text_size, COLOR_WIDTH)
        self.color = mlp(NUM_COLORS, WIDTH, COLOR_WIDTH)
        self.word = nn.Linear(width, WIDTH)
        self.clues = nn.Linear(config.num_matches + 3, WIDTH, bias=False)
        self.output = nn.Sequential(nn.GELU(), nn.Linear(WIDTH, 1))

    def forward(
        self, words: Tensor, pieces: Tensor, matches: Tensor, steps: Steps, evidence: Tensor, colors: Tensor
    ) -> Tensor:
        """`words` (B, T, D), `pieces` (B, T, E), `matches` (B, N, T, matches), presence `evidence` (B, M, N) and
        `colors` (S, N, 7) -> logits (B, T)"""
        pointers, evidence = steps.word_logits.detach().softmax(-1).mT, evidence.detach()
        named = (pointers / pointers.amax(1, keepdim=True)).clamp(max=0.5) * 2
        absence = (named * evidence.logsumexp(-1).clamp(-8, 8)[:, None] / -2).amax(-1)

        noun_follows = functional.pad(named[:, 1:], (0, 0, 0, 1))
        owners = (self.owner(words) @ steps.states.mT).float() * words.shape[-1] ** -0.5
        of_its_kind = (owners + NEXT_WORD_WEIGHT * noun_follows).softmax(-1) @ (evidence / 2).softmax(-1)
        wanted = self.wanted_color(pieces * pieces.shape[-1] ** 0.5)
        has_color = functional.logsigmoid((wanted @ per_sentence(self.color(colors), len(words)).mT).float() + 1)
        agreement = ((of_its_kind.float() + 1e-8).log() + has_color).logsumexp(-1).clamp(min=LEAST_LOG)

        is_object = (evidence[:, -1] > MASKED / 2)[..., None, None]
        scalars = torch.stack([named.amax(-1), absence, agreement], dim=-1).to(matches.dtype)
        clues = torch.cat([3 * (matches * is_object).amax(1), scalars], dim=-1)
        return 3 * self.output(self.word(words) + self.clues(clues))[..., 0].float() - 4 - agreement
