"""From descriptions and maps to a localization model's inputs, and from its output to results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from transformers import BatchFeature

from .errors import InputError, check_tensor_type
from .hub.processor import TaskProcessor
from .limits import MAX_WORD_PIECES, check_limit
from .localization.hints import split_hints
from .localization.map_cutting import CloudCells
from .localization.map_index import MapIndex
from .localization.results import Candidates
from .nn.padding import pad_objects, pad_pieces
from .pipeline_localization import LocalizationPipeline  # noqa: F401 (what is imported here is saved with the processor)
from .processing_segmenter import SegmenterProcessor
from .scenes.raw_clouds import load_cloud


class LocalizerInputs(BatchFeature):
    """The model's arguments, apart from the map's."""

    texts: list[str]
    hints: list[list[str]]


class LocalizerProcessor(TaskProcessor):
    """`tokenizer` is the text encoder's. The other arguments are as in `LocalizerConfig` and `SegmenterConfig`."""

    def __init__(
        self,
        tokenizer: Any,
        cell_size: float = 30.0,
        cell_stride: float = 10.0,
        voxel_size: float = 0.6,
        class_names: Sequence[str] = (),
    ) -> None:
        self.cell_size, self.cell_stride = cell_size, cell_stride
        self.voxel_size, self.class_names = voxel_size, list(class_names)
        super().__init__(tokenizer)

    @property
    def segmenter(self) -> SegmenterProcessor:
        return SegmenterProcessor(self.voxel_size, self.cell_size**2, self.class_names)

    def __call__(self, text: str | Sequence[str], return_tensors: str = "pt") -> LocalizerInputs:
        """One description or several."""
        check_tensor_type(return_tensors)
        texts = list(text) if isinstance(text, list | tuple) and text else [text]
        hints = [split_hints(text) for text in texts]
        distinct = {hint: number for number, hint in enumerate(sorted({hint for own in hints for hint in own}))}
        pieces = self.tokenizer(list(distinct), split_special_tokens=True, verbose=False)["input_ids"]
        check_limit(max(map(len, pieces)) - 2, MAX_WORD_PIECES - 2, "word pieces in one hint", "the description")
        inputs = LocalizerInputs(pad_pieces(pieces, self.tokenizer.pad_token_id))
        inputs["hint_index"] = pad_objects([np.array([distinct[hint] for hint in own]) for own in hints], -1, np.int64)
        inputs.texts, inputs.hints = texts, hints  # type: ignore[assignment]
        return inputs

    def cut_map(self, cloud: Any, up: str | None = None, units: str | None = None, **reading: Any) -> CloudCells:
        """The cells of anything that `load_cloud` takes."""
        points = load_cloud(cloud, up=up, units=units, **reading)
        if points.rgb is None:
            raise InputError(f"{points.source}: the points have no colours, which the hints of a description name")
        return CloudCells(points, self.cell_size, self.cell_stride)

    def post_process_localization(
        self, outputs: Any, inputs: LocalizerInputs, index: MapIndex, top_k: int = 3, rerank: bool = True
    ) -> list[dict[str, Any]]:
        """A result for each description, with `top_k` alternatives. Without `rerank`, the coarse order stays."""
        results = []
        for row, (text, hints) in enumerate(zip(inputs.texts, inputs.hints, strict=True)):
            found = Candidates(outputs, row, index, self.cell_stride)
            best, *others = found.reranked(top_k + 1) if rerank else range(len(found.cells))[: top_k + 1]
            explanation = {"hints": found.matches(best, hints, self.class_names)}
            results.append(
                {"text": text} | found.place(best) | explanation | {"alternatives": list(map(found.place, others))}
            )
        return results
