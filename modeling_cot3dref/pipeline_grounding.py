"""The `3d-grounding` pipeline."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .grounding.results import Result
from .hub.pipeline import TaskPipeline, check_options
from .scene_loading import load_scene, load_scenes
from .scenes.scene import Scene
from .storage.files import file_version

QUERY_KEYS = ("scene", "text", "scan_id", "pins", "viewpoint", "up", "units")
SENTENCES_AT_ONCE = 32
OBJECT_PAIRS_AT_ONCE = 1_000_000  # Over all sentences of a batch: this bounds the memory that large rooms take.


class Batch(NamedTuple):
    """Queries about one scene, from one viewpoint."""

    scene: Scene
    viewpoint: Any
    queries: list[Mapping[str, Any]]


class GroundingPipeline(TaskPipeline):
    """Finds the object that a sentence describes. The last room stays encoded, so more questions about it are quick.

    ```python
    ground({"scene": "room.csv", "text": "the chair closest to the bookshelf"})
    ```

    A query may also have `scan_id`, `pins`, `viewpoint`, `up` and `units`, as in the processor. A list of queries gives
    a list of results in the same order. `top_k` and `details` are as in `post_process_grounding`.
    """

    _encoded: tuple[tuple, Any] | None = None

    def __call__(self, inputs: Any = None, batch_size: int | None = None, **options: Any) -> Any:
        if inputs is None:
            inputs = {key: options.pop(key) for key in QUERY_KEYS if key in options}
        if isinstance(inputs, str) or not isinstance(inputs, Iterable):
            raise InputError('a query is a dict such as {"scene": "room.csv", "text": "the red chair"}')
        queries = [inputs] if isinstance(inputs, Mapping) else list(inputs)
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        results: dict[int, Result] = {}
        for numbers, batch in _batches(queries, batch_size or self._batch_size or SENTENCES_AT_ONCE):
            results.update(zip(numbers, self.run_single(batch, {}, {}, options), strict=True))
        return results[0] if isinstance(inputs, Mapping) else [results[number] for number in range(len(queries))]

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        check_options(options, "top_k", "details", "batch_size")
        return {}, {}, options

    def preprocess(self, batch: Batch) -> dict[str, Any]:
        texts, pins = ([query.get(key) for query in batch.queries] for key in ("text", "pins"))
        inputs = self.processor.prepare_sentences(batch.scene, texts, pins)
        # In closures, because the base class rebuilds every container that it is handed.
        return {"tensors": dict(inputs), "inputs": lambda: inputs, "batch": lambda: batch}

    def _forward(self, prepared: dict[str, Any]) -> dict[str, Any]:
        outputs = self.model(**prepared["tensors"], scene_encoding=self._encode(prepared["batch"]()))
        return {"outputs": dict(outputs), "inputs": prepared["inputs"]}

    def postprocess(self, forwarded: dict[str, Any], **options: Any) -> list[Result]:
        return self.processor.post_process_grounding(forwarded["outputs"], forwarded["inputs"](), **options)

    def _encode(self, batch: Batch) -> Any:
        key = (batch.scene, repr(batch.viewpoint), _weight_versions(self.model))
        encoded = self._encoded
        if encoded is None or encoded[0] != key:
            self._encoded = encoded = None  # Free the old room before the new one takes its memory.
            inputs = self.processor.prepare_scenes([batch.scene], viewpoint=batch.viewpoint)
            self._encoded = encoded = key, self.model.encode_scene(**self._ensure_tensor_on_device(inputs, self.device))
        return encoded[1]


def _weight_versions(model: Any) -> list[tuple[int, int]]:
    """Differs once a weight is changed or replaced. `parameters()` would take a tenth of an answer's time."""
    modules = [model]
    for module in modules:
        modules += filter(None, module._modules.values())
    weights = (weight for module in modules for weight in module._parameters.values() if weight is not None)
    return [(weight.data_ptr(), weight._version) for weight in weights]


def _batches(queries: list[Any], most_sentences: int) -> Iterator[tuple[list[int], Batch]]:
    """Group the queries by room, and within a room by length, so that little is padded."""
    sources: dict[tuple, dict[tuple, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, query in enumerate(queries):
        _check_query(query)
        source = query["scene"]
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else id(source)
        room = (repr(query.get("scan_id")), repr(query.get("viewpoint")))
        sources[name, repr(query.get("up")), repr(query.get("units"))][room].append(number)
    for rooms in sources.values():
        scenes = None
        for numbers in rooms.values():
            first = queries[numbers[0]]
            scenes = scenes or _open(first["scene"], first.get("up"), first.get("units"))
            scene = load_scene(scenes, first.get("scan_id"))
            numbers.sort(key=lambda number: len(str(queries[number]["text"])))
            size = max(1, min(most_sentences, OBJECT_PAIRS_AT_ONCE // max(len(scene), 1) ** 2))
            for start in range(0, len(numbers), size):
                part = numbers[start : start + size]
                yield part, Batch(scene, first.get("viewpoint"), [queries[number] for number in part])


def _check_query(query: Any) -> None:
    if not isinstance(query, Mapping) or "scene" not in query or "text" not in query:
        raise InputError('a query needs both "scene" and "text"')
    if unknown := [key for key in query if key not in QUERY_KEYS]:
        raise InputError(f"a query has the unknown key {unknown[0]!r}; it may have {', '.join(QUERY_KEYS)}")


def _open(source: Any, up: str | None, units: str | None) -> Mapping[str, Scene]:
    """A file is read again only if it has changed. Anything else may have changed unseen."""
    if isinstance(source, str) and source == "example":
        return _read_unchanged(source, (), up, units)
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        return _read_unchanged(Path(source), file_version(source), up, units)
    return load_scenes(source, up=up, units=units)


@lru_cache(maxsize=2)
def _read_unchanged(source: Any, version: tuple, up: str | None, units: str | None) -> Mapping[str, Scene]:
    return load_scenes(source, up=up, units=units)
