"""Training a grounding model, from datasets to a saved folder."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from cot3dref.release.folders import save_model
from cot3dref.training.augmentation import Augmenter
from cot3dref.training.batches import Batches
from cot3dref.training.examples import Examples
from cot3dref.training.label_noise import LabelNoise
from cot3dref.training.loop import TrainLoop
from cot3dref.training.model_setup import model_config, new_model, new_processor
from cot3dref.training.processes import start_accelerator
from cot3dref.training.recipe import Recipe
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.sources import Source, check_rooms_are_apart, open_source, pinning_rows
from cot3dref.training.text_cache import TextCache
from cot3dref.training.validation import Validator
from dataset_scripts.augment_points import ObjectBank
from dataset_scripts.loading import load_manifest
from modeling_cot3dref import CoT3DRefModel, CoT3DRefProcessor, InputError, Scene
from modeling_cot3dref.scene_inputs import name_pieces


@dataclass
class RunInputs:
    """Attributes:
    validation_datasets: By default, `datasets`.
    text_cache: A folder in which encoded sentences stay for other runs. By default they are deleted at the end.
    """

    datasets: Sequence[str]
    scenes: Sequence[str] = ()
    validation_datasets: Sequence[str] = ()
    text_cache: Path | None = None


def train_grounding(recipe: Recipe, inputs: RunInputs, output_dir: Path) -> dict[str, Any] | None:
    """Train or resume. Returns the run's figures on the main process, and None on the others."""
    accelerator = start_accelerator(recipe.mixed_precision, output_dir)
    folder = RunFolder(output_dir)
    record = {
        "recipe": asdict(recipe),
        "train_files": [load_manifest(dataset).row_files.get("train") for dataset in inputs.datasets],
        "processes": accelerator.num_processes,
    }
    for setting, section in (("workers", record["recipe"]["data"]), ("checkpoint_steps", record["recipe"])):
        del section[setting]  # They do not change the result, so a resumed run may differ in them.
    folder.check(record)
    if folder.is_finished:
        return folder.results() if accelerator.is_main_process else None
    accelerator.wait_for_everyone()
    try:
        if accelerator.is_main_process:
            folder.claim(record)
        results = _train(accelerator, recipe, inputs, folder)
        accelerator.end_training()
        return results if accelerator.is_main_process else None
    finally:
        folder.release()


def _train(accelerator: Accelerator, recipe: Recipe, inputs: RunInputs, folder: RunFolder) -> dict[str, Any]:
    config = model_config(recipe)
    reads_points = config.object_encoder == "points"
    sources = [open_source(name, inputs.scenes, recipe.data, recipe.seed, reads_points) for name in inputs.datasets]
    check_rooms_are_apart(sources, inputs.validation_datasets)
    layouts = list({scan: source.layouts[scan] for source in sources for scan in source.scan_ids}.values())

    torch.manual_seed(recipe.seed)
    processor = new_processor(recipe, config)
    model = new_model(recipe, config, processor, layouts).to(accelerator.device)
    validation_datasets = inputs.validation_datasets or inputs.datasets
    validator = Validator(accelerator, recipe.validation, model, processor, validation_datasets, inputs.scenes)
    augmenter = _augmenter(recipe, sources, layouts, reads_points)
    examples = _examples(recipe, sources, Examples(config, processor, with_mirrored=recipe.augment.mirror > 0))
    text_cache = None
    if config.freeze_text_encoder:
        _encode_names(model, processor, layouts)
        encoder = model.text_encoder.model.eval()
        text_cache = TextCache(examples.texts, encoder, inputs.text_cache or folder.path, accelerator)

    batches = Batches(recipe, sources, examples, processor, augmenter, config.num_steps, text_cache)
    accelerator.init_trackers("tensorboard")
    loop = TrainLoop(accelerator, recipe, model, batches, validator, folder)
    progress = loop.run()
    validator.calibrate(knows_absence=recipe.augment.remove_target_class > 0)

    sentences = progress.step * loop.batches_per_step * recipe.batch_size
    results = asdict(progress) | {"train_rows": len(examples), "sentences_per_second": sentences / progress.seconds}
    results["datasets"] = {Path(source.name).name: len(source.train) for source in sources}
    if accelerator.is_main_process:
        if text_cache and not inputs.text_cache:
            text_cache.path.unlink()
        folder.finish(lambda path: save_model(model, processor, path), results)
    return results


def _examples(recipe: Recipe, sources: Sequence[Source], examples: Examples) -> Examples:
    for number, source in enumerate(sources):
        examples.add(source.rows(), number, source.layouts, recipe.data.repeats)
    if recipe.data.pinning_cases:
        number = max(range(len(sources)), key=lambda number: len(sources[number].scan_ids))
        rows = pinning_rows(sources[number], recipe.data.pinning_cases, recipe.seed)
        examples.add(rows, number, sources[number].layouts, recipe.data.repeats)
    return examples


def _augmenter(recipe: Recipe, sources: Sequence[Source], layouts: Sequence[Scene], reads_points: bool) -> Augmenter:
    label_noise, bank = LabelNoise(layouts), None
    if recipe.augment.object_swap and reads_points:
        scenes = (source.scenes[scan] for source in sources for scan in source.scan_ids)
        bank = ObjectBank(scenes, recipe.data.points_per_object, seed=recipe.seed)
    if recipe.augment.predicted_labels == 1 and not reads_points and not label_noise.knows_guesses:
        raise InputError("the recipe trains on predicted labels, and the scenes have no predicted_label column")
    return Augmenter(recipe.augment, label_noise, bank)


def _encode_names(model: CoT3DRefModel, processor: CoT3DRefProcessor, layouts: Sequence[Scene]) -> None:
    """All at once, since the last digits of an encoding depend on its batch, and a resumed run must match."""
    labels = {label for scene in layouts for label in (*scene.labels, *(scene.predicted_labels or ()))}
    model.eval().text_encoder.encode_names([name_pieces(processor.tokenizer, label) for label in sorted(labels)])
