"""Rows of our datasets as batches for transformers' `Trainer`, or for a loop of one's own."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from cot3dref.training.grounding.augmentation import AugmentedScene
from cot3dref.training.grounding.chain_labels import chain_labels
from cot3dref.training.grounding.examples import Examples
from cot3dref.training.grounding.name_lessons import Lesson, NameLessons
from dataset_scripts.chain import NO_OBJECT
from dataset_scripts.loading import open_scenes
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefProcessor, InputError, Scene, load_scene, load_scenes
from modeling_cot3dref.scenes.stored import is_built_dataset
from modeling_cot3dref.structures import IGNORED

Row = Mapping[str, Any]


class GroundingCollator:
    """Turns rows into the model's arguments. It does not augment them.

    A row needs `utterance` and, unless there is only one scene, `scan_id`. With `target_id`, the batch has `labels`:
    the target's position, or -100 for none. With the chain columns of a built dataset, it also has `chains`.

    Args:
        processor, config: The model's.
        scenes: A built dataset's folder, or anything else that `load_scenes` takes.
    """

    def __init__(self, processor: CoT3DRefProcessor, config: CoT3DRefConfig, scenes: Any) -> None:
        self.processor, self.config = processor, config
        is_built, with_points = is_built_dataset(scenes), processor.object_encoder == "points"
        self.scenes = open_scenes(scenes, with_points=with_points) if is_built else load_scenes(scenes)
        self._labels: set[str] = set()
        self._name_lessons: NameLessons | None = None

    def __call__(self, rows: Sequence[Row]) -> dict[str, Any]:
        if not all("utterance" in row for row in rows):
            raise InputError("a row has no utterance; under Trainer, set remove_unused_columns=False")
        scenes = [load_scene(self.scenes, row.get("scan_id")) for row in rows]
        pieces = self.processor.tokenize([row["utterance"] for row in rows])["input_ids"]
        targets = list(map(_target_ids, rows)) if all(map(_has_target_column, rows)) else None
        has_chains = all("anchor_candidates" in row for row in rows)
        shown, classes = self._examples(rows, targets, scenes) if targets and has_chains else ([], [])
        lesson = self._lesson(shown, list(map(len, pieces))) if shown else None

        viewpoints, other_names = [row.get("viewpoint") for row in rows], lesson.names if lesson else ()
        batch: dict[str, Any] = self.processor.pad_pieces(pieces)
        batch |= self.processor.prepare_scenes(scenes, viewpoints=viewpoints, other_names=other_names)
        if targets:
            pairs = zip(scenes, targets, strict=True)
            batch["labels"] = torch.tensor([scene.index_of(ids[0]) if ids else IGNORED for scene, ids in pairs])
        if shown:
            sizes = self.config.num_steps, batch["boxes"].shape[1], batch["input_ids"].shape[1]
            names = lesson.labels(len(batch["label_token_ids"]) - len(lesson.names), 0) if lesson else None
            batch["chains"] = chain_labels(shown, classes, *sizes)._replace(names=names).to_dicts()
        return batch

    def _examples(
        self, rows: Sequence[Row], targets: Sequence[list], scenes: Sequence[Scene]
    ) -> tuple[list[AugmentedScene], list[np.ndarray]]:
        """Each row as a scene with one example, and the classes of that scene's objects."""
        examples = Examples(self.config, self.processor, with_mirrored=False)
        for number, (row, target_ids, scene) in enumerate(zip(rows, targets, scenes, strict=True)):
            whole = {"id": number, "dataset": "custom", **row, "scan_id": "", "target_ids": target_ids}
            examples.add(iter([whole]), number, {"": scene}, repeats={})
        pairs = zip(scenes, examples.by_scene.values(), strict=True)
        shown = [AugmentedScene(scene, np.arange(len(scene)), scene.labels, own) for scene, own in pairs]
        return shown, [np.array(list(map(examples.class_of, scene.labels))) for scene in scenes]

    def _lesson(self, shown: Sequence[AugmentedScene], lengths: Sequence[int]) -> Lesson | None:
        if not self.config.name_adapter_size:
            return None
        labels = {label for scene in shown for label in scene.true_labels}
        if self._name_lessons is None or not labels <= self._labels:
            self._labels |= labels
            self._name_lessons = NameLessons(self._labels)
        # Seeded by PyTorch, whose seed `Trainer` sets and each loading process varies.
        return self._name_lessons.draw(shown, lengths, np.random.default_rng(int(torch.randint(2**31, ()))))


def _has_target_column(row: Row) -> bool:
    return "target_ids" in row or "target_id" in row


def _target_ids(row: Row) -> list:
    if row.get("target_ids") is not None:
        return list(row["target_ids"])
    return [] if str(row.get("target_id")) in ("None", str(NO_OBJECT)) else [row["target_id"]]
