"""The configuration of the instance query extractor."""

from dataclasses import field
from typing import Any

from .errors import InputError
from .hub.configuration import Count, CountOrZero, HeadCount, NonNegative, Positive, TaskConfig

SEGMENTATION = "3d-segmentation"


class SegmenterConfig(TaskConfig):
    """Args:
    format_version: The layout of the saved files. A newer one is refused.
    voxel_size: The finest voxels' edge, in metres.
    widths, depths: The U-Net's channels at each scale from fine to coarse, and its convolutions on the way down.
    hidden_size, num_heads, intermediate_size: The query decoder's layers.
    num_passes: How often the queries go through the scales, with the same weights.
    num_queries: The most instances that are found in a cloud of the usual size.
    num_samples: The points from which queries are seeded, which they attend to, and on which masks are trained.
    usual_area: The square metres of ground that those two are meant for. A larger scan gets more of both.
    class_names: The labels that it gives.
    score_threshold: Less confident instances are dropped.
    overlap_threshold: So is one with more than this share of its mask inside a more confident one's.
    """

    model_type = "cot3dref_segmenter"
    task = SEGMENTATION
    pipeline_path = "pipeline_segmentation.SegmentationPipeline"

    format_version: Count = 1
    voxel_size: Positive = 0.12
    widths: list[Count] = field(default_factory=lambda: [32, 48, 64, 96])
    depths: list[CountOrZero] = field(default_factory=lambda: [1, 2, 2, 2])
    hidden_size: Count = 64
    num_heads: HeadCount = 2
    intermediate_size: Count = 128
    num_passes: Count = 1
    num_queries: Count = 64
    num_samples: Count = 1536
    usual_area: Positive = 40.0
    class_names: list[str] = field(default_factory=lambda: ["object"])
    score_threshold: NonNegative = 0.15
    overlap_threshold: NonNegative = 0.5

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if len(self.widths) != len(self.depths) or len(self.widths) < 2:
            raise InputError("widths and depths must each have one number for each of 2 or more scales")
