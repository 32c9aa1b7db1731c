"""What the city tab and its API answer."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from cot3dref import example_map
from cot3dref.demo.offer import chosen_model
from cot3dref.demo.questions import MapQuestion
from cot3dref.demo.spots import example_spots, spot_near
from cot3dref.demo.turns import Turns
from cot3dref.demo.uploads import Upload, reading_files
from cot3dref.viewer.map_data import answer_data, map_data
from modeling_cot3dref import InputError, LocalizationPipeline, MapIndex
from modeling_cot3dref.localization.map_index import INDEX_SUFFIX, index_cells

MOST_CELLS = 600  # Others wait while a cloud is indexed.
CACHED_UPLOADS = 4


class CityMap(NamedTuple):
    indexed: MapIndex
    picture: dict[str, Any]
    notes: list[str]


class Locator:
    def __init__(self, pipelines: Mapping[str, LocalizationPipeline]) -> None:
        self.pipelines, self._turns = pipelines, Turns()

    def view(self, question: MapQuestion) -> dict[str, Any]:
        """The map, unless the page has it, with an `answer`, an `error` or `advice`."""
        locate, upload, text = self._pipeline(question.model), question.upload, question.text or ""
        if upload and not upload.files:
            return {"advice": "Upload a map to begin."}
        with self._turns.take():
            index, picture, notes = _read_upload(locate, upload) if upload else _example(locate)
            reply = question.sending(lambda: {"picture": picture, "spots": [] if upload else _spots()}, question.model)
            reply["notes"] = notes
            spot = None if upload else spot_near(question.spot or _spots()[0]["position"])
            if spot and question.text is None:
                text = spot.text
                reply["described"] = {"text": text, "spot": spot.position}
            if not text.strip():
                return reply | {"advice": 'Describe a position, as in "The pose is north of a gray building."'}
            try:
                answer = answer_data(locate, index, text)
            except InputError as mistake:
                return reply | {"error": str(mistake)}
        if spot and spot.fits(text):
            error = math.dist(spot.position, answer["result"]["position"])
            answer["truth"] = {"position": spot.position, "error": error}
        return reply | {"answer": answer}

    def locate(self, text: str, points: Any, model: str | None) -> dict[str, Any]:
        """`points` never reach a reader as text, which is a path."""
        locate = self._pipeline(model)
        with self._turns.take():
            locate.processor([text])  # A faulty description is refused before a map is indexed.
            if points is None:
                return locate({"map": _example(locate).indexed, "text": text})
            return locate({"map": _index_cloud(locate, _as_array(points), "the points"), "text": text})

    def _pipeline(self, model: str | None) -> LocalizationPipeline:
        return self.pipelines[chosen_model(model, list(self.pipelines))]


@cache
def _example(locate: LocalizationPipeline) -> CityMap:
    index = locate.index(example_map())
    return CityMap(index, map_data(locate, index), [])


@lru_cache(maxsize=CACHED_UPLOADS)
def _read_upload(locate: LocalizationPipeline, upload: Upload) -> CityMap:
    with reading_files(upload) as ((path, *_), notes):
        is_index = path.suffix.lower() == INDEX_SUFFIX
        index = (
            locate.index(path, **upload.reading)
            if is_index
            else _index_cloud(locate, path, path.name, **upload.reading)
        )
    return CityMap(index, map_data(locate, index), notes)


def _spots() -> list[dict[str, Any]]:
    return [{"name": name, "text": spot.text, "position": spot.position} for name, spot in example_spots().items()]


def _index_cloud(locate: LocalizationPipeline, cloud: Any, name: str, **reading: Any) -> MapIndex:
    cells = locate.processor.cut_map(cloud, **reading)
    if len(cells) > MOST_CELLS:
        raise InputError(
            f"{name}: {len(cells):,} cells, but the demo indexes at most {MOST_CELLS}; "
            "index it with the cot3dref package, and upload the .index file"
        )
    return index_cells(locate.model, locate.processor, cells)


def _as_array(points: Any) -> np.ndarray:
    try:
        return np.array([np.array(point, dtype=float).reshape(6) for point in points]).reshape(-1, 6)
    except (TypeError, ValueError, OverflowError):
        raise InputError("points must be a list with [x, y, z, r, g, b] for each point") from None
