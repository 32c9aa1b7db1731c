"""What all our pipelines share."""

import os
from typing import Any

from transformers import Pipeline

from ..errors import InputError


class TaskPipeline(Pipeline):
    _load_processor = True
    _load_tokenizer = _load_image_processor = _load_feature_extractor = False

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """The processor saves the pipeline's code with its own."""
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory, **kwargs)


def check_options(options: dict[str, Any], *known: str) -> None:
    if unknown := options.keys() - known:
        raise InputError(f"unknown option {min(unknown)!r}; the pipeline takes {', '.join(known[:-1])} and {known[-1]}")
