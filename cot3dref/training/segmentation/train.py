"""Training the instance query extractor on scans whose points have instance ids."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator

from cot3dref.evaluation.instances import raw_inputs, score_segmenter, split_scans
from cot3dref.onednn_linear import use_onednn
from cot3dref.release.folders import save_model
from cot3dref.training.loop import TrainLoop
from cot3dref.training.model_setup import commonest_classes, model_config
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.runs import RunInputs
from cot3dref.training.segmentation.batches import ScanBatches
from cot3dref.training.segmentation.settings import SegmentationRecipe
from cot3dref.training.segmentation.starting_weights import copy_weights, inherited_config, load_start
from cot3dref.training.sources import check_rooms_are_apart, open_source
from dataset_scripts.loading import ScanSubset, available_splits
from modeling_cot3dref import InputError, Scene, SegmenterConfig, SegmenterModel, SegmenterProcessor
from modeling_cot3dref.grounding.label_inputs import UNKNOWN_LABEL

SIZES = ("widths", "depths", "hidden_size", "num_heads", "intermediate_size")
FIRST_CLASS_ROWS = {"voter.guesses": 0, "decoder.classifier": 0}


def train_segmenter(
    accelerator: Accelerator, recipe: SegmentationRecipe, inputs: RunInputs, folder: RunFolder
) -> dict[str, Any]:
    start = _starting_segmenter(inputs.init_from) if inputs.init_from else None
    config = inherited_config(recipe, start.config, SIZES) if start else model_config(recipe, SegmenterConfig)
    sources = [open_source(name, inputs.scenes, recipe.data, recipe.seed, True) for name in inputs.datasets]
    check_rooms_are_apart(sources, inputs.validation_datasets)
    for source in sources:
        if source.scenes[source.scan_ids[0]].points is None:
            raise InputError(f"{source.name}: its scenes have no points; build it from scans or point clouds")
    layouts = ScanSubset((source.layouts, source.scan_ids) for source in sources)
    known = start.config.class_names if start else []
    config.class_names = sorted({*known, *commonest_classes(layouts.values(), recipe.data.max_classes), UNKNOWN_LABEL})
    torch.manual_seed(recipe.seed)
    model = SegmenterModel(config).to(accelerator.device)
    use_onednn(model)
    if start:
        copy_weights(start, model, known, config.class_names, FIRST_CLASS_ROWS)
    processor = SegmenterProcessor.for_config(config)
    held_out = {
        Path(name).name: split_scans(name, "validation", inputs.scenes, recipe.validation.max_rows)
        for name in inputs.validation_datasets
        if "validation" in available_splits(name)
    }
    for scans in held_out.values():
        for scan in scans.values():
            raw_inputs(processor, scan)  # One that cannot be scored is refused before training.
    validate = partial(_validate, model, processor, held_out)
    results = asdict(
        TrainLoop(accelerator, recipe, model, ScanBatches(recipe, sources, processor), validate, folder).run()
    )
    results["datasets"] = {Path(source.name).name: len(source.scan_ids) for source in sources}
    if accelerator.is_main_process:
        folder.finish(partial(save_model, model, processor), results)
    return results


def _starting_segmenter(name: str) -> SegmenterModel:
    model, _ = load_start(name)
    return model if isinstance(model, SegmenterModel) else model.extractor


def _validate(
    model: SegmenterModel, processor: SegmenterProcessor, held_out: Mapping[str, Mapping[str, Scene]]
) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for name, scans in held_out.items():
        figures = score_segmenter(model.eval(), processor, scans.values())
        metrics |= {f"{name}/{figure}": value["value"] for figure, value in figures.items()}
        metrics[f"{name}/rows"] = len(scans)
    scores: Sequence[float] = [metrics[f"{name}/ap50"] for name in held_out]
    return metrics | {"score": sum(scores) / len(scores)} if scores else {}
