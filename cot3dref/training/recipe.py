"""A training recipe: its settings, and how they are read from YAML and the command line."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)
from pydantic import Field as Bounded

from modeling_cot3dref.errors import InputError

RECIPES = Path(__file__).parent.parent / "recipes"
STAGES = ("point_encoder", "teacher")
Share = Annotated[float, Bounded(ge=0, le=1)]


class Settings:
    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)


@dataclass
class DataSettings(Settings):
    """Attributes:
    fraction: The share of each dataset's train rows to use. For one seed, a smaller share is part of a larger one.
    repeats: How often an epoch shows each row, by its `dataset` column; 1 if not named.
    sentences_per_scene: Sentences that share one encoding of their scene in a batch.
    max_classes: The commonest labels that the class losses know. Others still work as input.
    pinning_cases: For each train scan, sentences whose anchor is one of several, so that pins are followed.
    image_features: A file of 2D features for `sat`; see `ImageFeatures`.
    image_model: Without that file, an image encoder's folder or Hub id, which is shown renders of the points.
    workers: Data-loading processes.
    """

    fraction: Annotated[float, Bounded(gt=0, le=1)] = 1.0
    repeats: dict[str, PositiveInt] = field(default_factory=dict)
    sentences_per_scene: PositiveInt = 4
    max_classes: PositiveInt = 256
    pinning_cases: NonNegativeInt = 0
    points_per_object: Annotated[int, Bounded(ge=32)] = 1024
    image_features: str | None = None
    image_model: str | None = None
    workers: NonNegativeInt = 0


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
    object_swap: Share = 0.0
    point_noise: Share = 0.0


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
class ValidationSettings(Settings):
    """Attributes:
    times: How often a run validates. The weights that do best are kept; with 0, the last ones.
    max_rows: Of each dataset.
    labels: What a `labels` model sees. Accuracy is averaged over these, and over the datasets.
    false_alarms: The share of validation sentences that `found` may flag although their target is there.
    """

    times: NonNegativeInt = 5
    max_rows: PositiveInt = 1000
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
class Recipe(Settings):
    """Attributes:
    model: Settings of `CoT3DRefConfig`.
    text_layers: Keep only this many layers of the pretrained text encoder.
    batch_size: Sentences for each process and each of the `accumulation_steps`.
    mixed_precision: `auto` is bf16 where the hardware has it.
    compile: Whether the object encoder and the backbone go through `torch.compile`.
    point_encoder: A first stage, which trains PointNet++ as a classifier. Its `batch_size` counts scans.
    teacher: A stage that trains the same model on true labels, for this one to copy.

    A stage is written as its changes to this recipe, or as the folder of one that was trained before.
    """

    model: dict[str, Any] = field(default_factory=dict)
    text_layers: PositiveInt | None = None
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    accumulation_steps: PositiveInt = 1
    mixed_precision: Literal["auto", "no", "bf16", "fp16"] = "auto"
    compile: bool = False
    checkpoint_steps: PositiveInt = 500
    seed: NonNegativeInt = 0
    data: DataSettings = field(default_factory=DataSettings)
    augment: AugmentSettings = field(default_factory=AugmentSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    validation: ValidationSettings = field(default_factory=ValidationSettings)
    distillation: DistillationSettings = field(default_factory=DistillationSettings)
    point_encoder: Any = None
    teacher: Any = None


class _Loader(yaml.SafeLoader):
    """As in YAML 1.2, `1e-3` is a number. `no` and `true` stay words, since recipes use them as choices."""


_Loader.yaml_implicit_resolvers = {
    first: [resolver for resolver in resolvers if not resolver[0].endswith("bool")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?[\d.]+[eE][-+]?\d+$"), list("-.0123456789"))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def load_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> Recipe:
    """`overrides` are such as `model.chain_head=none`. They reach the stages too, unless such as `teacher.epochs=3`."""
    written = _read(name_or_path)
    changes: dict[str, Any] = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise InputError(f"expected SETTING=VALUE, such as epochs=3; got {override!r}")
        value = _parse(text, key)
        for part in reversed(key.split(".")):
            value = {part: value}
        changes = _merged(changes, value)
    recipe = _checked(_merged(written, changes), f"{name_or_path}: ")
    for name in STAGES:
        if isinstance(getattr(recipe, name), dict):
            own: list[Any] = [
                settings[name] if isinstance(settings.get(name), dict) else {} for settings in (written, changes)
            ]
            layers = written, own[0], changes, own[1], _STAGE_RULES[name], dict.fromkeys(STAGES)
            setattr(recipe, name, _checked(reduce(_merged, layers), f"{name_or_path}: {name}."))
        elif not isinstance(getattr(recipe, name), str | None):
            raise InputError(f"{name_or_path}: {name}: expected its settings, a folder or null")
    return recipe


_STAGE_RULES: dict[str, dict[str, Any]] = {
    "point_encoder": {"data": {"sentences_per_scene": 1}, "augment": {"crop": 0, "remove_target_class": 0}},
    "teacher": {"model": {"object_encoder": "labels", "freeze_object_encoder": False}},
}


def _checked(settings: dict[str, Any], where: str) -> Recipe:
    try:
        recipe = TypeAdapter(Recipe).validate_python(settings)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "unexpected_keyword_argument" else first["msg"].lower()
        raise InputError(f"{where}{'.'.join(map(str, first['loc']))}: {cause}") from None
    if recipe.batch_size % recipe.data.sentences_per_scene:
        raise InputError(f"{where}batch_size must be a multiple of data.sentences_per_scene")
    return recipe


def check_known(names: Collection[str], known: Collection[str], where: str) -> None:
    for name in names:
        if name not in known:
            similar = difflib.get_close_matches(name, list(known), n=1, cutoff=0)
            raise InputError(f"{where}: no such setting as {name!r}; the nearest is {similar[0]!r}")


def _read(name_or_path: str, within: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe may name another as its `base`: a built-in one, or a file relative to itself."""
    path = (within[-1].parent if within else Path()) / name_or_path
    path = RECIPES / f"{name_or_path}.yaml" if name_or_path in recipe_names() else path
    if not path.is_file():
        raise InputError(f"{name_or_path}: no such file, and not one of the recipes {', '.join(recipe_names())}")
    if path.resolve() in within:
        raise InputError(f"{name_or_path}: is its own base")
    settings = _parse(path.read_bytes(), name_or_path) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{name_or_path}: expected lines of `setting: value`")
    base = settings.pop("base", None)
    return _merged(_read(str(base), (*within, path.resolve())), settings) if base else settings


def _parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{where}: {error}") from None


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
