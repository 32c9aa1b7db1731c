"""CoT3DRef for transformers. Importing this registers its models, their processors and their pipelines."""

from typing import Any, NamedTuple

from transformers import AutoConfig, AutoModel, AutoProcessor
from transformers.pipelines import PIPELINE_REGISTRY

from . import errors as errors  # `cot3dref.errors` may have run it already, which sets no attribute here.
from .configuration_cot3dref import GROUNDING, CoT3DRefConfig
from .configuration_localizer import LOCALIZATION, LocalizerConfig
from .configuration_segmenter import SEGMENTATION, SegmenterConfig
from .errors import InputError
from .localization.map_index import MapIndex
from .modeling_cot3dref import CoT3DRefModel, CoT3DRefOutput
from .modeling_localizer import LocalizerModel
from .modeling_segmenter import SegmenterModel
from .pipeline_grounding import GroundingPipeline
from .pipeline_localization import LocalizationPipeline
from .pipeline_segmentation import SegmentationPipeline
from .processing_cot3dref import CoT3DRefProcessor
from .processing_localizer import LocalizerProcessor
from .processing_segmenter import SegmenterProcessor
from .scene_loading import load_scene, load_scenes
from .scenes.scene import Scene

__all__ = [
    "FAMILIES",
    "GROUNDING",
    "LOCALIZATION",
    "SEGMENTATION",
    "CoT3DRefConfig",
    "CoT3DRefModel",
    "CoT3DRefOutput",
    "CoT3DRefProcessor",
    "Family",
    "GroundingPipeline",
    "InputError",
    "LocalizationPipeline",
    "LocalizerConfig",
    "LocalizerModel",
    "LocalizerProcessor",
    "MapIndex",
    "Scene",
    "SegmentationPipeline",
    "SegmenterConfig",
    "SegmenterModel",
    "SegmenterProcessor",
    "load_scene",
    "load_scenes",
]


class Family(NamedTuple):
    """The classes of one task.

    Attributes:
        reads_text: Whether its model has a pretrained `text_encoder`, and its processor a `tokenizer`.
        nested_configs: The settings that are configs of our own.
    """

    config: Any
    model: Any
    processor: Any
    pipeline: Any
    reads_text: bool = True
    nested_configs: tuple[str, ...] = ()


FAMILIES = {
    family.config.model_type: family
    for family in (
        Family(CoT3DRefConfig, CoT3DRefModel, CoT3DRefProcessor, GroundingPipeline),
        Family(SegmenterConfig, SegmenterModel, SegmenterProcessor, SegmentationPipeline, reads_text=False),
        Family(
            LocalizerConfig,
            LocalizerModel,
            LocalizerProcessor,
            LocalizationPipeline,
            nested_configs=("extractor_config",),
        ),
    )
}

for _model_type, _family in FAMILIES.items():
    AutoConfig.register(_model_type, _family.config)
    AutoModel.register(_family.config, _family.model)
    AutoProcessor.register(_family.config, _family.processor)
    PIPELINE_REGISTRY.register_pipeline(_family.config.task, pipeline_class=_family.pipeline, pt_model=AutoModel)
