"""The optimiser and its learning-rate schedule."""

import math
from collections import defaultdict

import torch
from torch import nn

from cot3dref.training.muon import MuonAdamW
from cot3dref.training.settings import OptimizerSettings
from modeling_cot3dref import InputError

NARROWEST_MATRIX = 16


def build_optimizer(model: nn.Module, settings: OptimizerSettings, has_bf16: bool) -> torch.optim.Optimizer:
    """Every trainable parameter is in it. Vectors, such as biases and norms, do not decay."""
    for prefix in settings.rate_factors:
        is_optional_part = hasattr(model, prefix)  # Such as a name adapter, which is None in a model without one.
        if not is_optional_part and not any(name.startswith(prefix) for name, _ in model.named_modules()):
            raise InputError(f"optimizer.rate_factors: the model has no part named {prefix!r}")
    groups = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            factor = next((factor for start, factor in settings.rate_factors.items() if name.startswith(start)), 1)
            is_hidden_matrix = parameter.ndim == 2 and min(parameter.shape) >= NARROWEST_MATRIX
            orthogonal = settings.muon and is_hidden_matrix and not name.startswith("text_encoder")
            decay = settings.weight_decay * (parameter.ndim > 1)
            groups[settings.learning_rate * factor, decay, orthogonal].append(parameter)
    return MuonAdamW(
        [
            {"params": group, "peak_rate": rate, "weight_decay": decay, "orthogonal": orthogonal}
            for (rate, decay, orthogonal), group in groups.items()
        ],
        settings.betas,
        torch.bfloat16 if has_bf16 else torch.float32,
    )


def rate_factor(settings: OptimizerSettings, step: int, total_steps: int, epochs: int) -> float:
    """The share of the peak rate that step number `step`, counted from 0, takes."""
    warmup = min(1, (step + 1) / max(settings.warmup_share * total_steps, 1))
    if settings.schedule == "steps":
        return warmup * settings.drop_factor ** (step * epochs // total_steps // settings.drop_every_epochs)
    if settings.schedule == "cosine":
        return min(warmup, (1 + math.cos(math.pi * step / total_steps)) / 2)
    return min(warmup, (1 - step / total_steps) / settings.decay_share)
