"""Muon (Jordan et al., 2024) for weight matrices, and AdamW for the rest, as one optimiser."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
ITERATIONS, MOMENTUM = 5, 0.95
ADAM_UPDATE_SIZE = 0.2  # Scaling to AdamW's usual update lets both share one learning rate.


class MuonAdamW(torch.optim.AdamW):
    """Groups marked `orthogonal` take Muon's step. Doing equal shapes in one batch beats `torch.optim.Muon`."""

    def __init__(self, groups: list[dict[str, Any]], betas: tuple[float, float], precision: torch.dtype) -> None:
        super().__init__(groups, betas=betas, fused=True)
        self._precision = precision
        self._step_supports_amp_scaling = False  # So that float16's scaler skips a bad step for both halves.

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            if group["orthogonal"]:
                by_shape = defaultdict(list)
                for weight in group["params"]:
                    if weight.grad is not None:
                        by_shape[weight.shape].append(weight)
                for weights in by_shape.values():
                    self._step_matrices(weights, group["lr"], group["weight_decay"])
        all_groups, self.param_groups = self.param_groups, [g for g in self.param_groups if not g["orthogonal"]]
        try:
            return super().step(closure)
        finally:
            self.param_groups = all_groups

    def _step_matrices(self, weights: list[Tensor], rate: float, decay: float) -> None:
        updates = []
        for weight in weights:
            assert weight.grad is not None
            if not self.state[weight]:
                # AdamW expects a step count in every state that it loads.
                self.state[weight] = {"momentum": torch.zeros_like(weight), "step": torch.tensor(0.0)}
            momentum = self.state[weight]["momentum"].lerp_(weight.grad, 1 - MOMENTUM)
            updates.append(weight.grad.lerp(momentum, MOMENTUM).to(self._precision))
        size = rate * ADAM_UPDATE_SIZE * max(weights[0].shape) ** 0.5
        for weight, update in zip(weights, orthogonalize(torch.stack(updates)), strict=True):
            weight.mul_(1 - rate * decay).add_(update, alpha=-size)


def orthogonalize(matrices: Tensor) -> Tensor:
    """(K, A, B) with the same singular vectors, and every singular value brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT.contiguous()).mT
    first, third, fifth = NEWTON_SCHULZ
    matrices = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-12)
    for _ in range(ITERATIONS):
        gram = matrices @ matrices.mT
        matrices = matrices * first + (gram * third + (gram @ gram) * fifth) @ matrices
    return matrices
