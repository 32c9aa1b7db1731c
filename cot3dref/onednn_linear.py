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

    def _laid_out(self, weight: Tensor) -> Tensor:
        """oneDNN would rearrange the weight in every call. That is kept only for a frozen one, such as BERT's."""
        if weight.requires_grad or weight.is_inference():
            return weight
        version = weight.data_ptr(), weight._version, weight.numpy().item(0)  # Merging a LoRA raises no version.
        kept = _rearranged.get(self)
        if kept is None or kept[0] != version:
            _rearranged[self] = kept = version, torch.ops.mkldnn._reorder_linear_weight(weight, USUAL_ROWS)
        return kept[1]


# Not in the layers, since such tensors cannot be copied or pickled.
_rearranged: WeakKeyDictionary[nn.Module, tuple] = WeakKeyDictionary()


def linear(
    states: Tensor, weight: Tensor, bias: Tensor | None = None, laid_out: Callable[[Tensor], Tensor] | None = None
) -> Tensor:
    size, (num_outputs, num_inputs) = states.numel(), weight.shape
    if size * num_outputs < LEAST_MULTIPLICATIONS or not _is_plain_inference(states, weight):
        return nn.functional.linear(states, weight, bias)
    multiply, count = torch.ops.mkldnn._linear_pointwise.default, size // num_inputs
    matrix = laid_out(weight) if laid_out else weight
    if not (spare := _spare_rows(count)):
        return multiply(states, matrix, bias, "none", [], "")
    padded = nn.functional.pad(states.reshape(count, num_inputs), (0, 0, 0, spare))
    return multiply(padded, matrix, bias, "none", [], "")[:count].view(*states.shape[:-1], num_outputs)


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
