"""A self-contained model folder, which opens with transformers alone."""

import shutil
from pathlib import Path

from modeling_cot3dref import CoT3DRefModel, CoT3DRefProcessor


def save_model(model: CoT3DRefModel, processor: CoT3DRefProcessor, folder: Path) -> None:
    """The whole model, its processor, and their code with the pipeline's."""
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    for weights in folder.glob("*.safetensors"):
        shutil.copymode(folder / "config.json", weights)  # safetensors leaves it readable by its owner alone.
