"""A map and an answer, as the JSON that the map's viewer draws."""

import base64
from typing import Any

import numpy as np

from modeling_cot3dref import LocalizationPipeline, MapIndex
from modeling_cot3dref.localization.map_index import EMPTY, FIRST_CLASS, PICTURE_SIZE

RETRIEVED_CELLS = 10


def map_data(locate: LocalizationPipeline, index: MapIndex) -> dict[str, Any]:
    """`pixels` are bytes (N, 16, 16, 2): each cell's middle from north-west to south-east, as kind and brightness."""
    pictures = index.pictures.numpy().swapaxes(1, 2)[:, ::-1]
    pixels = np.stack([pictures[..., 3], pictures[..., :3].max(-1)], axis=-1)
    counts = np.bincount(pixels[..., 0].ravel(), minlength=256)
    names = {FIRST_CLASS + number: name for number, name in enumerate(locate.processor.class_names)}
    kinds = [kind for kind in np.argsort(-counts, kind="stable").tolist() if counts[kind] and kind != EMPTY]
    return {
        "cellSize": locate.processor.cell_size,
        "stride": locate.processor.cell_stride,
        "pixelsAcross": PICTURE_SIZE,
        "centres": index.centres[:, :2].numpy().round(2).tolist(),
        "cities": index.cities,
        "pixels": base64.b64encode(pixels.tobytes()).decode(),
        "legend": [{"kind": kind, "name": names.get(kind, "no instance")} for kind in kinds],
    }


def answer_data(locate: LocalizationPipeline, index: MapIndex, text: str) -> dict[str, Any]:
    """The pipeline's result, the coarse stage's first cells, and the point that each hint's number is tied to."""
    forwarded = locate.forward(locate.preprocess({"map": index, "text": text}, {}))
    result = locate.postprocess(forwarded)
    coarse = locate.postprocess(forwarded, top_k=RETRIEVED_CELLS - 1, rerank=False)
    return {
        "result": result,
        "retrieved": [
            {key: cell[key] for key in ("city", "cell_center")} for cell in (coarse, *coarse["alternatives"])
        ],
        "ties": tie_points(index, result, locate.processor.class_names, locate.processor.cell_stride),
    }


def tie_points(index: MapIndex, result: dict[str, Any], class_names: list[str], stride: float) -> list[Any]:
    """For each hint, its class's nearest pixel in its box, since the middle of a road's box may be off the road."""
    steps = ((np.arange(PICTURE_SIZE) + 0.5) / PICTURE_SIZE - 0.5) * stride
    centres, kinds = index.centres[:, :2].numpy(), index.pictures[..., 3].numpy()
    in_city = np.array(index.cities) == result["city"]

    def tie(label: str, middle: np.ndarray, size: np.ndarray) -> list[float]:
        cells = np.flatnonzero(in_city & (np.abs(centres - middle) <= (size + stride) / 2).all(1))
        cell, x, y = np.nonzero(kinds[cells] == FIRST_CLASS + class_names.index(label))
        points = centres[cells[cell]] + np.column_stack([steps[x], steps[y]])
        points = points[(np.abs(points - middle) <= size / 2).all(1)]
        nearest = min(points, key=lambda point: np.hypot(*(point - result["position"])), default=middle)
        return nearest.round(2).tolist()

    return [hint["box"] and tie(hint["label"], *np.reshape(hint["box"], (2, 3))[:, :2]) for hint in result["hints"]]
