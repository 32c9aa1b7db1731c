"""Opening a model by its bundled name, its folder or its Hub id."""

from pathlib import Path

from safetensors import SafetensorError

from cot3dref.release.bundles import BUNDLES, SETTINGS, bundled_names, read_bundle
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefModel, CoT3DRefProcessor, InputError


def model_folder(model: str | Path) -> Path:
    """A bundled name given as text means the bundled model; `./name` or a `Path` means a folder of that name."""
    return BUNDLES / model if model in bundled_names() else Path(model)


def load_model(model: str | Path) -> tuple[CoT3DRefModel, CoT3DRefProcessor]:
    name, folder = str(model), model_folder(model)
    if (folder / SETTINGS).is_file():
        return read_bundle(folder)
    if not folder.is_dir() and (name.count("/") != 1 or name.startswith((".", "/"))):
        raise InputError(f"{name}: no such folder, and not a Hub id or one of {', '.join(bundled_names())}")
    if folder.is_dir() and not (folder / "config.json").is_file():
        raise InputError(f"{name}: holds no model (no config.json); if its training was stopped, run that again")
    if CoT3DRefConfig.get_config_dict(name)[0].get("model_type") != CoT3DRefConfig.model_type:
        raise InputError(f"{name}: is not a CoT3DRef grounding model")
    try:
        grounder, report = CoT3DRefModel.from_pretrained(name, use_safetensors=True, output_loading_info=True)
    except SafetensorError as error:
        raise InputError(f"{name}: its weights are damaged ({error})") from error
    if report["missing_keys"]:
        raise InputError(f"{name}: lacks the weight {min(report['missing_keys'])}")
    return grounder, CoT3DRefProcessor.from_pretrained(name, trust_remote_code=False)
