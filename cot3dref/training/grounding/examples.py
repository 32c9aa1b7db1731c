"""Dataset rows as training examples: word pieces, and steps that point at positions in the scene."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from dataset_scripts.augment_mirror import mirror_sentence
from dataset_scripts.chain import NO_OBJECT, Anchor, Chain, Span
from dataset_scripts.lexicon import means, might_mean
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefProcessor, InputError, Scene
from modeling_cot3dref.scenes.scene import ObjectId, class_name, normalize_label
from modeling_cot3dref.structures import IGNORED

ROWS_AT_ONCE = 256
MOST_ORDERS = 6


class Step(NamedTuple):
    """Attributes:
    candidates: Positions in the scene, best first. Of a target that lies otherwise, the objects of its kind.
    pieces: The range of the word pieces that name it, and `phrase` those words.
    is_surely_missing: Whether the data says so. A pseudo-label that finds no anchor may just have failed.
    """

    candidates: tuple[int, ...]
    pieces: tuple[int, int]
    class_index: int
    phrase: str = ""
    is_surely_missing: bool = False


@dataclass(slots=True)
class Example:
    """Attributes:
    text: The sentence's place in `Examples.texts`.
    steps: The anchors, then the target.
    orders: Other valid orders of the anchors.
    dataset, absence: As in the row.
    wrong_colors: Ranges of word pieces that nothing fits and that name no step.
    mirrored: The example for the mirrored room, if the sentence can be mirrored.
    """

    text: int
    steps: tuple[Step, ...]
    orders: tuple[tuple[int, ...], ...]
    repeats: int
    dataset: str = "custom"
    absence: str | None = None
    wrong_colors: tuple[tuple[int, int], ...] = ()
    mirrored: "Example | None" = None

    @property
    def targets(self) -> tuple[int, ...]:
        return () if self.absence else self.steps[-1].candidates


class SceneKey(NamedTuple):
    source: int
    scan_id: str
    viewpoint: tuple[float, ...] | None = None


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
        return self.classes.get(class_name(label), self.classes.get(normalize_label(label), IGNORED))

    def add(
        self, rows: Iterator[dict[str, Any]], source: int, scenes: Mapping[str, Scene], repeats: Mapping[str, int]
    ) -> None:
        while chunk := list(islice(rows, ROWS_AT_ONCE)):
            chains = [Chain.from_columns(row | {"relations": []}) for row in chunk]
            examples = self._convert(chunk, chains, scenes, repeats)
            for row, example in zip(chunk, examples, strict=True):
                viewpoint = tuple(row["viewpoint"]) if row.get("viewpoint") else None
                self.by_scene.setdefault(SceneKey(source, row["scan_id"], viewpoint), []).append(example)
            if not self._with_mirrored:
                continue
            changed = []
            for row, chain, example in zip(chunk, chains, examples, strict=True):
                mirrored = mirror_sentence(row["utterance"])
                if mirrored and mirrored.text == row["utterance"]:
                    example.mirrored = example
                elif mirrored:
                    spans = list(map(mirrored.map_span, row.get("unmatched_spans", ())))
                    twin_row = row | {"utterance": mirrored.text, "unmatched_spans": spans}
                    changed.append((example, twin_row, mirrored.map_chain(chain)))
            if changed:
                originals, twin_rows, twin_chains = zip(*changed, strict=True)
                twins = self._convert(twin_rows, twin_chains, scenes, repeats)
                for original, twin in zip(originals, twins, strict=True):
                    original.mirrored = twin

    def _convert(
        self,
        rows: Sequence[dict[str, Any]],
        chains: Sequence[Chain],
        scenes: Mapping[str, Scene],
        repeats: Mapping[str, int],
    ) -> list[Example]:
        tokens = self._processor.tokenize([row["utterance"] for row in rows])
        examples = []
        for row, chain, pieces, offsets in zip(
            rows, chains, tokens["input_ids"], tokens["offset_mapping"], strict=True
        ):
            if row["scan_id"] not in scenes:
                raise InputError(f"row {row['id']}: its scan {row['scan_id']} is not among the scenes")
            scene, unmatched = scenes[row["scan_id"]], set(map(tuple, row.get("unmatched_spans", ())))
            kept = self._anchors_to_keep(chain.anchors, row["target_ids"])
            named = [(chain.anchors[number].candidates, chain.anchors[number].span) for number in kept]
            names = [*(chain.anchors[number].name for number in kept), chain.target_name]
            target_ids, absence = _target(row, chain, scene)
            steps = []
            for (ids, span), name in zip([*named, (target_ids, chain.target_span)], names, strict=True):
                candidates = tuple(map(scene.index_of, ids))
                class_index = self.class_of(scene.labels[candidates[0]] if candidates else name)
                phrase = sys.intern(row["utterance"][slice(*span)].lower())
                steps.append(Step(candidates, _pieces_in(span, offsets), class_index, phrase, span in unmatched))
            orders = {tuple(kept.index(n) for n in order if n in kept) for order in chain.other_orders}
            other_orders = tuple(sorted(orders - {tuple(range(len(kept)))}))[: MOST_ORDERS - 1]
            colors = unmatched - {chain.target_span, *(anchor.span for anchor in chain.anchors)}
            wrong_colors = tuple(_pieces_in(span, offsets) for span in sorted(colors))
            text, dataset = self._store(pieces), sys.intern(row["dataset"])
            examples.append(
                Example(text, tuple(steps), other_orders, repeats.get(dataset, 1), dataset, absence, wrong_colors)
            )
        return examples

    def _anchors_to_keep(self, anchors: Sequence[Anchor], target_ids: Sequence[Any]) -> list[int]:
        """Each object once. Of a chain that is too long, the anchors nearest to the target stay."""
        first_mentions: dict[Any, int] = {}
        for number, anchor in enumerate(anchors):
            is_absent = str(anchor.object_id) == str(NO_OBJECT)
            if anchor.object_id not in target_ids:
                first_mentions.setdefault((anchor.name,) if is_absent else anchor.object_id, number)
        numbers = list(first_mentions.values())
        return numbers[max(len(numbers) - self._most_anchors, 0) :]

    def _store(self, pieces: list[int]) -> int:
        array = np.array(pieces, np.int32)
        number = self._text_numbers.setdefault(array.tobytes(), len(self.texts))
        if number == len(self.texts):
            self.texts.append(array)
        return number


def is_vague(phrase: str) -> bool:
    """Whether it could mean anything at all, as "the one" can."""
    return might_mean(phrase, "")


def _target(row: dict[str, Any], chain: Chain, scene: Scene) -> tuple[Sequence[ObjectId], str | None]:
    """The objects at which the last step should point, and why they do not fit, if they do not."""
    if row["target_ids"] or row.get("absence") == "kind":
        return row["target_ids"], row.get("absence")
    phrase = row["utterance"][slice(*chain.target_span)].lower() or chain.target_name
    of_its_kind = [name for name, label in zip(scene.object_ids, scene.labels, strict=True) if means(phrase, label)]
    return of_its_kind, row.get("absence") or ("relation" if of_its_kind else "kind")


def _pieces_in(span: Span, offsets: Sequence[Span]) -> tuple[int, int]:
    inside = [number for number, (start, end) in enumerate(offsets) if start < span[1] and end > span[0]]
    return (inside[0], inside[-1] + 1) if inside else (0, 0)
