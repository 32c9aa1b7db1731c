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

from dataset_scripts.loading import draw_rows, load_rows, open_scenes
from modeling_cot3dref import GroundingPipeline, InputError, Scene
from modeling_cot3dref.grounding.results import Result
from modeling_cot3dref.scenes.box_geometry import box_ious

Row = dict[str, Any]
COPIED_COLUMNS = "id scan_id utterance target_id is_easy is_view_dependent is_unique correct_guess reference_type"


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
    return replace(scene, labels=scene.predicted_labels)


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
        results = pipeline([{"scene": shown, "text": benchmark.rows[n]["utterance"]} for n in numbers], **options)
        yield from ((number, scene, result) for number, result in zip(numbers, results, strict=True))


def predict(pipeline: GroundingPipeline, benchmark: Benchmark, accelerator: Accelerator | None = None) -> list[Row]:
    """One record for each row, in the rows' order, on every process."""
    records = [
        (number, _record(benchmark.rows[number], scene, result, benchmark.ids_join))
        for number, scene, result in ground_rows(pipeline, benchmark, accelerator, top_k=0)
    ]
    return [record for _, record in sorted(gather_object(records) if accelerator else records, key=lambda r: r[0])]


def _record(row: Row, scene: Scene, result: Result, ids_join: bool) -> Row:
    target = result["target"]
    record = {name: row[name] for name in COPIED_COLUMNS.split()}
    record |= {"predicted_id": target["object_id"], "score": target["score"], "found": result["found"]}
    record["chain"] = [{key: step[key] for key in ("object_id", "label", "phrase")} for step in result["chain"]]
    if not ids_join:
        true_box = scene.boxes[scene.index_of(row["target_id"])]
        return record | {"iou": float(box_ious(np.array(target["box"]), true_box))}
    record["correct"] = str(target["object_id"]) == str(row["target_id"])
    chosen = {str(step["object_id"]) for step in result["chain"][:-1]}
    anchors = {frozenset(map(str, ids)) for ids in row["anchor_candidates"] if ids and row["target_id"] not in ids}
    record["chain_source"] = row["chain_source"]
    record["anchors_found"] = sorted(not chosen.isdisjoint(anchor) for anchor in anchors)
    record["anchors_right"] = sorted(any(object_id in anchor for anchor in anchors) for object_id in chosen)
    return record
