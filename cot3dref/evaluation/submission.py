"""The file that ScanRefer's online benchmark scores: a box for each description of its test set."""

from pathlib import Path
from typing import Any

import numpy as np

from cot3dref.evaluation.predictions import Benchmark, ground_rows
from dataset_scripts.sources.annotation_table import read_table_rows
from modeling_cot3dref import GroundingPipeline

KEYS = ("scene_id", "object_id", "ann_id")
# In the benchmark's order: round the top, then round the bottom.
CORNERS = np.array([(x, y, z) for z in (1, -1) for x, y in ((1, 1), (1, -1), (-1, -1), (-1, 1))]) / 2


def read_questions(path: Path) -> list[dict[str, Any]]:
    """`object_id` only names the row, and `object_name` is not read: the model sees neither."""
    return [
        {"scan_id": row.text("scene_id"), "utterance": row.utterance("description"), "viewpoint": None}
        | {"keys": {key: row.cells[key] for key in KEYS if row.has(key)}}
        for row in read_table_rows(path, ["scene_id", "ann_id", "description"])
    ]


def scanrefer_submission(pipeline: GroundingPipeline, benchmark: Benchmark) -> list[dict[str, Any]]:
    """The best box, in the rows' order. The benchmark takes no "not found", and only axis-aligned boxes."""
    boxes = {
        number: scene.aligned_boxes[scene.index_of(result["target"]["object_id"])]
        for number, scene, result in ground_rows(pipeline, benchmark, top_k=0)
    }
    return [
        row["keys"] | {"bbox": (boxes[number][:3] + CORNERS * boxes[number][3:]).tolist()}
        for number, row in enumerate(benchmark.rows)
    ]
