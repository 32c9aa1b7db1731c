"""What goes into a published model, dataset or Space. Each function fills an empty folder."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import requires
from pathlib import Path

from huggingface_hub import DatasetCard

from cot3dref import BUNDLES, DEFAULT_SEGMENTER
from cot3dref.demo.offer import offered_models
from cot3dref.loading import load_model
from cot3dref.names import without_path
from cot3dref.release.bundles import bundled_names
from cot3dref.release.cards import read_card
from cot3dref.release.folders import save_model
from cot3dref.release.model_card import model_card
from dataset_scripts.loading import dataset_file, load_manifest, open_scenes
from dataset_scripts.splits import is_scannet
from dataset_scripts.storage.card import NO_SCENES_CONFIG, SCENES_CONFIG
from modeling_cot3dref import FAMILIES, InputError
from modeling_cot3dref.storage.atomic_folder import CARD

INSTALLED = Path(__file__).parents[2]
PACKAGES = ("cot3dref", "dataset_scripts", "modeling_cot3dref")
SOURCE_SUFFIXES = (".py", ".js", ".css", ".json", ".yaml", ".txt")
SPACE_FILES = ("app.py", CARD)


def stage_model(name: str | Path, folder: Path) -> None:
    """Saved anew, so that nothing else in a training run's folder can go along."""
    model, processor = load_model(name)
    if FAMILIES[(config := model.config).model_type].reads_text:
        config.text_config.name_or_path = config.text_model_name = without_path(config.text_model_name)
    save_model(model, processor, folder)
    (folder / CARD).write_bytes(model_card(name, model.config))


def stage_dataset(dataset: str | Path, folder: Path, with_scenes: bool = False) -> None:
    """The card keeps whatever its owner has added to it."""
    manifest = load_manifest(dataset)
    card = read_card(dataset_file(dataset, CARD), DatasetCard, str(dataset))
    if manifest.cell_file and not with_scenes:
        raise InputError(f"{dataset}: its descriptions are of no use without its cells; pass --with-scenes")
    if not with_scenes:
        configs = card.data.get("configs", [])
        card.data["configs"] = [config for config in configs if config["config_name"] != "scenes"]
        card.text = card.text.replace(SCENES_CONFIG.format(count=manifest.scene_count), NO_SCENES_CONFIG)
        manifest = replace(manifest, scene_files=[])
    elif any(map(is_scannet, open_scenes(dataset, with_points=False))):
        raise InputError(f"{dataset}: has ScanNet's rooms, whose terms forbid passing them on; leave out --with-scenes")
    for name in filter(None, (*manifest.row_files.values(), *manifest.scene_files, manifest.cell_file)):
        _copy(dataset_file(dataset, name), folder / name)
    manifest.save(folder)
    card.save(folder / CARD)


def stage_space(models: Sequence[str], folder: Path) -> None:
    """The app with our packages beside it. Bundled models and folders are copied in; Hub ids stay ids."""
    tabs = offered_models(models).values()  # A mistyped id fails here, not in the Space's log.
    for name in SPACE_FILES:
        _copy(INSTALLED / "space" / name, folder / name)
    for package in PACKAGES:
        for path in (INSTALLED / package).rglob("*"):
            if path.suffix in SOURCE_SUFFIXES and not path.is_relative_to(BUNDLES):
                _copy(path, folder / path.relative_to(INSTALLED))
    offered = [_offer(model, name, folder) for tab in tabs for name, model in tab.items()]
    _offer(DEFAULT_SEGMENTER, DEFAULT_SEGMENTER, folder)  # It finds the objects in an uploaded raw scan.
    (folder / "models.json").write_text(json.dumps(offered) + "\n")
    # Gradio is not among these: a Space takes it from its card's `sdk_version`.
    listed = (requirement.removesuffix('; extra == "clouds"') for requirement in requires("cot3dref") or ())
    needed = [requirement for requirement in listed if "extra ==" not in requirement]
    (folder / "requirements.txt").write_text("\n".join(needed) + "\n")


def _offer(model: str, name: str, space: Path) -> str:
    """Returns what the Space should call the model."""
    if model in bundled_names():
        shutil.copytree(BUNDLES / model, space / BUNDLES.relative_to(INSTALLED) / model)
    elif Path(model).is_dir():
        stage_model(model, space / "models" / name)
        return f"./models/{name}"
    return model


def _copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)
