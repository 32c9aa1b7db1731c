"""The configuration of a localization model."""

from typing import ClassVar

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .configuration_segmenter import SegmenterConfig
from .hub.configuration import Count, HeadCount, Positive, Share, TaskConfig

LOCALIZATION = "3d-localization"


class LocalizerConfig(TaskConfig):
    """IFRP-T2P: an instance query extractor, a coarse stage that retrieves cells, and a fine stage.

    Args:
        format_version: The layout of the saved files. A newer one is refused.
        extractor_config: The instance query extractor.
        text_config, text_model_name: The frozen text encoder, and the Hub id or folder that it came from.
        cell_size, cell_stride: A cell's side and the distance between neighbouring cells' centres, in metres.
        max_instances: The most confident instances of a cell, which are kept.
        hidden_size, num_heads, intermediate_size, dropout: The layers of both stages.
        num_coarse_layers, num_fine_layers: Of self-attention between instances, and of cross-attention with hints.
        embedding_size, temperature: Of the space that cells and descriptions share, and of its contrastive loss.
        relative_positions: Whether attention sees the displacements between instances.
        query_dropout: Share of training cells whose queries are hidden, so that instances work without them.
        num_candidates: The cells that are retrieved and re-ranked.
    """

    model_type = "ifrp_t2p"
    task = LOCALIZATION
    pipeline_path = "pipeline_localization.LocalizationPipeline"
    sub_configs_defaults: ClassVar = {
        "extractor_config": SubConfigSpec(config_class=SegmenterConfig),
        "text_config": SubConfigSpec(config_class=AutoConfig, model_type="bert"),
    }

    format_version: Count = 1
    extractor_config: dict | PreTrainedConfig | None = None
    text_config: dict | PreTrainedConfig | None = None
    text_model_name: str = "sentence-transformers/all-MiniLM-L6-v2"

    cell_size: Positive = 30.0
    cell_stride: Positive = 10.0
    max_instances: Count = 24
    hidden_size: Count = 96
    num_heads: HeadCount = 3
    intermediate_size: Count = 192
    dropout: Share = 0.0
    num_coarse_layers: Count = 2
    num_fine_layers: Count = 2
    embedding_size: Count = 256
    temperature: Positive = 0.07
    relative_positions: bool = True
    query_dropout: Share = 0.3
    num_candidates: Count = 64
