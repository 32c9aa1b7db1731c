"""The configuration of a grounding model."""

from dataclasses import field
from typing import Any, ClassVar

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from .errors import InputError
from .hub.configuration import Count, CountOrZero, HeadCount, NonNegative, Positive, Share, TaskConfig

GROUNDING = "3d-grounding"


class CoT3DRefConfig(TaskConfig):
    """A model has three independent parts: an object encoder, a backbone and a chain head.

    Args:
        format_version: The layout of the saved files. A newer one is refused.
        object_encoder: `labels` or `points`.
        backbone: `relational`, `mvt`, `sat`, `lar` or `vil`.
        chain_head: `none`, `parallel`, `causal`, `non_causal` or `released`.
        text_config: The BERT-like text encoder.
        text_model_name: The Hub id or folder that its pretrained weights came from.
        freeze_text_encoder: Whether training leaves the text encoder as it is.
        name_pooling: How a class name's word pieces become one vector: `mean` or `cls`.
        name_matching: Whether words are compared directly with each object's label and likely class.
        name_adapter_size: The width of the learnt comparison of words with labels; 0 for none.
        scene_context: Whether the model knows zones, room names, the speaker's place, and which labels are guesses.
        verification: Whether it predicts which objects fit, whether any does, and which words nothing fits.
        hidden_size, num_layers, num_heads, intermediate_size, dropout: The backbone's layers.
        num_word_layers: Layers that `relational` puts on top of the text encoder.
        num_views: Turns of the room that `mvt` averages over.
        fast_fusion: Whether `mvt` takes shortcuts that pay in wide layers. They change results by rounding alone.
        point_widths: The layer widths of each of PointNet++'s three stages.
        freeze_object_encoder: Whether training leaves the object encoder as it is.
        image_feature_size: The width of the 2D features that `sat` trains with; 0 for none.
        num_cameras, render_size: How many pictures are rendered of an object, and their width in pixels.
        image_widths, image_depths: The stages of `lar`'s ConvNeXt.
        chain_length: The most steps in a chain, the target included.
        chain_num_layers, chain_num_heads, chain_intermediate_size: The chain head's layers.
        chain_geometry: Whether a step sees how each object lies relative to the objects chosen before.
        anchor_dropout: Share of training anchors hidden from later steps, so that a wrong anchor is not fatal.
        beam_width: Chains kept while searching. The target's probability is summed over them.
        class_names, class_token_ids: The classes that the auxiliary losses predict, and their word pieces.
        object_class_weight, text_class_weight, referring_weight, distractor_weight: Weights of the losses.
        anchor_weight: What all anchors together count for in a referring loss, where the target counts for 1.
        side_weight: The weight of the referring loss on each further stream of `sat` and `lar`.
        correspondence_weight: The weight of their loss that matches each object with its pictures.
        exact_label_bonus: Added at test time to the logit of an object whose label is the target's very words.
            A model with `scene_context` learns that by itself.
        score_temperature: Divides the target's log-probabilities; fitted on validation.
        found_threshold: `found` is false where the probability that the target is in the room is below this.
    """

    model_type = "cot3dref"
    task = GROUNDING
    pipeline_path = "pipeline_grounding.GroundingPipeline"
    sub_configs_defaults: ClassVar = {"text_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")}
    # `Trainer` gathers every other output, and here that leaves `logits`.
    keys_to_ignore_at_inference: ClassVar = [
        *("chain", "chain_logits", "parallel_logits", "word_logits", "presence", "found", "kind_presence", "fits"),
        *("unmatched", "class_logits", "object_features", "last_hidden_state", "losses", "trace", "hidden_states"),
        *("attentions", "cross_attentions"),
    ]

    format_version: Count = 2
    object_encoder: str = "labels"
    backbone: str = "relational"
    chain_head: str = "causal"

    text_config: dict | PreTrainedConfig | None = None
    text_model_name: str = "sentence-transformers/all-MiniLM-L6-v2"
    freeze_text_encoder: bool = True
    name_pooling: str = "mean"
    name_matching: bool = True
    name_adapter_size: CountOrZero = 0
    scene_context: bool = False
    verification: bool = False

    hidden_size: Count = 128
    num_layers: Count = 3
    num_heads: HeadCount = 4
    intermediate_size: Count = 256
    dropout: Share = 0.1
    num_word_layers: CountOrZero = 2
    num_views: Count = 4
    fast_fusion: bool = False
    point_widths: list[list[Count]] = field(default_factory=lambda: [[64, 64, 128], [128, 128, 256], [256, 768, 768]])
    freeze_object_encoder: bool = False

    image_feature_size: CountOrZero = 0
    num_cameras: Count = 5
    render_size: Count = 32
    image_widths: list[Count] = field(default_factory=lambda: [96, 192, 384, 768])
    image_depths: list[CountOrZero] = field(default_factory=lambda: [3, 3, 9, 3])

    chain_length: Count = 4
    chain_num_layers: Count = 1
    chain_num_heads: HeadCount = 4
    chain_intermediate_size: Count = 256
    chain_geometry: bool = True
    anchor_dropout: Share = 0.1
    beam_width: Count = 4

    class_names: list[str] = field(default_factory=lambda: ["object"])
    class_token_ids: list[list[int]] = field(default_factory=lambda: [[101, 4874, 102]])

    object_class_weight: NonNegative = 0.5
    text_class_weight: NonNegative = 0.5
    referring_weight: NonNegative = 1.0
    distractor_weight: NonNegative = 1.0
    anchor_weight: NonNegative = 0.5
    side_weight: NonNegative = 1.0
    correspondence_weight: NonNegative = 10.0

    exact_label_bonus: NonNegative = 0.0
    score_temperature: Positive = 1.0
    found_threshold: NonNegative = 0.5

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.name_adapter_size and not (self.name_matching and self.object_encoder == "labels"):
            raise InputError("name_adapter_size needs name_matching, and the labels encoder")
        if self.verification and not (self.name_matching and self.scene_context and self.chain_head != "released"):
            raise InputError("verification needs name_matching and scene_context, and a chain head other than released")

    @property
    def num_matches(self) -> int:
        """The ways in which a word is compared with an object's names."""
        return 4 + 2 * self.scene_context + (self.name_adapter_size > 0)

    @property
    def text_size(self) -> int:
        return self.text_config.hidden_size  # type: ignore[union-attr]

    @property
    def layer_sizes(self) -> tuple[int, int, int, float]:
        return self.hidden_size, self.num_heads, self.intermediate_size, self.dropout

    @property
    def num_steps(self) -> int:
        """Slots that the chain head fills: anchors from the first, and the target always in the last."""
        return 1 if self.chain_head == "none" else self.chain_length
