"""The settings of a grounding recipe."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field as Bounded
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt

from cot3dref.training.settings import CheckSettings, LoadingSettings, Recipe, Settings, Share


@dataclass
class DataSettings(LoadingSettings):
    """Attributes:
    repeats: How often an epoch shows each row, by its `dataset` column; 1 if not named.
    sentences_per_scene: Sentences that share one encoding of their scene in a batch.
    max_classes: The commonest labels that the class losses know. Others still work as input.
    pinning_cases: For each train scan, sentences whose anchor is one of several, so that pins are followed.
    exact_label_cases: For each train scan, sentences in which an object with the very label beats its kin.
    image_features: A file of 2D features for `sat`; see `ImageFeatures`.
    image_model: Without that file, an image encoder's folder or Hub id, which is shown renders of the points.
    """

    repeats: dict[str, PositiveInt] = field(default_factory=dict)
    sentences_per_scene: PositiveInt = 4
    max_classes: PositiveInt = 256
    pinning_cases: NonNegativeInt = 0
    exact_label_cases: NonNegativeInt = 0
    points_per_object: Annotated[int, Bounded(ge=32)] = 1024
    image_features: str | None = None
    image_model: str | None = None


@dataclass
class AugmentSettings(Settings):
    """The share of training scenes that get each change. `docs/training.md` describes them."""

    crop: Share = 0.0
    mirror: Share = 0.0
    quarter_turn: Share = 0.0
    any_turn: Share = 0.0
    box_noise: Share = 0.0
    drop_structure: Share = 0.0
    drop_colors: Share = 0.0
    predicted_labels: Share = 0.0
    extra_label_errors: Share = 0.0
    detections: Share = 0.0
    remove_target_class: Share = 0.0
    confident_scores: Share = 0.0
    remove_anchor_class: Share = 0.0
    other_names: Share = 0.0
    other_rooms: Share = 0.0
    object_swap: Share = 0.0
    point_noise: Share = 0.0


@dataclass
class ValidationSettings(CheckSettings):
    """Attributes:
    labels: What a `labels` model sees. Accuracy is averaged over these, and over the datasets.
    false_alarms: The share of validation sentences that `found` may flag although their target is there.
    """

    labels: Annotated[list[Literal["true", "predicted"]], Bounded(min_length=1)] = field(
        default_factory=lambda: ["true"]
    )
    false_alarms: Share = 0.025


@dataclass
class DistillationSettings(Settings):
    """The weights of copying a teacher's hidden states, its attention to objects and its attention to words."""

    states: NonNegativeFloat = 0.02
    on_objects: NonNegativeFloat = 1.0
    on_words: NonNegativeFloat = 1.0


@dataclass
class GroundingRecipe(Recipe):
    """Attributes:
    text_layers: Keep only this many layers of the pretrained text encoder.
    compile: Whether the object encoder and the backbone go through `torch.compile`.
    point_encoder: A first stage, which trains PointNet++ as a classifier. Its `batch_size` counts scans.
    teacher: A stage that trains the same model on true labels, for this one to copy.
    """

    stage_rules: ClassVar = {
        "point_encoder": {"data": {"sentences_per_scene": 1}, "augment": {"crop": 0, "remove_target_class": 0}},
        "teacher": {"model": {"object_encoder": "labels", "freeze_object_encoder": False}},
    }

    text_layers: PositiveInt | None = None
    compile: bool = False
    data: DataSettings = field(default_factory=DataSettings)
    augment: AugmentSettings = field(default_factory=AugmentSettings)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
    distillation: DistillationSettings = field(default_factory=DistillationSettings)
    point_encoder: Any = None
    teacher: Any = None

    def conflict(self) -> str | None:
        if self.batch_size % self.data.sentences_per_scene:
            return "batch_size must be a multiple of data.sentences_per_scene"
        return None
