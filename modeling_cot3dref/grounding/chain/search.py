"""Choosing a chain's objects at test time, with any that the user has pinned."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ...nn.padding import MASKED


class FoundChain(NamedTuple):
    """`objects` (B, M) with -1 for an unused step, and each step's `log_probs` (B, M, N)."""

    objects: Tensor
    log_probs: Tensor


def choose_best(logits: Tensor, active: Tensor, fixed: Tensor) -> FoundChain:
    """Each step's best object under `logits` (B, M, N), unless `fixed` (B, M) names one."""
    objects = torch.where(fixed >= 0, fixed, logits.argmax(-1))
    return FoundChain(objects.masked_fill(~active, -1), logits.log_softmax(-1))


def beam_search(decode: Callable[[Tensor, slice], Tensor], active: Tensor, fixed: Tensor, width: int) -> FoundChain:
    """Find the target that is likeliest over all kept chains, and the chain that explains it best.

    Args:
        decode: Chosen objects (B, W, M) and a slice of the steps -> their logits (B, W, steps, N).
        active: (B, M) the steps to take.
        fixed: (B, M) an object that a step must take, or -1.
    """
    rows = torch.arange(len(active), device=active.device)
    chains = torch.full_like(fixed, -1)[:, None]
    scores = torch.zeros(len(active), 1, device=active.device)
    for step in active[:, :-1].any(0).nonzero()[:, 0].tolist():
        log_probs = decode(chains, slice(step, step + 1))[:, :, 0].log_softmax(-1)
        # A fixed step has one way to go on, and so has an unused one.
        objects = torch.arange(log_probs.shape[-1], device=active.device)
        only_way = (objects != fixed[:, step, None].clamp(min=0)) * MASKED
        is_free = active[:, step] & (fixed[:, step] < 0)
        joint = (scores[..., None] + torch.where(is_free[:, None, None], log_probs, only_way[:, None])).flatten(1)
        scores, best = joint.topk(min(width, joint.shape[1]))
        chains = chains[rows[:, None], best // len(objects)]
        chains[..., step] = torch.where(active[:, step, None], best % len(objects), -1)

    log_probs = decode(chains, slice(None)).log_softmax(-1)
    joint = scores.log_softmax(-1)[..., None] + log_probs[:, :, -1]
    target_log_probs = joint.logsumexp(1)
    target = torch.where(fixed[:, -1] >= 0, fixed[:, -1], target_log_probs.argmax(-1))
    is_own_anchor = (chains == target[:, None, None]).any(-1)
    best = (joint[rows, :, target] + is_own_anchor * MASKED / 100).argmax(-1)
    return FoundChain(
        torch.cat([chains[rows, best, :-1], target[:, None]], dim=1),
        torch.cat([log_probs[rows, best, :-1], target_log_probs[:, None]], dim=1),
    )


def search_with_pins(search: Callable[[Tensor], FoundChain], active: Tensor, pins: Tensor | None) -> FoundChain:
    """Apply each pin in turn: the steps before it stay as they were, and the steps after it are found again.

    Args:
        search: Fixed objects (B, M) -> the chain.
        active: (B, M) the steps that are shown.
        pins: (B, K) the object for the k-th shown step, or -1.
    """
    fixed = torch.full_like(active, -1, dtype=torch.long)
    chain = search(fixed)
    if pins is None:
        return chain
    shown_as = active.cumsum(1) - 1
    for position in (pins >= 0).any(0).nonzero()[:, 0].tolist():
        pin = pins[:, position, None]
        kept = (pin >= 0) & (shown_as < position)
        fixed = torch.where(kept, chain.objects, fixed)
        fixed = torch.where((pin >= 0) & active & (shown_as == position), pin, fixed)
        chain = search(fixed)
    return chain
