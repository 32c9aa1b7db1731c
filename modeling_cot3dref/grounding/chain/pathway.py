"""The language half of the chain: which objects the sentence names, and in which order to look for them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import AttentionBlock, FeedForwardBlock
from ...nn.padding import MASKED


class Steps(NamedTuple):
    """M slots, with the target in the last.

    Attributes:
        states: (B, M, D)
        word_logits: (B, M, T) which words each slot stands for.
        class_logits: (B, M, C)
    """

    states: Tensor
    word_logits: Tensor
    class_logits: Tensor


class StepReader(nn.Module):
    """Points each slot at its words, reads them, and names their class."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.pointer = nn.Linear(width, width)
        self.mlp = FeedForwardBlock(width, config.chain_intermediate_size, config.dropout)
        self.norm = nn.LayerNorm(width)
        self.classifier = nn.Linear(width, config.text_size)

    def forward(self, slots: Tensor, words: Tensor, word_bias: Tensor, classes: Tensor) -> Steps:
        """`slots` (B, M, D), `words` (B, T, D), `word_bias` (B, T), `classes` (C, E)"""
        word_logits = (self.pointer(slots) @ words.mT).float() * words.shape[-1] ** -0.5 + word_bias[:, None]
        word_logits[..., 0] = MASKED  # The token that opens every sentence is no word.
        states = self.norm(self.mlp(slots + word_logits.softmax(-1).to(words.dtype) @ words))
        return Steps(states, word_logits, self.classifier(states) @ classes.T * classes.shape[-1] ** -0.5)


class MentionHead(nn.Module):
    """The paper's target-and-anchors head. Anchors come in the order in which the sentence mentions them."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.num_steps = config.num_steps
        self.slots = nn.Embedding(config.num_steps, config.hidden_size)
        self.reader = StepReader(config)

    def forward(self, words: Tensor, word_bias: Tensor, classes: Tensor) -> Steps:
        slots = self.slots(torch.arange(self.num_steps, device=words.device))
        return self.reader((slots + words[:, :1]).to(words.dtype), words, word_bias, classes)


class PathwayHead(nn.Module):
    """Puts the mentions in the order in which to find them, and says where the anchors end."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        self.attention = AttentionBlock(config.hidden_size, config.chain_num_heads, config.dropout)
        self.reader = StepReader(config)
        self.is_used = nn.Linear(config.hidden_size, 1)

    def forward(self, mentions: Tensor, words: Tensor, word_bias: Tensor, classes: Tensor) -> tuple[Steps, Tensor]:
        """Returns the ordered steps and, for each anchor slot, the logit (B, M - 1) that the sentence uses it."""
        memory = torch.cat([mentions, words], dim=1)
        bias = nn.functional.pad(word_bias, (mentions.shape[1], 0))
        steps = self.reader(self.attention(mentions, bias, memory), words, word_bias, classes)
        return steps, self.is_used(steps.states[:, :-1])[..., 0].float()
