"""A self-contained model folder, which opens with transformers alone."""

from pathlib import Path

from transformers.dynamic_module_utils import custom_object_save

from modeling_cot3dref import TASK, CoT3DRefModel, CoT3DRefProcessor, GroundingPipeline


def save_model(model: CoT3DRefModel, processor: CoT3DRefProcessor, folder: Path) -> None:
    """The whole model, its processor, its pipeline and their code."""
    implementation = f"{GroundingPipeline.__module__.rpartition('.')[2]}.{GroundingPipeline.__name__}"
    model.config.custom_pipelines = {TASK: {"impl": implementation, "pt": ["AutoModel"]}}
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    custom_object_save(GroundingPipeline, folder)
