"""Running a pipeline over a dataset's split. The model gets every object of the scan and the raw sentence."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import Accelerator
from accelerate.utils import gather_object
from tqdm import tqdm

from cot3dref.evaluation.metrics import IOU_THRESHOLDS, f1_of_boxes, f1_of_ids, is_reported
from dataset_scripts.loading import draw_rows, load_rows, open_scenes
from modeling_cot3dref import GroundingPipeline, InputError, Scene
from modeling_cot3dref.grounding.results import Result
from modeling_cot3dref.scenes.box_geometry import box_ious

Row = dict[str, Any]
COPIED_COLUMNS = (
    *("id", "dataset", "scan_id", "stimulus_id", "assignmentid", "ann_id", "utterance", "target_id", "target_ids"),
    *("is_easy", "is_view_dependent", "is_unique", "correct_guess", "reference_type", "outside_benchmark", "absence"),
)
# A score tells the model that a label is a guess. This is about the classifier's accuracy on train scans.
PREDICTED_LABEL_SCORE = 0.7


@dataclass(frozen=True)
class Benchmark:
    """Attributes:
    view: Turns a true scene into what the model is shown.
    ids_join: False for detected boxes, which are compared with the target by overlap.
    """

    rows: list[Row]
    scenes: Mapping[str, Scene]
    view: Callable[[Scene], Scene] = lambda scene: scene
    ids_join: bool = True

    def with_labels(self, labels: str) -> "Benchmark":
        return replace(self, view=_with_predicted_labels) if labels == "predicted" else self

    def with_detections(self, detections: Mapping[str, Scene]) -> "Benchmark":
        return replace(self, view=lambda scene: detections[str(scene.scan_id)], ids_join=False)

    def by_scan(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, row in enumerate(self.rows):
            numbers[row["scan_id"]].append(number)
        return numbers


def _with_predicted_labels(scene: Scene) -> Scene:
    if scene.predicted_labels is None:
        raise InputError(f"{scene.scan_id}: has no predicted labels; the object table needs a predicted_label column")
    return replace(scene, labels=scene.predicted_labels, scores=np.full(len(scene), PREDICTED_LABEL_SCORE))


def open_benchmark(
    dataset: str | Path,
    split: str,
    scenes: Sequence[str | Path] = (),
    with_points: bool = False,
    max_rows: int | None = None,
) -> Benchmark:
    """With `max_rows`, a fixed random sample of the split."""
    rows = draw_rows(load_rows(dataset, split), max_rows)
    benchmark = Benchmark(rows.to_list(), open_scenes(dataset, scenes, with_points))
    if missing := [scan_id for scan_id in benchmark.by_scan() if scan_id not in benchmark.scenes]:
        raise InputError(f"{dataset}: {len(missing):,} scans of {split} are not among the scenes, such as {missing[0]}")
    return benchmark


def ground_rows(
    pipeline: GroundingPipeline, benchmark: Benchmark, accelerator: Accelerator | None = None, **options: Any
) -> Iterator[tuple[int, Scene, Result]]:
    """Each row's number, true scene and result. With several processes, each takes its share of the scans."""
    scans = list(benchmark.by_scan().items())
    if accelerator:
        scans = scans[accelerator.process_index :: accelerator.num_processes]
    for scan_id, numbers in tqdm(scans, "Grounding", unit=" scans", leave=False, disable=None):
        scene = benchmark.scenes[scan_id]
        shown = benchmark.view(scene)
        results = pipeline([_query(benchmark.rows[number], shown) for number in numbers], **options)
        yield from ((number, scene, result) for number, result in zip(numbers, results, strict=True))


def _query(row: Row, scene: Scene) -> dict[str, Any]:
    return {"scene": scene, "text": row["utterance"]} | ({"viewpoint": row["viewpoint"]} if row["viewpoint"] else {})


def predict(pipeline: GroundingPipeline, benchmark: Benchmark, accelerator: Accelerator | None = None) -> list[Row]:
    """One record for each row, in the rows' order, on every process."""
    records = [
        (number, _record(benchmark.rows[number], scene, result, benchmark))
        for number, scene, result in ground_rows(pipeline, benchmark, accelerator, top_k=0)
    ]
    return [record for _, record in sorted(gather_object(records) if accelerator else records, key=lambda r: r[0])]


def _record(row: Row, scene: Scene, result: Result, benchmark: Benchmark) -> Row:
    target = result["target"]
    record = {name: row[name] for name in COPIED_COLUMNS}
    record |= {"predicted_id": target["object_id"], "score": target["score"], "found": result["found"]}
    record |= _box_of(target) | {"unmatched": result["unmatched"]}
    record["matches"] = [{"object_id": step["object_id"]} | _box_of(step) for step in result["matches"]]
    record["chain"] = [
        {key: step[key] for key in ("object_id", "label", "phrase")} | _box_of(step) for step in result["chain"]
    ]
    if not benchmark.ids_join:
        return record | _judge_boxes(row, scene, benchmark.view(scene), result)
    return record | _judge_ids(row, result) | _judge_unmatched(row, result)


def _box_of(step: Mapping[str, Any]) -> Row:
    return {key: step[key] for key in ("box", "yaw") if key in step}


def _judge_boxes(row: Row, scene: Scene, shown: Scene, result: Result) -> Row:
    true_boxes = scene.aligned_boxes[[scene.index_of(target_id) for target_id in row["target_ids"]]]
    boxes = shown.aligned_boxes[[shown.index_of(step["object_id"]) for step in (result["target"], *result["matches"])]]
    ious = box_ious(boxes[:, None], true_boxes[None])
    f1s = {f"f1_iou_{threshold}": f1_of_boxes(ious[1:], threshold) for threshold in IOU_THRESHOLDS}
    return {"iou": float(ious[0].max(initial=0))} | f1s


def _judge_ids(row: Row, result: Result) -> Row:
    targets = set(map(str, row["target_ids"]))
    chosen = {str(step["object_id"]) for step in result["chain"][:-1]}
    anchors = {frozenset(map(str, ids)) for ids in row["anchor_candidates"] if ids and row["target_id"] not in ids}
    return {
        "correct": str(result["target"]["object_id"]) in targets,
        "f1": f1_of_ids({str(step["object_id"]) for step in result["matches"]}, targets),
        "chain_source": row["chain_source"],
        "anchors_found": sorted(not chosen.isdisjoint(anchor) for anchor in anchors),
        "anchors_right": sorted(any(object_id in anchor for anchor in anchors) for object_id in chosen),
    }


def _judge_unmatched(row: Row, result: Result) -> Row:
    """For each of the row's unmatched spans, whether the answer names it."""
    outcomes: Row = {"unmatched_target_reported": [], "unmatched_others_reported": []}
    for start, end in row["unmatched_spans"]:
        kind = "target" if [start, end] == row["target_span"] else "others"
        outcomes[f"unmatched_{kind}_reported"].append(is_reported(row["utterance"][start:end], result["unmatched"]))
    return outcomes
