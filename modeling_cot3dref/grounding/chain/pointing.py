"""Scoring the objects for a step, and asking whether the step's object is in the room at all."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.padding import MASKED
from ...structures import SceneEncoding, Words, per_scene
from ..name_matching import NUM_COSINES
from .pathway import Steps

PRESENCE_WIDTH = 16
DOUBTFUL_SCORE, SCORE_SHARPNESS = 0.05, 3  # A detection with this score is at most as likely there as not.


def naming_clues(steps: Steps, scene: SceneEncoding, words: Words) -> Tensor | None:
    """(B, M, N, clues) how well each object answers to each step's name, by its words and by its class."""
    if words.matches is None or scene.naming is None:
        return None
    pointers = steps.word_logits.softmax(-1).to(words.matches.dtype)
    by_words = (pointers[:, None] @ words.matches).transpose(1, 2)
    step_classes = per_scene(steps.class_logits.detach().softmax(-1), len(scene.mask))
    same_class = (step_classes @ scene.naming.class_logits.detach().softmax(-1).mT).view(by_words.shape[:-1])
    by_class = ((same_class + 1e-3).log()[..., None] / 2 + 2).to(by_words.dtype)
    return torch.cat([3 * by_words[..., :NUM_COSINES], by_class, 3 * by_words[..., NUM_COSINES:]], dim=-1)


class ObjectPointer(nn.Module):
    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.query = nn.Linear(config.hidden_size, config.hidden_size)
        self.clue_weights = nn.Linear(config.hidden_size, config.num_matches + 1) if config.name_matching else None

    def forward(self, steps: Tensor, objects: Tensor, clues: Tensor | None) -> Tensor:
        """`steps` (B, W, M, D), `objects` (B, N, D), `clues` (B, M, N, clues) -> logits (B, W, M, N), for W chains."""
        queries = self.query(steps) * objects.shape[-1] ** -0.5
        logits = (queries.flatten(1, 2) @ objects.mT).unflatten(1, steps.shape[1:3]).float()
        if self.clue_weights is None or clues is None:
            return logits
        weights = self.clue_weights(steps).transpose(1, 2) / 2 + 0.5
        return logits + (weights @ clues.mT).transpose(1, 2)


class PresenceHead(nn.Module):
    """A step's object is in the room if any one object answers to its name."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.step = nn.Linear(config.hidden_size, PRESENCE_WIDTH)
        self.object = nn.Linear(config.hidden_size, PRESENCE_WIDTH, bias=False)
        self.clues = nn.Linear(config.num_matches + 1, PRESENCE_WIDTH, bias=False) if config.name_matching else None
        self.output = nn.Linear(PRESENCE_WIDTH, 1)
        self.doubts_low_scores = config.scene_context

    def forward(self, steps: Tensor, objects: Tensor, clues: Tensor | None, log_priors: Tensor) -> Tensor:
        """`steps` (B, M, D), `objects` (B, N, D), `clues` (B, M, N, clues), `log_priors` (B, N).

        Returns each object's evidence (B, M, N), whose `logsumexp` is the logit that the step's kind is there.
        """
        hidden = self.step(steps)[:, :, None] + self.object(objects)[:, None]
        if self.clues is not None:
            hidden = hidden + self.clues(clues)
        evidence = 2 * self.output(functional.gelu(hidden))[..., 0].float()
        if self.doubts_low_scores:
            most = SCORE_SHARPNESS * (log_priors - math.log(DOUBTFUL_SCORE))
            return -torch.logaddexp(-evidence, -most[:, None])
        return evidence + (log_priors[:, None] <= MASKED) * MASKED
