"""What all our models share."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from .remote_code import CarriesCode


class TaskModel(CarriesCode, PreTrainedModel):
    """`float32_parts` names the children that stay in float32 when the model is loaded in or cast to half precision."""

    auto_class = "AutoModel"
    float32_parts: ClassVar[tuple[str, ...]] = ()
    _supports_sdpa = True

    def post_init(self) -> None:
        self._keep_in_fp32_modules_strict = [f"^{name}" for name in self.float32_parts]
        super().post_init()

    @classmethod
    def from_pretrained(cls, *args: Any, use_kernels: bool = False, **kwargs: Any) -> Any:
        """By transformers' default, a model on a GPU would download kernels, and so fail offline."""
        return super().from_pretrained(*args, use_kernels=use_kernels, **kwargs)

    @classmethod
    def from_text_model(cls, config: PreTrainedConfig, text_model: PreTrainedModel) -> Self:
        """An untrained model around a pretrained text encoder."""
        config.text_config = text_model.config
        return cls(config, text_model.float())

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own scales: BERT's 0.02 is far too small for narrow layers and for PointNet++.
        if callable(reset := getattr(module, "reset_parameters", None)):
            reset()

    def _apply(self, convert: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        for name, part in self.named_children() if recurse else ():
            part._apply(partial(_unless_halved, convert) if name in self.float32_parts else convert)
        return super()._apply(convert, recurse=False)


def _unless_halved(convert: Callable[[Tensor], Tensor], tensor: Tensor) -> Tensor:
    converted = convert(tensor)
    return tensor.to(converted.device) if converted.dtype in (torch.float16, torch.bfloat16) else converted
