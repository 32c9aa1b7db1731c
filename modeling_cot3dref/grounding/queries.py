"""The pipeline's queries: checked, read, and put into batches about one room each."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..scene_loading import load_scene
from ..scenes.reading import READING_OPTIONS, Reading
from ..scenes.scene import Scene
from ..scenes.sources import is_path
from ..scenes.stored import MANIFEST_FILE, is_built_dataset
from ..storage.files import file_version
from .inputs import checked_viewpoint

QUERY_KEYS = ("scene", "text", "scan_id", "pins", "viewpoint", *READING_OPTIONS)
OBJECT_PAIRS_AT_ONCE = 1_000_000  # Over all sentences of a batch: this bounds the memory that large rooms take.

Query = dict[str, Any]
Opener = Callable[..., Mapping[str, Scene]]  # `load_scenes`, or something that does more


class Batch(NamedTuple):
    """Queries about one scene, from one viewpoint."""

    scene: Scene
    viewpoint: tuple[float, ...] | None
    queries: list[Query]


def checked_query(query: Any, shared: Mapping[str, Any]) -> Query:
    """`shared` supplies what the query leaves out. A dataset's row has an `utterance`, and any other columns."""
    if not isinstance(query, Mapping):
        raise InputError('a query is a dict such as {"scene": "room.csv", "text": "the red chair"}')
    is_row = "utterance" in query
    if unknown := [key for key in query if key not in QUERY_KEYS and not is_row]:
        raise InputError(f"a query has the unknown key {unknown[0]!r}; it may have {', '.join(QUERY_KEYS)}")
    own = {key: query[key] for key in QUERY_KEYS if key in query and not (query[key] is None and key in shared)}
    query = {**shared, **({"text": query["utterance"]} if is_row else {}), **own}
    if "scene" not in query and is_row:
        raise InputError("a dataset's rows need their scenes; pass the dataset's folder or a table as scene=")
    if "scene" not in query or "text" not in query:
        raise InputError('a query needs both "scene" and "text"')
    return query | {"viewpoint": None if query.get("viewpoint") is None else checked_viewpoint(query["viewpoint"])}


def as_they_are_now(queries: Iterable[Query], opener: Opener) -> Iterator[Query]:
    """Each with its scene read at once, since a generator may go on to change that table or file."""
    last_source = None
    for query in queries:
        is_folder = is_path(query["scene"]) and os.path.isdir(query["scene"])
        if not (is_folder and _source_of(query) == last_source):
            last_source, scenes = _source_of(query), _open(query, opener)
        scene = load_scene(scenes, query.get("scan_id"))
        yield {"scene": scene, "text": query["text"], "pins": copy(query.get("pins")), "viewpoint": query["viewpoint"]}


def batches(queries: list[Query], most_sentences: int, opener: Opener) -> Iterator[tuple[list[int], Batch]]:
    """Group the queries by room, and within a room by length, so that little is padded."""
    sources: dict[tuple, dict[tuple, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, query in enumerate(queries):
        sources[_source_of(query)][repr(query.get("scan_id")), query["viewpoint"]].append(number)
    for rooms in sources.values():
        scenes = None
        for numbers in rooms.values():
            first = queries[numbers[0]]
            scenes = scenes or _open(first, opener)
            scene = load_scene(scenes, first.get("scan_id"))
            numbers.sort(key=lambda number: len(str(queries[number]["text"])))
            size = max(1, min(most_sentences, OBJECT_PAIRS_AT_ONCE // max(len(scene), 1) ** 2))
            for start in range(0, len(numbers), size):
                part = numbers[start : start + size]
                yield part, Batch(scene, first["viewpoint"], [queries[number] for number in part])


def _source_of(query: Query) -> tuple[str | int, Reading]:
    name = os.fspath(query["scene"]) if is_path(query["scene"]) else id(query["scene"])
    options = {key: query[key] for key in READING_OPTIONS if key in query}
    return name, Reading.of(options) if options else Reading()


def _open(query: Query, opener: Opener) -> Mapping[str, Scene]:
    """A file or a built dataset is read again only if it has changed. Anything else may have changed unseen."""
    source, (_, reading) = query["scene"], _source_of(query)
    if isinstance(source, str) and source == "example":
        return _read_unchanged(source, (), reading, opener)
    if is_path(source) and os.path.isfile(source):
        return _read_unchanged(Path(source), file_version(source), reading, opener)
    if is_built_dataset(source):
        return _read_unchanged(Path(source), file_version(Path(source, MANIFEST_FILE)), reading, opener)
    return opener(source, **vars(reading))


@lru_cache(maxsize=2)
def _read_unchanged(source: Any, version: tuple, reading: Reading, opener: Opener) -> Mapping[str, Scene]:
    return opener(source, **vars(reading))
