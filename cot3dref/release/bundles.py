"""The weights that ship in the package: only the tensors that we trained, in float16."""

import json
from inspect import get_annotations, signature
from pathlib import Path
from typing import Annotated, Any

import torch
from pydantic import Field, TypeAdapter
from safetensors.torch import load_file, save
from transformers import AutoModel, AutoTokenizer

from cot3dref.names import BUNDLE_SETTINGS, bundle_folders
from modeling_cot3dref import FAMILIES, GROUNDING, CoT3DRefConfig, InputError
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.limits import MAX_OBJECTS, check_limit
from modeling_cot3dref.storage.damage import reporting_damage

# Neither file has transformers' name, so that `from_pretrained` cannot open a bundle and make up the missing tensors.
WEIGHTS = "trained.safetensors"
TextLayers = Annotated[int, Field(ge=1, le=100)]
PRETRAINED = "text_encoder."


def bundled_names(task: str | None = None) -> list[str]:
    return [name for name, folder in bundle_folders().items() if task in (None, _family(_settings(folder)).config.task)]


def write_bundle(model: Any, processor: Any, folder: Path) -> None:
    config, family = model.config, FAMILIES[model.config.model_type]
    if config.task == GROUNDING and not (config.freeze_text_encoder and _is_as_pretrained(model)):
        raise InputError("a bundle takes its text encoder from the Hub, so that must have stayed frozen")
    weights = {name: weight.half() for name, weight in model.state_dict().items() if not name.startswith(PRETRAINED)}
    (folder / WEIGHTS).write_bytes(save(weights))
    own = {name: getattr(processor, name) for name in signature(type(processor)).parameters if name != "tokenizer"}
    settings = {"model_type": config.model_type, "model": _own_settings(config), "processor": own}
    if family.reads_text:
        settings["text_layers"] = config.text_config.num_hidden_layers
    settings["model"] |= {name: _own_settings(getattr(config, name)) for name in family.nested_configs}
    (folder / BUNDLE_SETTINGS).write_text(json.dumps(settings) + "\n")


def _is_as_pretrained(grounder: Any) -> bool:
    """The config does not know of a merged LoRA, or of an encoder that was unfrozen by hand."""
    config = grounder.config
    depth = config.text_config.num_hidden_layers
    pretrained = load_cached_first(AutoModel, config.text_model_name, num_hidden_layers=depth).state_dict()
    weights = grounder.text_encoder.model.state_dict().items()
    return all(name in pretrained and torch.equal(weight, pretrained[name].to(weight)) for name, weight in weights)


def read_bundle(folder: Path) -> tuple[Any, Any]:
    with reporting_damage(folder / BUNDLE_SETTINGS):
        settings = _settings(folder)
        family = _family(settings)
        types = family.config.setting_types() | dict.fromkeys(family.nested_configs, dict)
        config = family.config(**_typed(settings["model"], types))
        options = _typed(settings["processor"], get_annotations(family.processor.__init__))
        check_limit(options.get("context_size", 0), MAX_OBJECTS, "objects", str(folder / BUNDLE_SETTINGS))
        text_layers = TypeAdapter(TextLayers).validate_python(settings["text_layers"]) if family.reads_text else None
    text_model = None
    with torch.random.fork_rng(devices=[]):  # Building a model draws random numbers, which belong to the caller.
        if family.reads_text:
            text_model = load_cached_first(AutoModel, config.text_model_name, num_hidden_layers=text_layers)
            options["tokenizer"] = load_cached_first(AutoTokenizer, config.text_model_name)
        model = _trained_model(family.model, config, text_model, folder)
    return model.eval(), family.processor(**options)


def _trained_model(model_class: Any, config: Any, text_model: Any, folder: Path) -> Any:
    with reporting_damage(folder, "is a damaged bundle"):
        model = model_class(config) if text_model is None else model_class.from_text_model(config, text_model)
        missing, unexpected = model.load_state_dict(load_file(folder / WEIGHTS), strict=False)
        for ids in config.class_token_ids if config.task == GROUNDING else ():
            if not 0 <= min(ids) <= max(ids) < text_model.config.vocab_size:
                raise ValueError("class_token_ids do not fit the text encoder")
    if faulty := [name for name in missing if not name.startswith(PRETRAINED)] + unexpected:
        raise InputError(f"{folder / WEIGHTS}: does not fit the model at {faulty[0]}; reinstall cot3dref")
    return model


def _settings(folder: Path) -> dict[str, Any]:
    return json.loads((folder / BUNDLE_SETTINGS).read_bytes())


def _typed(settings: dict[str, Any], types: dict[str, Any]) -> dict[str, Any]:
    return {name: TypeAdapter(types[name]).validate_python(value) for name, value in settings.items()}


def _family(settings: dict[str, Any]) -> Any:
    return FAMILIES[settings.get("model_type", CoT3DRefConfig.model_type)]  # The first bundles name none.


def _own_settings(config: Any) -> dict[str, Any]:
    return {name: getattr(config, name) for name in config.setting_types()}
