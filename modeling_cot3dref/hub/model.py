"""What all our models share."""

from typing import Self

from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel

from .remote_code import CarriesCode


class TaskModel(CarriesCode, PreTrainedModel):
    auto_class = "AutoModel"
    _supports_sdpa = True

    @classmethod
    def from_text_model(cls, config: PreTrainedConfig, text_model: PreTrainedModel) -> Self:
        """An untrained model around a pretrained text encoder."""
        config.text_config = text_model.config
        return cls(config, text_model.float())

    def _init_weights(self, module: nn.Module) -> None:
        # PyTorch's own scales: BERT's 0.02 is far too small for narrow layers and for PointNet++.
        if callable(reset := getattr(module, "reset_parameters", None)):
            reset()
