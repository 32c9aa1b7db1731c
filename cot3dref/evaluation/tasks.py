"""Scoring a model of any task on a dataset's split."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

from cot3dref.evaluation.detections import load_detections
from cot3dref.evaluation.instances import score_segmenter, split_scans
from cot3dref.evaluation.localization import index_split, sample_rows, score_localizer
from cot3dref.evaluation.metrics import summarize
from cot3dref.evaluation.predictions import open_benchmark, predict
from dataset_scripts.loading import check_has_rooms
from modeling_cot3dref import GROUNDING, LOCALIZATION, SEGMENTATION, InputError
from modeling_cot3dref.storage.files import write_whole

OPTIONS = {
    GROUNDING: {"scenes", "labels", "detections", "classes", "predictions"},
    SEGMENTATION: {"scenes"},
    LOCALIZATION: {"instances"},
}


@dataclass(frozen=True)
class Options:
    """Those of `cot3dref evaluate` that only some tasks take."""

    scenes: tuple[Path, ...] = ()
    labels: str = "true"
    detections: Path | None = None
    classes: Path | None = None
    predictions: Path | None = None
    instances: str = "predicted"


class Report(NamedTuple):
    """`figures` are by group and name, each with its `value` and the `count` that it is a share of."""

    model_sees: str
    rows: int
    figures: dict[str, dict[str, dict[str, Any]]]


def evaluate(pipeline: Any, dataset: str, split: str, max_rows: int | None, options: Options) -> Report:
    task = pipeline.model.config.task
    for field in fields(options):
        if getattr(options, field.name) != field.default and field.name not in OPTIONS[task]:
            raise InputError(f"--{field.name} does not apply to a {task} model")
    score = {GROUNDING: _grounding, SEGMENTATION: _segmentation, LOCALIZATION: _localization}[task]
    return score(pipeline, dataset, split, max_rows, options)


def _grounding(pipeline: Any, dataset: str, split: str, max_rows: int | None, options: Options) -> Report:
    check_has_rooms(dataset)
    if options.classes and not options.detections:
        raise InputError("--classes names the labels of --detections; pass both or neither")
    reads_points = pipeline.processor.object_encoder == "points"
    if reads_points and options.labels == "predicted":
        raise InputError("the model reads points, so --labels does not apply")
    benchmark = open_benchmark(dataset, split, options.scenes, reads_points, max_rows).with_labels(options.labels)
    if options.detections:
        detections = load_detections(options.detections, benchmark.by_scan(), options.scenes, options.classes)
        benchmark = benchmark.with_detections(detections)
    records = predict(pipeline, benchmark)
    if options.predictions:
        write_whole(options.predictions, "".join(f"{json.dumps(record)}\n" for record in records).encode())
    sees = "points" if reads_points else f"{options.labels} labels"
    if options.detections:
        sees = "points of detected objects" if reads_points else "detected boxes"
    return Report(sees, len(records), summarize(records))


def _segmentation(pipeline: Any, dataset: str, split: str, max_rows: int | None, options: Options) -> Report:
    scans = split_scans(dataset, split, options.scenes, max_rows)
    return Report(
        "raw points", len(scans), {"instances": score_segmenter(pipeline.model, pipeline.processor, scans.values())}
    )


def _localization(pipeline: Any, dataset: str, split: str, max_rows: int | None, options: Options) -> Report:
    model, processor, is_given = pipeline.model, pipeline.processor, options.instances == "true"
    index, rows = index_split(model, processor, dataset, split, is_given), sample_rows(dataset, split, max_rows)
    sees = f"{'true instances' if is_given else 'raw points'} of {len(index):,} cells"
    return Report(sees, len(rows), score_localizer(model, processor, index, rows))
