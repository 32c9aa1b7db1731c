"""A run and its stages: each has a folder, resumes there, and is not trained twice."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from cot3dref.training.processes import start_accelerator
from cot3dref.training.run_folder import RunFolder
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
    """

    datasets: Sequence[str]
    scenes: Sequence[str] = ()
    validation_datasets: Sequence[str] = ()
    text_cache: Path | None = None
    init_from: str | None = None

    def __post_init__(self) -> None:
        self.validation_datasets = self.validation_datasets or self.datasets


def run_training(train: Callable, recipe: Recipe, inputs: RunInputs, output_dir: Path) -> dict[str, Any] | None:
    """Train or resume. Returns the run's figures on the main process, and None on the others."""
    accelerator = start_accelerator(recipe.mixed_precision, output_dir)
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
    folder.check(record)
    if folder.is_finished:
        return folder.results()
    accelerator.wait_for_everyone()
    try:
        if accelerator.is_main_process:
            folder.claim(record)
        return train(accelerator, recipe, inputs, folder)
    finally:
        folder.release()


def run_stage(train: Callable, stage: Recipe | str, inputs: RunInputs, path: Path, precision: str) -> Path:
    """The folder of a finished stage. All stages of a run share one precision."""
    if isinstance(stage, str):
        return Path(stage)
    accelerator = start_accelerator(precision, path)
    _run(train, accelerator, stage, inputs, RunFolder(path))
    accelerator.wait_for_everyone()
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
