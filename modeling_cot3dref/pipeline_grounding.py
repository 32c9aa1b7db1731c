"""The `3d-grounding` pipeline."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .errors import InputError
from .grounding.encoded_room import EncodedRoom
from .grounding.inputs import checked_viewpoint
from .grounding.results import Result
from .hub.pipeline import TaskPipeline, check_options
from .scene_loading import load_scene, load_scenes
from .scenes.reading import READING_OPTIONS, Reading
from .scenes.scene import Scene
from .storage.files import file_version

QUERY_KEYS = ("scene", "text", "scan_id", "pins", "viewpoint", *READING_OPTIONS)
SENTENCES_AT_ONCE = 32
OBJECT_PAIRS_AT_ONCE = 1_000_000  # Over all sentences of a batch: this bounds the memory that large rooms take.


class Batch(NamedTuple):
    """Queries about one scene, from one viewpoint."""

    scene: Scene
    viewpoint: tuple[float, ...] | None
    queries: list[Mapping[str, Any]]


@dataclass(frozen=True)
class Questions:
    """A batch with its sentences' inputs. No tuple or dict, since the base class rebuilds those on the way."""

    batch: Batch
    inputs: Any


class GroundingPipeline(TaskPipeline):
    """Finds the object that a sentence describes. The last room stays encoded, so more questions about it are quick.

    ```python
    ground({"scene": "room.csv", "text": "the chair closest to the bookshelf"})
    ```

    A query may also have `scan_id`, `pins`, `viewpoint` and the options of `load_scenes`. A list of queries gives
    a list of results in the same order. `top_k` and `details` are as in `post_process_grounding`.
    """

    _last_room: EncodedRoom | None = None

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

    def preprocess(self, batch: Batch) -> Questions:
        texts, pins = ([query.get(key) for query in batch.queries] for key in ("text", "pins"))
        return Questions(batch, self.processor.prepare_sentences(batch.scene, texts, pins))

    def _forward(self, questions: Questions) -> dict[str, Any]:
        room = self._encode(questions.batch.scene, questions.batch.viewpoint)
        sentences = self._ensure_tensor_on_device(dict(questions.inputs), self.device)
        outputs = self.model(**sentences, scene_encoding=room.encoding)
        return {"outputs": dict(outputs), "questions": questions}

    def postprocess(self, forwarded: dict[str, Any], **options: Any) -> list[Result]:
        return self.processor.post_process_grounding(forwarded["outputs"], forwarded["questions"].inputs, **options)

    def _encode(self, scene: Scene, viewpoint: tuple[float, ...] | None) -> EncodedRoom:
        room = self._last_room
        if room is None or not room.serves(scene, viewpoint, self.model):
            self._last_room = room = None  # Free the old room before the new one takes its memory.
            inputs = self.processor.prepare_scenes([scene], viewpoints=[viewpoint])
            encoding = self.model.encode_scene(**self._ensure_tensor_on_device(inputs, self.device))
            self._last_room = room = EncodedRoom(scene, viewpoint, encoding, self.model)
        return room


def _batches(queries: list[Any], most_sentences: int) -> Iterator[tuple[list[int], Batch]]:
    """Group the queries by room, and within a room by length, so that little is padded."""
    sources: dict[tuple, dict[tuple, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, query in enumerate(queries):
        _check_query(query)
        source = query["scene"]
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else id(source)
        room = (repr(query.get("scan_id")), repr(query.get("viewpoint")))
        sources[name, Reading.of({key: query.get(key) for key in READING_OPTIONS})][room].append(number)
    for (_, reading), rooms in sources.items():
        scenes = None
        for numbers in rooms.values():
            first = queries[numbers[0]]
            scenes = scenes or _open(first["scene"], reading)
            scene = load_scene(scenes, first.get("scan_id"))
            viewpoint = None if first.get("viewpoint") is None else checked_viewpoint(first["viewpoint"])
            numbers.sort(key=lambda number: len(str(queries[number]["text"])))
            size = max(1, min(most_sentences, OBJECT_PAIRS_AT_ONCE // max(len(scene), 1) ** 2))
            for start in range(0, len(numbers), size):
                part = numbers[start : start + size]
                yield part, Batch(scene, viewpoint, [queries[number] for number in part])


def _check_query(query: Any) -> None:
    if not isinstance(query, Mapping) or "scene" not in query or "text" not in query:
        raise InputError('a query needs both "scene" and "text"')
    if unknown := [key for key in query if key not in QUERY_KEYS]:
        raise InputError(f"a query has the unknown key {unknown[0]!r}; it may have {', '.join(QUERY_KEYS)}")


def _open(source: Any, reading: Reading) -> Mapping[str, Scene]:
    """A file is read again only if it has changed. Anything else may have changed unseen."""
    if isinstance(source, str) and source == "example":
        return _read_unchanged(source, (), reading)
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        return _read_unchanged(Path(source), file_version(source), reading)
    return load_scenes(source, **vars(reading))


@lru_cache(maxsize=2)
def _read_unchanged(source: Any, version: tuple, reading: Reading) -> Mapping[str, Scene]:
    return load_scenes(source, **vars(reading))
