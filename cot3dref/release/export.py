"""Any model that `load_model` opens, written as a new folder."""

from pathlib import Path

from cot3dref.loading import load_model
from cot3dref.names import model_folder
from cot3dref.release.bundles import write_bundle
from cot3dref.release.folders import save_model
from cot3dref.release.model_card import model_card
from modeling_cot3dref.storage.atomic_folder import CARD, atomic_folder, check_inputs_are_outside


def export_model(name: str | Path, out: Path, overwrite: bool = False, as_bundle: bool = False) -> None:
    check_inputs_are_outside(out, [model_folder(name)])
    with atomic_folder(out, "model", overwrite) as folder:
        model, processor = load_model(name)
        (write_bundle if as_bundle else save_model)(model, processor, folder)
        (folder / CARD).write_bytes(model_card(name, model.config))
