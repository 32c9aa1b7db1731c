"""The settings that every training run has."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal

from pydantic import ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic import Field as Bounded

Share = Annotated[float, Bounded(ge=0, le=1)]


class Settings:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass
class LoadingSettings(Settings):
    """Attributes:
    fraction: The share of each dataset's train rows to use. For one seed, a smaller share is part of a larger one.
    workers: Data-loading processes.
    """

    fraction: Annotated[float, Bounded(gt=0, le=1)] = 1.0
    workers: NonNegativeInt = 0


@dataclass
class OptimizerSettings(Settings):
    """Attributes:
    muon: Whether weight matrices outside the text encoder take Muon's step. All else takes AdamW's.
    rate_factors: Multiplies the rate of each parameter whose name starts with a key.
    schedule: `linear` falls to 0 over the last `decay_share` of the run; `steps` is the paper's; `cosine` ViL3DRel's.
    """

    muon: bool = True
    learning_rate: PositiveFloat = 1e-3
    rate_factors: dict[str, NonNegativeFloat] = field(default_factory=dict)
    weight_decay: NonNegativeFloat = 0.05
    betas: tuple[Share, Share] = (0.9, 0.98)
    max_grad_norm: PositiveFloat | None = 1.0
    warmup_share: Share = 0.03
    schedule: Literal["linear", "steps", "cosine"] = "linear"
    decay_share: Annotated[float, Bounded(gt=0, le=1)] = 0.7
    drop_every_epochs: PositiveInt = 10
    drop_factor: Share = 0.65


@dataclass
class CheckSettings(Settings):
    """Attributes:
    times: How often a run validates. The weights that do best are kept; with 0, the last ones.
    max_rows: Of each dataset. A segmenter's rows are scans.
    """

    times: NonNegativeInt = 5
    max_rows: PositiveInt = 1000


@dataclass
class Recipe(Settings):
    """Attributes:
    task: `grounding`, `segmentation` or `localization`, each of which adds settings of its own.
    init_from: The model to start from, unless `--init-from` names another.
    model: Settings of the task's config.
    batch_size: Sentences, or a segmenter's scans, for each process and each of the `accumulation_steps`.
    mixed_precision: `auto` is bf16 where the hardware has it.
    stage_rules: The recipe's stages, and what is always so in each.

    A stage is written as its changes to this recipe, or as the folder of one that was trained before.
    """

    stage_rules: ClassVar[dict[str, dict[str, Any]]] = {}

    task: str = "grounding"
    init_from: str | None = None
    model: dict[str, Any] = field(default_factory=dict)
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    accumulation_steps: PositiveInt = 1
    mixed_precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    checkpoint_steps: PositiveInt = 500
    seed: NonNegativeInt = 0
    data: LoadingSettings = field(default_factory=LoadingSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    validation: CheckSettings = field(default_factory=CheckSettings)

    def conflict(self) -> str | None:
        """What is wrong with settings that are each right."""
        return None
