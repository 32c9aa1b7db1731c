"""The weights that ship in the package: only the tensors that we trained, in float16."""

import json
import shutil
from inspect import signature
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModel, AutoTokenizer

from modeling_cot3dref import CoT3DRefConfig, CoT3DRefModel, CoT3DRefProcessor, InputError
from modeling_cot3dref.pretrained import load_cached_first

BUNDLES = Path(__file__).parent.parent / "weights"
# Not transformers' file names, so that `from_pretrained` cannot open a bundle and make up the missing tensors.
SETTINGS, WEIGHTS = "bundle.json", "trained.safetensors"
PRETRAINED = "text_encoder.model."


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in BUNDLES.glob(f"*/{SETTINGS}"))


def write_bundle(model: CoT3DRefModel, processor: CoT3DRefProcessor, folder: Path) -> None:
    if not model.config.freeze_text_encoder:
        raise InputError("a bundle takes its text encoder from the Hub, so that must have stayed frozen")
    weights = {name: weight.half() for name, weight in model.state_dict().items() if not name.startswith(PRETRAINED)}
    save_file(weights, folder / WEIGHTS)
    settings: dict[str, Any] = {
        "model": {name: getattr(model.config, name) for name in CoT3DRefConfig.setting_types()},
        "text_layers": model.config.text_config.num_hidden_layers,
        "processor": {name: getattr(processor, name) for name in signature(CoT3DRefProcessor).parameters},
    }
    del settings["processor"]["tokenizer"]
    (folder / SETTINGS).write_text(json.dumps(settings) + "\n")
    shutil.copymode(folder / SETTINGS, folder / WEIGHTS)  # safetensors leaves it readable by its owner alone.


def read_bundle(folder: Path) -> tuple[CoT3DRefModel, CoT3DRefProcessor]:
    settings = json.loads((folder / SETTINGS).read_bytes())
    config = CoT3DRefConfig(**settings["model"])
    text_model = load_cached_first(AutoModel, config.text_model_name, num_hidden_layers=settings["text_layers"])
    with torch.random.fork_rng(devices=[]):
        model = CoT3DRefModel.from_text_model(config, text_model)
    missing, unexpected = model.load_state_dict(load_file(folder / WEIGHTS), strict=False)
    if faulty := [name for name in missing if not name.startswith(PRETRAINED)] + unexpected:
        raise InputError(f"{folder / WEIGHTS}: does not fit the model at {faulty[0]}; reinstall cot3dref")
    tokenizer = load_cached_first(AutoTokenizer, config.text_model_name)
    return model.eval(), CoT3DRefProcessor(tokenizer, **settings["processor"])
