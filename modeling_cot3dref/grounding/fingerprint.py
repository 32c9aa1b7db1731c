"""Noticing that layers no longer compute what they did, so that nothing kept from them goes stale."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

SAMPLED_VALUES = 4
# peft switches, merges and scales its adapters by these alone.
ADAPTER_STATE = ("_active_adapter", "_disable_adapters", "merged_adapters", "scaling")
INTEGERS_OF_SIZE = {2: torch.int16, 4: torch.int32, 8: torch.int64}


class Fingerprint:
    """Quick enough to check for every question. If `forgiving`, the same values may be written or loaded again."""

    def __init__(self, parts: Iterable[nn.Module | None], forgiving: bool = False) -> None:
        weights, self._adapters = _survey(parts)
        self._watch(weights)
        self._checksums = _checksums(weights) if forgiving else None

    def matches(self, parts: Iterable[nn.Module | None], by_value: bool = True) -> bool:
        """`by_value` also notices writes through `.data`, such as a merged LoRA, but makes the host wait for a GPU."""
        weights, adapters = _survey(parts)
        if adapters != self._adapters:
            return False
        if _versions(weights) == self._versions:
            return not by_value or torch.equal(torch.cat(self._views), self._values)
        before = self._checksums
        if before is None or before.device != weights[0].device or not torch.equal(_checksums(weights), before):
            return False
        self._watch(weights)
        return True

    def _watch(self, weights: list[Tensor]) -> None:
        self._versions = _versions(weights)
        self._views = [weight.flatten()[:SAMPLED_VALUES] for weight in _floats(weights)]
        self._values = torch.cat(self._views)


def _survey(parts: Iterable[nn.Module | None]) -> tuple[list[Tensor], list[str]]:
    """All weights, and each adapter's state. `parameters()` would take several times as long."""
    modules, tensors, adapters = list(parts), [], []
    for module in modules:
        if module is not None:
            state = module.__dict__
            if children := state["_modules"]:
                modules += children.values()
            if parameters := state["_parameters"]:
                tensors += parameters.values()
            if buffers := state["_buffers"]:
                tensors += buffers.values()
            if ADAPTER_STATE[0] in state:
                adapters.append(repr([state.get(name) for name in ADAPTER_STATE]))
    return [tensor for tensor in tensors if tensor is not None], adapters


def _floats(weights: list[Tensor]) -> list[Tensor]:
    return [weight.detach() for weight in weights if weight.is_floating_point()]


def _versions(weights: list[Tensor]) -> list[tuple[int, int]]:
    return [(weight.data_ptr(), 0 if weight.is_inference() else weight._version) for weight in weights]


def _checksums(weights: list[Tensor]) -> Tensor:
    """Two for each weight. The sum of its bits misses no small change, but changed signs would cancel in it."""
    sums = []
    for weight in _floats(weights):
        bits = INTEGERS_OF_SIZE[weight.itemsize]
        sums += [weight.view(bits).sum(dtype=bits).long(), weight.sum().view(bits).long()]
    return torch.stack(sums)
