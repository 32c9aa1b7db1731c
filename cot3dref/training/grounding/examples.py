"""Dataset rows as training examples: word pieces, and steps that point at positions in the scene."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dataset_scripts.augment_mirror import mirror_sentence
from dataset_scripts.chain import NO_OBJECT, Anchor, Chain, Span
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefProcessor, InputError, Scene
from modeling_cot3dref.scenes.scene import normalize_label
from modeling_cot3dref.structures import IGNORED

ROWS_AT_ONCE = 256
MOST_ORDERS = 6


class Step(NamedTuple):
    """`candidates` are positions in the scene, best first; `pieces` is the range of the word pieces that name it."""

    candidates: tuple[int, ...]
    pieces: tuple[int, int]
    class_index: int


@dataclass(slots=True)
class Example:
    """Attributes:
    text: The sentence's place in `Examples.texts`.
    steps: The anchors, then the target.
    orders: Other valid orders of the anchors.
    mirrored: The example for the mirrored room, if the sentence can be mirrored.
    """

    text: int
    steps: tuple[Step, ...]
    orders: tuple[tuple[int, ...], ...]
    repeats: int
    mirrored: "Example | None" = None


class SceneKey(NamedTuple):
    source: int
    scan_id: str


class Examples:
    """All training examples by scene. A sentence that occurs several times is stored once."""

    def __init__(self, config: CoT3DRefConfig, processor: CoT3DRefProcessor, with_mirrored: bool) -> None:
        self.by_scene: dict[SceneKey, list[Example]] = {}
        self.texts: list[np.ndarray] = []
        self.classes = {name: index for index, name in enumerate(config.class_names)}
        self._text_numbers: dict[bytes, int] = {}
        self._most_anchors = config.num_steps - 1
        self._processor = processor
        self._with_mirrored = with_mirrored

    def __len__(self) -> int:
        return sum(map(len, self.by_scene.values()))

    def class_of(self, label: str) -> int:
        return self.classes.get(normalize_label(label), IGNORED)

    def add(
        self, rows: Iterator[dict[str, Any]], source: int, scenes: Mapping[str, Scene], repeats: Mapping[str, int]
    ) -> None:
        while chunk := list(islice(rows, ROWS_AT_ONCE)):
            chains = [Chain.from_columns(row | {"relations": []}) for row in chunk]
            examples = self._convert(chunk, [row["utterance"] for row in chunk], chains, scenes, repeats)
            for row, example in zip(chunk, examples, strict=True):
                self.by_scene.setdefault(SceneKey(source, row["scan_id"]), []).append(example)
            if not self._with_mirrored:
                continue
            changed = []
            for row, chain, example in zip(chunk, chains, examples, strict=True):
                mirrored = mirror_sentence(row["utterance"])
                if mirrored and mirrored.text == row["utterance"]:
                    example.mirrored = example
                elif mirrored:
                    changed.append((example, row, mirrored.text, mirrored.map_chain(chain)))
            if changed:
                originals, twin_rows, texts, twin_chains = zip(*changed, strict=True)
                twins = self._convert(twin_rows, texts, twin_chains, scenes, repeats)
                for original, twin in zip(originals, twins, strict=True):
                    original.mirrored = twin

    def _convert(
        self,
        rows: Sequence[dict[str, Any]],
        texts: Sequence[str],
        chains: Sequence[Chain],
        scenes: Mapping[str, Scene],
        repeats: Mapping[str, int],
    ) -> list[Example]:
        tokens = self._processor.tokenize(texts)
        examples = []
        for row, chain, pieces, offsets in zip(
            rows, chains, tokens["input_ids"], tokens["offset_mapping"], strict=True
        ):
            if row["scan_id"] not in scenes:
                raise InputError(f"row {row['id']}: its scan {row['scan_id']} is not among the scenes")
            scene = scenes[row["scan_id"]]
            target = scene.index_of(row["target_id"])
            kept = self._anchors_to_keep(chain.anchors, row["target_id"])
            steps = [self._anchor_step(chain.anchors[number], scene, offsets) for number in kept]
            steps.append(Step((target,), _pieces_in(chain.target_span, offsets), self.class_of(scene.labels[target])))
            orders = {tuple(kept.index(n) for n in order if n in kept) for order in chain.other_orders}
            other_orders = tuple(sorted(orders - {tuple(range(len(kept)))}))[: MOST_ORDERS - 1]
            examples.append(Example(self._store(pieces), tuple(steps), other_orders, repeats.get(row["dataset"], 1)))
        return examples

    def _anchors_to_keep(self, anchors: Sequence[Anchor], target_id: Any) -> list[int]:
        """Each object once. Of a chain that is too long, the anchors nearest to the target stay."""
        first_mentions: dict[Any, int] = {}
        for number, anchor in enumerate(anchors):
            is_absent = str(anchor.object_id) == str(NO_OBJECT)
            if anchor.object_id != target_id:
                first_mentions.setdefault((anchor.name,) if is_absent else anchor.object_id, number)
        numbers = list(first_mentions.values())
        return numbers[max(len(numbers) - self._most_anchors, 0) :]

    def _anchor_step(self, anchor: Anchor, scene: Scene, offsets: Sequence[Span]) -> Step:
        candidates = tuple(scene.index_of(object_id) for object_id in anchor.candidates)
        label = scene.labels[candidates[0]] if candidates else anchor.name
        return Step(candidates, _pieces_in(anchor.span, offsets), self.class_of(label))

    def _store(self, pieces: list[int]) -> int:
        array = np.array(pieces, np.int32)
        number = self._text_numbers.setdefault(array.tobytes(), len(self.texts))
        if number == len(self.texts):
            self.texts.append(array)
        return number


def _pieces_in(span: Span, offsets: Sequence[Span]) -> tuple[int, int]:
    inside = [number for number, (start, end) in enumerate(offsets) if start < span[1] and end > span[0]]
    return (inside[0], inside[-1] + 1) if inside else (0, 0)
