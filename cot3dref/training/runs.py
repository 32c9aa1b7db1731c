"""A run and its stages: each has a folder, resumes there, and is not trained twice."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from cot3dref.release.licences import Terms, dataset_terms, model_terms
from cot3dref.training.machines import check_all_agree, from_main, share_folder
from cot3dref.training.processes import start_accelerator
from cot3dref.training.run_folder import LICENCES, RunFolder
from cot3dref.training.settings import Recipe
from dataset_scripts.loading import load_manifest
from modeling_cot3dref import InputError

FREE_TO_CHANGE = ("workers", "checkpoint_steps", "compile")  # when a run is resumed


@dataclass
class RunInputs:
    """Attributes:
    validation_datasets: By default, `datasets`.
    text_cache: A folder in which encoded sentences and cells stay for other runs. By default they are deleted.
    init_from: The bundled name, folder or Hub id of a model to start from. By default, training starts afresh.
    report_to: Accelerate's trackers that get the curves, besides TensorBoard.
    device: By default, Accelerate's choice.
    """

    datasets: Sequence[str]
    scenes: Sequence[str] = ()
    validation_datasets: Sequence[str] = ()
    text_cache: Path | None = None
    init_from: str | None = None
    report_to: Sequence[str] = ()
    device: str | None = None

    def __post_init__(self) -> None:
        self.validation_datasets = self.validation_datasets or self.datasets


def run_training(train: Callable, recipe: Recipe, inputs: RunInputs, output_dir: Path) -> dict[str, Any] | None:
    """Train or resume. Returns the run's figures on the main process, and None on the others."""
    inputs = replace(inputs, init_from=inputs.init_from or recipe.init_from)
    accelerator = start_accelerator(recipe.mixed_precision, output_dir, inputs.report_to, inputs.device)
    results = _run(train, accelerator, recipe, inputs, RunFolder(output_dir))
    return results if accelerator.is_main_process else None


def _run(
    train: Callable, accelerator: Accelerator, recipe: Recipe, inputs: RunInputs, folder: RunFolder
) -> dict[str, Any]:
    record = {
        "recipe": asdict(
            recipe, dict_factory=lambda items: {name: x for name, x in items if name not in FREE_TO_CHANGE}
        ),
        "train_files": [load_manifest(dataset).row_files.get("train") for dataset in inputs.datasets],
        "processes": accelerator.num_processes,
    } | ({"init_from": inputs.init_from} if inputs.init_from else {})
    check_all_agree(accelerator, record["train_files"], "the machines have different datasets; copy one build to all")

    def results_or_claim() -> dict[str, Any] | None:
        folder.check(record)
        if folder.is_finished:
            return folder.results()
        folder.claim(record | {LICENCES: _licences(recipe, inputs)})
        return None

    try:
        return from_main(accelerator, results_or_claim) or train(accelerator, recipe, inputs, folder)
    finally:
        folder.release()


def _licences(recipe: Recipe, inputs: RunInputs) -> list[Terms]:
    stages = [getattr(recipe, name) for name in recipe.stage_rules]
    starts = filter(None, [inputs.init_from, *(Path(stage) for stage in stages if isinstance(stage, str))])
    datasets = dict.fromkeys([*inputs.datasets, *inputs.validation_datasets])
    return [*map(dataset_terms, datasets), *map(model_terms, starts)]


def run_stage(train: Callable, stage: Recipe | str, inputs: RunInputs, path: Path, precision: str) -> Path:
    """The folder of a finished stage. All stages of a run share one precision."""
    if isinstance(stage, str):
        return Path(stage)
    accelerator = start_accelerator(precision, path, inputs.report_to, inputs.device)
    _run(train, accelerator, stage, inputs, RunFolder(path))
    share_folder(accelerator, path)
    return path


def save_stage_weights(part: nn.Module, name: str, folder: Path) -> None:
    folder.mkdir()
    (folder / name).write_bytes(save(part.state_dict()))


def load_stage_weights(part: nn.Module, path: Path, stage: str) -> None:
    try:
        part.load_state_dict(load_file(path))
    except (SafetensorError, OSError):
        raise InputError(f"{path.parent}: is not the folder of a {stage} stage; it has no whole {path.name}") from None
    except RuntimeError:
        raise InputError(f"{path.parent}: its {stage} stage does not fit this model's sizes") from None
