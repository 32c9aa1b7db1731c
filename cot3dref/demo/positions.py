"""What the city tab and its API answer. Nothing is kept about a visitor: each request says all that it needs."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cot3dref import example_map
from cot3dref.demo.offer import chosen_model
from cot3dref.demo.spots import spot_near
from cot3dref.demo.uploads import check_not_deleted, in_the_pages_words
from cot3dref.viewer.map_data import answer_data, map_data
from modeling_cot3dref import InputError, LocalizationPipeline, MapIndex
from modeling_cot3dref.localization.map_index import INDEX_SUFFIX, index_cells

MOST_CELLS = 600  # Others wait while a cloud is indexed.
CACHED_UPLOADS = 4


class CityMap(NamedTuple):
    indexed: MapIndex
    picture: str  # JSON, which Gradio passes on without looking through it.


@dataclass(frozen=True)
class MapChoice:
    """The example city, or the path at which Gradio stored the visitor's file, as one model sees it."""

    model: str
    is_example: bool = True
    file: str | None = None
    up: str | None = None
    units: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()


class Locator:
    def __init__(self, pipelines: Mapping[str, LocalizationPipeline]) -> None:
        self.pipelines = pipelines

    def view(self, choice: MapChoice, text: str, spot: Any = None) -> tuple[str | None, dict[str, Any]]:
        """The viewer's map, and what it shows on it: an answer, or a message. `spot` is the last one described."""
        picture = None
        try:
            locate = self._pipeline(choice.model)
            index, picture = _example(locate) if choice.is_example else _read_upload(locate, choice)
            if not text.strip():
                return picture, {"message": 'Describe a position, as in "The pose is north of a gray building."'}
            answer = answer_data(locate, index, text)
            if choice.is_example and spot and (truth := spot_near(spot)).fits(text):
                error = math.dist(truth.position, answer["result"]["position"])
                answer["truth"] = {"position": truth.position, "error": error}
        except InputError as mistake:
            return picture, {"message": str(mistake)}
        return picture, {"answer": answer}

    def locate(self, text: str, points: Any, model: str | None) -> dict[str, Any]:
        """`points` never reach a reader as text, which is a path."""
        locate = self._pipeline(model)
        locate.processor([text])  # A faulty description is refused before a map is indexed.
        index = _example(locate).indexed if points is None else _index_cloud(locate, _as_array(points), "the points")
        return locate({"map": index, "text": text})

    def _pipeline(self, model: str | None) -> LocalizationPipeline:
        return self.pipelines[chosen_model(model, list(self.pipelines))]


@cache
def _example(locate: LocalizationPipeline) -> CityMap:
    return _city_map(locate, locate.index(example_map()))


@lru_cache(maxsize=CACHED_UPLOADS)
def _read_upload(locate: LocalizationPipeline, choice: MapChoice) -> CityMap:
    """Gradio stores an upload under the hash of its content, so only its sender can name it."""
    if not choice.file:
        raise InputError("Upload a map to begin.")
    check_not_deleted(choice.file)
    path = Path(choice.file)
    with in_the_pages_words(str(path.parent)):
        if path.suffix.lower() == INDEX_SUFFIX:
            return _city_map(locate, locate.index(path, choice.up, choice.units))
        return _city_map(locate, _index_cloud(locate, path, path.name, choice.up, choice.units))


def _index_cloud(
    locate: LocalizationPipeline, cloud: Any, name: str, up: str | None = None, units: str | None = None
) -> MapIndex:
    cells = locate.processor.cut_map(cloud, up, units)
    if len(cells) > MOST_CELLS:
        raise InputError(
            f"{name}: {len(cells):,} cells, but the demo indexes at most {MOST_CELLS}; "
            "run `cot3dref index` on it, and upload the .index file"
        )
    return index_cells(locate.model, locate.processor, cells)


def _city_map(locate: LocalizationPipeline, index: MapIndex) -> CityMap:
    return CityMap(index, json.dumps(map_data(locate, index)))


def _as_array(points: Any) -> np.ndarray:
    try:
        return np.array([np.array(point, dtype=float).reshape(6) for point in points]).reshape(-1, 6)
    except (TypeError, ValueError, OverflowError):
        raise InputError("points must be a list with [x, y, z, r, g, b] for each point") from None
