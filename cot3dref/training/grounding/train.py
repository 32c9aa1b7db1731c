"""Training a grounding model, from datasets to a saved folder."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from cot3dref.onednn_linear import use_onednn
from cot3dref.release.folders import save_model
from cot3dref.training.grounding.augmentation import new_augmenter
from cot3dref.training.grounding.batches import Batches
from cot3dref.training.grounding.examples import Examples
from cot3dref.training.grounding.image_features import prepare_image_features
from cot3dref.training.grounding.name_lessons import NameLessons
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.grounding.stages import check_stages, run_stages
from cot3dref.training.grounding.starting_weights import StartingModel
from cot3dref.training.grounding.validation import Validator
from cot3dref.training.loop import TrainLoop, own_loss
from cot3dref.training.model_setup import compile_parts, model_config, new_model, new_processor
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.runs import RunInputs
from cot3dref.training.sources import Source, exact_label_rows, open_rooms, pinning_rows
from cot3dref.training.text_cache import TextCache
from dataset_scripts.lexicon import other_labels
from modeling_cot3dref import CoT3DRefModel, CoT3DRefProcessor
from modeling_cot3dref.grounding.label_inputs import name_pieces
from modeling_cot3dref.scenes.scene import class_name


def train_grounder(
    accelerator: Accelerator, recipe: GroundingRecipe, inputs: RunInputs, folder: RunFolder
) -> dict[str, Any]:
    start = StartingModel(inputs.init_from, recipe) if inputs.init_from else None
    config = start.config if start else model_config(recipe)
    check_stages(recipe, config, is_pretrained=start is not None)
    reads_points = config.object_encoder == "points"
    sources, scenes, layouts_by_scan = open_rooms(recipe, inputs, reads_points)
    layouts, processor = list(layouts_by_scan.values()), start.processor if start else new_processor(recipe, config)
    image_features = prepare_image_features(accelerator, recipe, config, processor, scenes, layouts_by_scan, folder)
    config.image_feature_size = image_features.size if image_features else 0

    torch.manual_seed(recipe.seed)
    model = start.model_for(layouts) if start else new_model(recipe, config, processor, layouts)
    use_onednn(model.to(accelerator.device))
    teacher = run_stages(accelerator, recipe, inputs, folder, model, train_teacher=train_grounder)
    validator = Validator(accelerator, recipe.validation, model, processor, inputs.validation_datasets, inputs.scenes)
    augmenter = new_augmenter(recipe, sources, layouts, config)
    examples = _examples(recipe, sources, Examples(config, processor, with_mirrored=recipe.augment.mirror > 0))
    labels = {label for scene in layouts for label in (*scene.labels, *(scene.predicted_labels or ()))}
    name_lessons = NameLessons(labels) if config.name_adapter_size else None
    rooms = {room for scene in layouts for room in scene.rooms or ()}
    names = rooms | set(map(class_name, labels)) if config.scene_context else set(labels)
    if recipe.augment.other_names:
        names |= {name for label in labels for name in other_labels(label)}
    text_cache = None
    if config.freeze_text_encoder:
        _encode_names(model, processor, [*names, *(name_lessons.names if name_lessons else ())])
        encoder = model.text_encoder.model.eval()
        text_cache = TextCache(examples.texts, encoder, inputs.text_cache or folder.path, accelerator)
    if teacher:
        with torch.no_grad():
            _encode_names(teacher.model, teacher.processor, names)

    extras = text_cache, image_features, teacher.processor if teacher else None, name_lessons
    batches = Batches(recipe, sources, examples, processor, augmenter, config.num_steps, *extras)
    compile_parts(model, recipe)
    loop = TrainLoop(accelerator, recipe, model, batches, validator, folder, teacher or own_loss)
    progress = loop.run()
    validator.calibrate(recipe.augment.remove_target_class > 0, is_calibrated=bool(start and start.is_calibrated))

    sentences = progress.step * loop.batches_per_step * recipe.batch_size
    results = asdict(progress) | {"train_rows": len(examples), "sentences_per_second": sentences / progress.seconds}
    results["datasets"] = {Path(source.name).name: len(source.train) for source in sources}
    if accelerator.is_main_process:
        for path in text_cache.paths if text_cache and not inputs.text_cache else ():
            path.unlink()
        folder.finish(lambda path: save_model(model, processor, path), results)
    return results


def _examples(recipe: GroundingRecipe, sources: Sequence[Source], examples: Examples) -> Examples:
    for number, source in enumerate(sources):
        examples.add(source.rows(), number, source.layouts, recipe.data.repeats)
    widest = max(range(len(sources)), key=lambda number: len(sources[number].scan_ids))
    for make, count in ((pinning_rows, recipe.data.pinning_cases), (exact_label_rows, recipe.data.exact_label_cases)):
        if count:
            examples.add(
                make(sources[widest], count, recipe.seed), widest, sources[widest].layouts, recipe.data.repeats
            )
    return examples


def _encode_names(model: CoT3DRefModel, processor: CoT3DRefProcessor, names: Iterable[str]) -> None:
    """All at once, since the last digits of an encoding depend on its batch, and a resumed run must match."""
    model.eval().text_encoder.encode_names([name_pieces(processor.tokenizer, name) for name in sorted(names)])
