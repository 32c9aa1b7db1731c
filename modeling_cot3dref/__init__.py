"""CoT3DRef for transformers. Importing this registers the model, its processor and the `3d-grounding` pipeline."""

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from .configuration_cot3dref import TASK, CoT3DRefConfig
from .errors import InputError
from .modeling_cot3dref import CoT3DRefModel, CoT3DRefOutput
from .pipeline_grounding import GroundingPipeline
from .processing_cot3dref import CoT3DRefProcessor
from .scene import Scene
from .scene_loading import load_scene, load_scenes

__all__ = [
    "TASK",
    "CoT3DRefConfig",
    "CoT3DRefModel",
    "CoT3DRefOutput",
    "CoT3DRefProcessor",
    "GroundingPipeline",
    "InputError",
    "Scene",
    "load_scene",
    "load_scenes",
]

AutoConfig.register(CoT3DRefConfig.model_type, CoT3DRefConfig)
AutoModel.register(CoT3DRefConfig, CoT3DRefModel)
AutoProcessor.register(CoT3DRefConfig, CoT3DRefProcessor)
PIPELINE_REGISTRY.register_pipeline(TASK, pipeline_class=GroundingPipeline, pt_model=AutoModel)

# So that every saved folder carries its code, and opens without this package.
CoT3DRefConfig.register_for_auto_class()
CoT3DRefModel.register_for_auto_class("AutoModel")
CoT3DRefProcessor.register_for_auto_class("AutoProcessor")
