"""Scoring a localizer by KITTI360Pose's protocol: the map is every cell of the split, all its cities together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.stats import hypergeom

from dataset_scripts.cities.rows import StoredCells
from dataset_scripts.loading import draw_rows, load_rows
from modeling_cot3dref import LocalizerModel, LocalizerProcessor, MapIndex
from modeling_cot3dref.grounding.label_inputs import UNKNOWN_LABEL
from modeling_cot3dref.localization.map_cutting import MapCell
from modeling_cot3dref.localization.map_index import index_cells
from modeling_cot3dref.localization.results import Candidates
from modeling_cot3dref.processing_segmenter import SegmenterInputs, thinned
from modeling_cot3dref.segmentation.instances import Instances, measure_instances

Row = dict[str, Any]
TOP, WITHIN, RETRIEVED = (1, 5, 10), (5, 10, 15), (1, 3, 5)
ROWS_AT_ONCE = 8


def sample_rows(dataset: str, split: str, most: int | None) -> list[Row]:
    """All descriptions of a split, or a fixed sample of them."""
    return draw_rows(load_rows(dataset, split), most).to_list()


def index_split(
    model: LocalizerModel, processor: LocalizerProcessor, dataset: str, split: str, true_instances: bool = False
) -> MapIndex:
    finder = partial(_true_instances, model.extractor.config) if true_instances else None
    return index_cells(model, processor, StoredCells(dataset, split, processor.cell_size), finder)


def _true_instances(config: Any, inputs: SegmenterInputs, cells: Sequence[MapCell]) -> list[Instances]:
    """The largest first. They have no query, which the model is trained to do without."""
    classes, found = {name: number for number, name in enumerate(config.class_names)}, []
    clouds = inputs["points"].split(inputs["counts"].tolist())
    for cell, points, thinned_rows in zip(cells, clouds, inputs.thinned_rows, strict=True):
        assert cell.truth is not None
        truth = cell.truth.select(np.argsort([-len(rows) for rows in cell.truth.object_point_indices], kind="stable"))
        labels = torch.tensor([classes.get(label, classes[UNKNOWN_LABEL]) for label in truth.labels])
        owners = thinned(truth.point_objects, thinned_rows)
        queries = torch.zeros(len(labels), config.hidden_size)
        found.append(measure_instances(queries, labels, torch.ones(len(labels)), points, owners))
    return found


@torch.no_grad()
def score_localizer(
    model: LocalizerModel, processor: LocalizerProcessor, index: MapIndex, rows: Sequence[Row]
) -> dict[str, dict[str, dict[str, Any]]]:
    """Localization recall of the whole model and of three lesser ways, and the coarse stage's retrieval recall."""
    hits: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    cities, centres = np.array(index.cities), index.centres[:, :2].numpy()
    for row, found in zip(rows, _candidates(model, processor, index, rows), strict=True):
        errors = _errors(row, found.positions, found.cities)
        ways = {
            "reranked": errors[found.reranked(max(TOP))],
            "without_reranking": errors,
            "cell_centres": _errors(row, found.centres, found.cities),
        }
        to_every_cell = _errors(row, centres, cities)
        for count in TOP:
            for metres in WITHIN:
                for way, ranked in ways.items():
                    hits[way][f"top{count}_{metres}m"].append(ranked[:count].min() <= metres)
                hits["chance"][f"top{count}_{metres}m"].append((to_every_cell <= metres).sum())
        retrieved = [index.cell_ids[cell] for cell in found.cells]
        for count in sorted({*RETRIEVED, len(retrieved)}):
            hits["retrieval"][f"top{count}"].append(row["scan_id"] in retrieved[:count])
    for count in TOP:
        for name in (f"top{count}_{metres}m" for metres in WITHIN):
            # The centres of that many cells, drawn at random.
            hits["chance"][name] = hypergeom.sf(0, len(index), hits["chance"][name], min(count, len(index)))
    return {
        way: {name: {"value": float(np.mean(values)), "count": len(rows)} for name, values in figures.items()}
        for way, figures in hits.items()
    }


def _candidates(
    model: LocalizerModel, processor: LocalizerProcessor, index: MapIndex, rows: Sequence[Row]
) -> Iterator[Candidates]:
    for start in range(0, len(rows), ROWS_AT_ONCE):
        inputs = processor([row["text"] for row in rows[start : start + ROWS_AT_ONCE]]).to(model.device)
        outputs = model(**inputs, cells=index.cells, cell_embeddings=index.embeddings)
        yield from (Candidates(outputs, number, index, processor.cell_stride) for number in range(len(inputs.texts)))


def _errors(row: Row, positions: np.ndarray, cities: np.ndarray) -> np.ndarray:
    """A position in another city is always wrong."""
    return np.where(cities == row["city"], np.linalg.norm(positions - row["position"][:2], axis=1), np.inf)
