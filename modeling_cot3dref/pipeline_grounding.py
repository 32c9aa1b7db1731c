"""The `3d-grounding` pipeline."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch

from .errors import InputError
from .grounding.encoded_room import EncodedRoom
from .grounding.queries import QUERY_KEYS, Batch, Opener, Query, as_they_are_now, batches, checked_query
from .grounding.results import Result
from .hub.pipeline import TaskPipeline, check_options
from .scene_loading import load_scenes
from .scenes.scene import Scene

SENTENCES_AT_ONCE = 32
ROWS_AT_ONCE = 2048  # of a `Dataset`: enough that many share a room.
READ_OUTPUTS = ("chain", "chain_logits", "word_logits", "presence", "kind_presence", "found", "fits", "unmatched")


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

    A query may also have `scan_id`, `pins`, `viewpoint` and the options of `load_scenes`. A row of our datasets
    is a query too. Any of these keys may be given as an argument, for all queries: `ground(rows, scene=folder)`.

    A list of queries gives a list of results in the same order, and a `Dataset` or a generator gives a generator.
    A generator is read one query at a time, or `batch_size` at a time. `top_k` and `details` are as in
    `post_process_grounding`.
    """

    open_scenes: Opener = staticmethod(load_scenes)  # `cot3dref.load_pipeline` sets one that segments raw clouds.
    _last_room: EncodedRoom | None = None

    def __call__(self, inputs: Any = None, batch_size: int | None = None, **options: Any) -> Any:
        shared = {key: options.pop(key) for key in QUERY_KEYS if key in options}
        options = self._postprocess_params | self._sanitize_parameters(**options)[2]
        batch_size = batch_size or self._batch_size
        if not isinstance(batch_size, int | None) or (batch_size or 1) < 1:
            raise InputError(f"batch_size must be a whole number of at least 1, not {batch_size!r}")
        size = batch_size or SENTENCES_AT_ONCE
        if isinstance(inputs, Mapping | str) or not (isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")):
            return self._answer([checked_query({} if inputs is None else inputs, shared)], size, options)[0]
        queries = (checked_query(query, shared) for query in inputs)
        if isinstance(inputs, Sequence):
            return self._answer(list(queries), size, options)
        if isinstance(inputs, Sized) and hasattr(inputs, "column_names"):
            return self._stream(queries, max(ROWS_AT_ONCE, size), size, options)
        return self._stream(as_they_are_now(queries, self.open_scenes), batch_size or 1, size, options)

    def _stream(self, queries: Iterator[Query], read_ahead: int, size: int, options: dict) -> Iterator[Result]:
        while some := list(islice(queries, read_ahead)):
            yield from self._answer(some, size, options)

    def _answer(self, queries: list[Query], size: int, options: dict) -> list[Result]:
        results: dict[int, Result] = {}
        for numbers, batch in batches(queries, size, self.open_scenes):
            results.update(zip(numbers, self.run_single(batch, {}, {}, options), strict=True))
        return [results[number] for number in range(len(queries))]

    def get_inference_context(self) -> Any:
        return torch.inference_mode

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        check_options(options, "top_k", "details", "batch_size")
        return {}, {}, options

    def preprocess(self, batch: Batch) -> Questions:
        texts, pins = ([query.get(key) for query in batch.queries] for key in ("text", "pins"))
        return Questions(batch, self.processor.prepare_sentences(batch.scene, texts, pins))

    def _forward(self, questions: Questions) -> dict[str, Any]:
        if self.model.backbone.training:  # As `Trainer` leaves it, with dropout on.
            self.model.eval()
            try:
                return self._forward(questions)
            finally:
                self.model.train()
        room = self._encode(questions.batch.scene, questions.batch.viewpoint)
        sentences = self._ensure_tensor_on_device(dict(questions.inputs), self.device)
        outputs = self.model(**sentences, scene_encoding=room.encoding, return_dict=True)
        return {"outputs": {name: outputs[name] for name in READ_OUTPUTS if name in outputs}, "questions": questions}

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
