"""Linear layers that answer through oneDNN. On AMD's CPUs, PyTorch's default float32 product runs at half its rate."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from modeling_cot3dref.nn.sparse_voxels import SparseConvolution

LEAST_MULTIPLICATIONS = 1_000_000  # Below this, calling oneDNN costs more than it saves.
USUAL_ROWS = 32


class OneDNNLinear(nn.Linear):
    def forward(self, states: Tensor) -> Tensor:
        return linear(states, self.weight, self.bias, self._laid_out)

    def _laid_out(self) -> Tensor:
        """oneDNN would rearrange the weight in every call. That is kept only for a frozen one, such as BERT's."""
        weight = self.weight
        if weight.requires_grad or weight.is_inference():
            return weight
        version = weight.data_ptr(), weight._version, weight[0, 0].item()  # Merging a LoRA raises no version.
        if _rearranged.get(self, (None,))[0] != version:
            _rearranged[self] = version, torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
        return _rearranged[self][1]


# Not in the layers, since such tensors cannot be copied or pickled.
_rearranged: WeakKeyDictionary[nn.Module, tuple] = WeakKeyDictionary()


def linear(
    states: Tensor, weight: Tensor, bias: Tensor | None = None, laid_out: Callable[[], Tensor] | None = None
) -> Tensor:
    if states.numel() * len(weight) < LEAST_MULTIPLICATIONS or not _is_plain_inference(states, weight):
        return nn.functional.linear(states, weight, bias)
    rows = states.reshape(-1, weight.shape[1])
    padded = nn.functional.pad(rows, (0, 0, 0, spare)) if (spare := _spare_rows(len(rows))) else rows
    outputs = torch.ops.mkldnn._linear_pointwise(padded, laid_out() if laid_out else weight, bias, "none", [], "")
    return outputs[: len(rows)].view(*states.shape[:-1], -1)


def _spare_rows(count: int) -> int:
    """oneDNN keeps a kernel of 0.4 MB for each shape, so counts are rounded up to their four leading bits."""
    return -count % 2 ** max(count.bit_length() - 4, 0)


def _is_plain_inference(states: Tensor, weight: Tensor) -> bool:
    """The operator has no gradient, no autocast rule and no ONNX form."""
    return (
        states.is_cpu
        and states.dtype == weight.dtype == torch.float32
        and not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"))
        and not (torch.compiler.is_compiling() or torch.jit.is_tracing())
        and torch.backends.mkldnn.is_available()
        and bool(torch.backends.mkldnn.enabled)
    )


def use_onednn(model: nn.Module) -> None:
    """In place, so that it reaches the pretrained text encoder too. Weights and their names stay as they are."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = OneDNNLinear
        elif isinstance(module, SparseConvolution):
            module.multiply = linear
