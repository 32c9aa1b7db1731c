"""The licence of trained weights, from those of their data and of the weights that they started from."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCard, ModelCard, RepoCard, hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from cot3dref.names import model_folder, without_path
from cot3dref.release.cards import read_card
from cot3dref.training.run_folder import LICENCES, RECORD, RunFolder
from dataset_scripts.loading import available_splits, dataset_file, load_manifest, load_rows
from dataset_scripts.splits import room_of
from modeling_cot3dref import InputError
from modeling_cot3dref.storage.atomic_folder import CARD

APACHE, NON_COMMERCIAL, UNKNOWN = "apache-2.0", "cc-by-nc-sa-4.0", "unknown"
Terms = tuple[str, str]  # what was used, and its licence as the Hub names it


def combined_licence(terms: Sequence[Terms]) -> str:
    """Where nothing was recorded it is the safe choice, and where terms are unknown or unlike, the owner must say."""
    stricter = {licence for _, licence in terms} - {APACHE}
    if not terms or any("-nc" in licence for licence in stricter):
        return NON_COMMERCIAL
    return UNKNOWN if len(stricter) > 1 else min(stricter, default=APACHE)


def dataset_terms(dataset: str) -> Terms:
    """Whatever is about ScanNet's rooms or KITTI-360's streets is bound by their terms, whoever wrote the words."""
    manifest, name = load_manifest(dataset), without_path(dataset)
    if manifest.name in ("city", "game") or manifest.options.get("rooms") == "generated":
        return name, APACHE
    scan_ids = (scan for split in available_splits(dataset) for scan in load_rows(dataset, split).unique("scan_id"))
    if manifest.name not in ("custom", "generated") or any(room_of(scan) != scan for scan in scan_ids):
        return name, NON_COMMERCIAL
    try:
        return name, _stated(dataset_file(dataset, CARD), DatasetCard)
    except (OSError, InputError):
        return name, UNKNOWN


def model_terms(model: str | Path) -> Terms:
    folder, name = model_folder(model), without_path(str(model))
    if (folder / RECORD).is_file() and not (folder / CARD).is_file():
        return name, combined_licence(RunFolder(folder).record().get(LICENCES, []))
    try:
        return name, _stated(own_card(model), ModelCard)
    except (OSError, ValueError):
        return name, UNKNOWN


def own_card(model: str | Path) -> Path:
    """The card that a model came with. It raises `FileNotFoundError` now or on reading if there is none."""
    folder = model_folder(model)
    try:
        return folder / CARD if isinstance(model, Path) or folder.is_dir() else Path(hf_hub_download(model, CARD))
    except EntryNotFoundError as error:
        raise FileNotFoundError(f"{model}: has no {CARD}") from error


def _stated(card: Path, card_class: type[RepoCard]) -> str:
    licence = read_card(card, card_class, str(card.parent)).data.get("license")
    return licence if isinstance(licence, str) and licence != "other" else UNKNOWN
