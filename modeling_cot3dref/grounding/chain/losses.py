"""The losses of the chain head."""

import torch
from torch import Tensor
from torch.nn import functional

from ...nn.padding import MASKED
from ...structures import IGNORED, ChainLabels
from .pathway import Steps

NAMES_RULED_OUT = 20  # About as many as a room has for each that is meant.


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)


def class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy of `logits` (..., C) that is 0, not NaN, if every class is `IGNORED`."""
    losses = functional.cross_entropy(logits.flatten(0, -2).float(), classes.flatten(), reduction="none")
    return masked_mean(losses, classes.flatten() != IGNORED)


def _word_losses(word_logits: Tensor, words: Tensor) -> Tensor:
    """Cross-entropy against an even spread over each step's `words` (..., T); 0 where they are unknown."""
    return -(word_logits.log_softmax(-1) * words).sum(-1) / words.sum(-1).clamp(min=1)


def text_loss(steps: Steps, labels: ChainLabels) -> Tensor:
    """Each step's class and words."""
    word_loss = masked_mean(_word_losses(steps.word_logits, labels.words), labels.words.any(-1))
    return class_loss(steps.class_logits, labels.classes) + word_loss


def in_order_of_mention(labels: ChainLabels) -> ChainLabels:
    """Anchors as the sentence mentions them; unused slots and the target stay where they are."""
    first_words = labels.words.byte().argmax(-1).masked_fill(~labels.used, labels.words.shape[-1])
    first_words[:, -1] = labels.words.shape[-1]
    return labels.reordered(first_words.argsort(dim=-1, stable=True))


@torch.no_grad()
def in_preferred_order(labels: ChainLabels, steps: Steps) -> ChainLabels:
    """Of the valid orders, the one nearest to what the pathway head says, so that none of them is punished."""
    rows = torch.arange(len(labels.orders), device=labels.orders.device)
    costs = _word_losses(steps.word_logits[:, None], labels.words[rows[:, None, None], labels.orders]).sum(-1)
    return labels.reordered(labels.orders[rows, costs.argmin(-1)])


def referring_loss(logits: Tensor, labels: ChainLabels, anchor_weight: float) -> Tensor:
    """A step's candidates count as one, but several targets each get their share. `logits` is (B, M, N)."""
    log_probs, targets = logits.log_softmax(-1), labels.candidates[:, -1]
    losses = -(log_probs + ~labels.candidates * MASKED).logsumexp(-1)
    count = targets.sum(-1).clamp(min=1)
    unevenness = -(log_probs[:, -1] * targets).sum(-1) / count - count.log()
    target_losses = torch.where(labels.has_several, unevenness, losses[:, -1])
    present = labels.objects >= 0
    anchors = masked_mean(losses[:, :-1], present[:, :-1])
    return masked_mean(target_losses, present[:, -1]) + anchor_weight * anchors


def binary_loss(logits: Tensor, truth: Tensor, mask: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(logits.float(), truth.float(), reduction="none")
    return masked_mean(losses, mask)


def known_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """`truth` is 1, 0 or `IGNORED`."""
    return binary_loss(logits, truth.clamp(min=0), truth != IGNORED)


def presence_loss(logits: Tensor, labels: ChainLabels) -> Tensor:
    return known_loss(logits[:, -1], labels.present[:, -1]) + known_loss(logits[:, :-1], labels.present[:, :-1]) / 2


def name_loss(logits: Tensor, meant: Tensor) -> Tensor:
    """Both are (B, Q, K). A word means few of the K names, so those count apart from the many that it does not."""
    ruled_out = binary_loss(logits, torch.zeros_like(meant), meant == 0)
    return binary_loss(logits, torch.ones_like(meant), meant == 1) + NAMES_RULED_OUT * ruled_out
