"""Training IFRP-T2P: the extractor, then the coarse stage on its instances, then the fine stage with the re-ranker."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator
from transformers import AutoModel, AutoTokenizer

from cot3dref.evaluation.localization import Row, sample_rows, score_localizer
from cot3dref.loading import load_model
from cot3dref.onednn_linear import use_onednn
from cot3dref.release.folders import save_model
from cot3dref.training.localization.batches import Descriptions, FineBatches, HintBatches
from cot3dref.training.localization.instance_cache import InstanceCache
from cot3dref.training.localization.settings import LocalizationRecipe
from cot3dref.training.loop import TrainLoop
from cot3dref.training.model_setup import model_config
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.runs import RunInputs, load_stage_weights, run_stage, save_stage_weights
from cot3dref.training.segmentation.starting_weights import copy_weights, inherited_config, load_start
from cot3dref.training.segmentation.train import train_segmenter
from cot3dref.training.sources import open_source
from dataset_scripts.cities.rows import StoredCells
from dataset_scripts.loading import available_splits
from modeling_cot3dref import SEGMENTATION, InputError, LocalizerConfig, LocalizerModel, LocalizerProcessor, MapIndex
from modeling_cot3dref.hub.pretrained import load_cached_first

COARSE_WEIGHTS = "coarse.safetensors"
SIZES = (
    *("text_model_name", "hidden_size", "num_heads", "intermediate_size", "embedding_size"),
    *("num_coarse_layers", "num_fine_layers", "relative_positions"),
)


class HeldOut(NamedTuple):
    name: str
    map: MapIndex
    rows: Sequence[Row]


def train_localizer(
    accelerator: Accelerator, recipe: LocalizationRecipe, inputs: RunInputs, folder: RunFolder
) -> dict[str, Any]:
    config, text_model, tokenizer, start = _starting_point(recipe, inputs.init_from)
    stages = folder.path / "stages"
    _check_run(recipe, inputs, config, text_model)
    [dataset], [validation_dataset] = inputs.datasets, inputs.validation_datasets
    extractor = run_stage(train_segmenter, recipe.extractor, inputs, stages / "extractor", accelerator.mixed_precision)
    torch.manual_seed(recipe.seed)
    model, processor = _new_model(config, text_model, tokenizer, extractor, accelerator.device)
    if start:
        _copy_stages(start, model, extractor)

    cache = inputs.text_cache or stages
    instances = InstanceCache(accelerator, model, processor, cache)
    rows = list(open_source(dataset, (), recipe.data, recipe.seed, False).rows())
    descriptions = Descriptions(rows, instances.of(dataset, "train"), model, processor, cache, accelerator)
    held_out = None
    if "validation" in available_splits(validation_dataset):
        rows = sample_rows(validation_dataset, "validation", recipe.validation.max_rows)
        held_out = HeldOut(Path(validation_dataset).name, instances.of(validation_dataset, "validation"), rows)

    train_coarse = partial(_train_coarse, model, processor, descriptions, held_out)
    coarse = run_stage(train_coarse, recipe.coarse, inputs, stages / "coarse", accelerator.mixed_precision)
    load_stage_weights(model.coarse, coarse / COARSE_WEIGHTS, "coarse")
    if RunFolder(coarse).results().get("extractor") != model.fingerprint(with_coarse=False):
        raise InputError(f"{coarse}: was trained on another extractor's instances; train the coarse stage anew")
    batches = FineBatches(recipe, descriptions, model.eval())
    validate = partial(_validate, model, processor, held_out, "reranked", "top1_5m")
    results = _train_part(accelerator, recipe, model, model.fine, batches, validate, folder)
    results["datasets"] = {Path(dataset).name: len(descriptions)}
    accelerator.wait_for_everyone()
    if accelerator.is_local_main_process and not inputs.text_cache:
        for path in (*descriptions.text_cache.paths, *instances.paths):
            path.unlink(missing_ok=True)
    if accelerator.is_main_process:
        folder.finish(partial(save_model, model, processor), results)
    return results


def _starting_point(recipe: LocalizationRecipe, name: str | None) -> tuple[Any, Any, Any, LocalizerModel | None]:
    """The config, text encoder and tokenizer, and the starting localizer. A segmenter starts only the extractor."""
    start, processor = load_start(name) if name else (None, None)
    if isinstance(start, LocalizerModel) and processor:
        return inherited_config(recipe, start.config, SIZES), start.text_encoder, processor.tokenizer, start
    config = model_config(recipe, LocalizerConfig)
    text_model, tokenizer = (load_cached_first(auto, config.text_model_name) for auto in (AutoModel, AutoTokenizer))
    return config, text_model, tokenizer, None


def _copy_stages(start: LocalizerModel, model: LocalizerModel, extractor_folder: Path) -> None:
    old, new = start.extractor.config, model.extractor.config
    if old.hidden_size != new.hidden_size:
        raise InputError(
            f"{extractor_folder}: its hidden_size is {new.hidden_size}, but the starting weights need {old.hidden_size}"
        )
    for trained, part in ((start.coarse, model.coarse), (start.fine, model.fine)):
        copy_weights(trained, part, old.class_names, new.class_names, {"enhance.label": 1})


def _check_run(recipe: LocalizationRecipe, inputs: RunInputs, config: LocalizerConfig, text_model: Any) -> None:
    """Before a stage takes hours."""
    if len(inputs.datasets) > 1 or len(inputs.validation_datasets) > 1 or inputs.scenes:
        raise InputError("a localizer trains on one --dataset, which may have many cities, and takes no --scenes")
    if recipe.extractor is None or recipe.coarse is None:
        raise InputError("a localizer needs both stages; give extractor and coarse their settings or a folder")
    if not isinstance(recipe.coarse, str) and recipe.coarse.model != recipe.model:
        raise InputError("coarse.model: both stages are one model; give these settings under model")
    if not hasattr(text_model, "embeddings"):
        raise InputError(f"model.text_model_name: {config.text_model_name} is not a BERT-like encoder")
    for dataset in dict.fromkeys([*inputs.datasets, *inputs.validation_datasets]):
        StoredCells(dataset, available_splits(dataset)[0], config.cell_size)


def _new_model(
    config: LocalizerConfig, text_model: Any, tokenizer: Any, extractor_folder: Path, device: torch.device
) -> tuple[LocalizerModel, LocalizerProcessor]:
    with torch.random.fork_rng(devices=[]):
        extractor, _ = load_model(extractor_folder, SEGMENTATION)
    config.extractor_config = found = extractor.config
    found.name_or_path = ""
    model = LocalizerModel.from_text_model(config, text_model)
    model.extractor.load_state_dict(extractor.state_dict())
    use_onednn(model)
    processor = LocalizerProcessor(tokenizer, config.cell_size, config.cell_stride, found.voxel_size, found.class_names)
    return model.to(device).eval(), processor


def _train_coarse(
    model: LocalizerModel,
    processor: LocalizerProcessor,
    descriptions: Descriptions,
    held_out: HeldOut | None,
    accelerator: Accelerator,
    recipe: LocalizationRecipe,
    _: RunInputs,
    folder: RunFolder,
) -> dict[str, Any]:
    validate = partial(_validate, model, processor, held_out, "retrieval", "top5")
    results = _train_part(accelerator, recipe, model, model.coarse, HintBatches(recipe, descriptions), validate, folder)
    results["extractor"] = model.fingerprint(with_coarse=False)
    if accelerator.is_main_process:
        folder.finish(partial(save_stage_weights, model.coarse, COARSE_WEIGHTS), results)
    return results


def _train_part(
    accelerator: Accelerator,
    recipe: LocalizationRecipe,
    model: LocalizerModel,
    part: torch.nn.Module,
    batches: Any,
    validate: Any,
    folder: RunFolder,
) -> dict[str, Any]:
    model.requires_grad_(False)
    part.requires_grad_(True)
    return asdict(TrainLoop(accelerator, recipe, model, batches, validate, folder).run())


def _validate(
    model: LocalizerModel, processor: LocalizerProcessor, held_out: HeldOut | None, way: str, score: str
) -> dict[str, float]:
    if held_out is None:
        return {}
    index = replace(held_out.map, embeddings=model.eval().embed_cells(held_out.map.cells))
    figures = score_localizer(model, processor, index, held_out.rows)[way]
    metrics = {f"{held_out.name}/{name}": figure["value"] for name, figure in figures.items()}
    return metrics | {f"{held_out.name}/rows": len(held_out.rows), "score": figures[score]["value"]}
