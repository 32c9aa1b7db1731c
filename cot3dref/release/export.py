"""Any model that `load_model` opens, written as a new folder."""

import shutil
from pathlib import Path

from cot3dref.loading import load_model, model_folder
from cot3dref.release.bundles import write_bundle
from cot3dref.release.folders import save_model
from dataset_scripts.atomic_folder import CARD, atomic_folder


def export_model(name: str | Path, out: Path, overwrite: bool = False, as_bundle: bool = False) -> None:
    with atomic_folder(out, "model", overwrite) as folder:
        model, processor = load_model(name)
        (write_bundle if as_bundle else save_model)(model, processor, folder)
        if (card := model_folder(name) / CARD).is_file():
            shutil.copyfile(card, folder / CARD)
