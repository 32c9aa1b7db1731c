"""Opening a model by its bundled name, its folder or its Hub id."""

from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedConfig

from cot3dref.names import BUNDLE_SETTINGS, bundle_folders, is_folder_or_id, model_folder, unknown_name
from cot3dref.release.bundles import read_bundle
from modeling_cot3dref import FAMILIES, InputError
from modeling_cot3dref.grounding.own_backbone import load_backbone
from modeling_cot3dref.hub.pretrained import naming_missing_model
from modeling_cot3dref.modeling_cot3dref import BACKBONES


def load_model(model: str | Path, task: str | None = None, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """The model and its processor. One for another `task` than the one given is refused."""
    folder = model_folder(model)
    if (folder / BUNDLE_SETTINGS).is_file():
        loaded, processor = read_bundle(folder)
    else:
        with naming_missing_model(str(model)):
            loaded, processor = _read_saved(str(model), folder, trust_remote_code)
    if task not in (None, loaded.config.task):
        raise InputError(f"{model}: is a {loaded.config.task} model, but this needs one for {task}")
    return loaded, processor


def register_backbone_of(model: str | Path) -> None:
    """Run the backbone's code that was saved with `model`, if any was, so that `load_model` opens it from now on."""
    if not (model_folder(model) / BUNDLE_SETTINGS).is_file() and (kind := load_backbone(model, {})):
        BACKBONES[PreTrainedConfig.get_config_dict(model)[0]["backbone"]] = kind


def _read_saved(name: str, folder: Path, trust_remote_code: bool) -> tuple[Any, Any]:
    if not is_folder_or_id(name):
        raise InputError(unknown_name(name, list(bundle_folders())))
    if folder.is_file():
        raise InputError(f"{name}: is a file; name the model's folder")
    if folder.is_dir() and not (folder / "config.json").is_file():
        raise InputError(f"{name}: holds no model (no config.json); if its training was stopped, run that again")
    family = FAMILIES.get(str(PreTrainedConfig.get_config_dict(name)[0].get("model_type")))
    if family is None:
        raise InputError(f"{name}: is not a CoT3DRef model")
    try:
        options = {"use_safetensors": True, "output_loading_info": True, "trust_remote_code": trust_remote_code}
        loaded, report = family.model.from_pretrained(name, **options)
    except SafetensorError as error:
        raise InputError(f"{name}: its weights are damaged ({error})") from error
    if report["missing_keys"]:
        raise InputError(f"{name}: lacks the weight {min(report['missing_keys'])}")
    return loaded, family.processor.from_pretrained(name, trust_remote_code=False)
