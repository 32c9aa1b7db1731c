"""A new model and processor, as a recipe describes them."""

import difflib
from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import TypeAdapter, ValidationError
from torch import nn
from transformers import AutoModel, AutoTokenizer

from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.settings import Recipe
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefModel, CoT3DRefProcessor, InputError, Scene
from modeling_cot3dref.grounding.label_inputs import UNKNOWN_LABEL, name_pieces
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.scenes.scene import class_name

SET_BY_TRAINING = {"format_version", "class_names", "class_token_ids", "image_feature_size"}
COMPILED_PARTS = ("object_encoder", "backbone")


def model_config(recipe: Recipe, config_class: Any = CoT3DRefConfig, **given: Any) -> Any:
    """transformers accepts any key and any type, so they are checked here."""
    types = {name: kind for name, kind in config_class.setting_types().items() if name not in SET_BY_TRAINING}
    settings: dict[str, Any] = {}
    for name, value in recipe.model.items():
        if name not in types:
            [nearest] = difflib.get_close_matches(name, list(types), n=1, cutoff=0)
            raise InputError(f"model: no such setting as {name!r}; the nearest is {nearest!r}")
        try:
            settings[name] = TypeAdapter(types[name]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"model.{name}: {error.errors()[0]['msg'].lower()}") from None
    return config_class(**given | settings)


def new_processor(recipe: GroundingRecipe, config: CoT3DRefConfig) -> CoT3DRefProcessor:
    tokenizer = load_cached_first(AutoTokenizer, config.text_model_name)
    no_object = config.chain_head == "released"
    options: dict[str, Any] = {"no_object": no_object, "scene_context": config.scene_context}
    return CoT3DRefProcessor(tokenizer, config.object_encoder, recipe.data.points_per_object, **options)


def commonest_classes(scenes: Iterable[Scene], count: int) -> list[str]:
    counts = Counter(class_name(label) or UNKNOWN_LABEL for scene in scenes for label in scene.labels)
    return sorted(sorted(counts, key=lambda name: (-counts[name], name))[:count])


def new_model(
    recipe: GroundingRecipe, config: CoT3DRefConfig, processor: CoT3DRefProcessor, train_scenes: Iterable[Scene]
) -> CoT3DRefModel:
    config.class_names = commonest_classes(train_scenes, recipe.data.max_classes)
    config.class_token_ids = [list(name_pieces(processor.tokenizer, name)) for name in config.class_names]
    depth = {"num_hidden_layers": recipe.text_layers} if recipe.text_layers else {}
    text_model = load_cached_first(AutoModel, config.text_model_name, **depth)
    return CoT3DRefModel.from_text_model(config, text_model)


def compile_parts(model: nn.Module, recipe: GroundingRecipe) -> None:
    for name, part in model.named_children():
        if recipe.compile and name in COMPILED_PARTS:
            part.compile(dynamic=True)
