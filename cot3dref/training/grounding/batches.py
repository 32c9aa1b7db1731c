"""Training batches. Each is a function of the seed and its number alone, so a run can resume anywhere."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cot3dref.training.draws import batch_rng, epoch_rng
from cot3dref.training.grounding.augmentation import Augmenter
from cot3dref.training.grounding.chain_labels import chain_labels
from cot3dref.training.grounding.examples import Example, Examples, SceneKey
from cot3dref.training.grounding.image_features import ImageFeatures
from cot3dref.training.grounding.name_lessons import NameLessons
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.sources import Source
from cot3dref.training.text_cache import TextCache
from modeling_cot3dref import CoT3DRefProcessor

SIZE_BUCKETS, BATCHES_PER_BUCKET = 16, 4
LENGTH_BLUR = 0.25
SHAPE_STEP, NAMES_STEP = 4, 64
PADDING = {"colors": np.nan, "room_indices": -1, "own_token_ids": -1}


class Group(NamedTuple):
    """Sentences that share one augmented copy of their scene."""

    key: SceneKey
    examples: list[Example]


class Batches:
    """Indexed by the batch's number, counted over all epochs. `len` is the number in one epoch."""

    def __init__(
        self,
        recipe: GroundingRecipe,
        sources: Sequence[Source],
        examples: Examples,
        processor: CoT3DRefProcessor,
        augmenter: Augmenter,
        num_steps: int,
        text_cache: TextCache | None,
        image_features: ImageFeatures | None = None,
        teacher_processor: CoT3DRefProcessor | None = None,
        name_lessons: NameLessons | None = None,
    ) -> None:
        self.recipe, self.sources, self.examples = recipe, sources, examples
        self.processor, self.augmenter, self.num_steps, self.text_cache = processor, augmenter, num_steps, text_cache
        self.image_features, self.teacher_processor = image_features, teacher_processor
        self.name_lessons = name_lessons
        self._classes = {
            key: np.array([examples.class_of(label) for label in sources[key.source].layouts[key.scan_id].labels])
            for key in examples.by_scene
        }
        self._epoch, self._plan = 0, self._plan_epoch(0)

    def __len__(self) -> int:
        return len(self._plan)

    def __getitem__(self, number: int) -> dict[str, Any]:
        epoch, position = divmod(number, len(self))
        if epoch != self._epoch:
            self._epoch, self._plan = epoch, self._plan_epoch(epoch)
        return self._collate(self._plan[position], batch_rng(self.recipe.seed, number))

    def _plan_epoch(self, epoch: int) -> list[list[Group]]:
        """Batches of scenes with about as many objects, and sentences of about one length, so that little is padded."""
        rng = epoch_rng(self.recipe.seed, epoch)
        groups = [group for key in self.examples.by_scene for group in self._groups(key, rng)]
        groups = [groups[number] for number in rng.permutation(len(groups))]
        batch_size = self.recipe.batch_size // self.recipe.data.sentences_per_scene
        groups = list(islice(cycle(groups), -(-len(groups) // batch_size) * batch_size))
        batches = []
        for pool in _chunks(groups, batch_size * BATCHES_PER_BUCKET * SIZE_BUCKETS):
            pool.sort(key=lambda group: len(self._classes[group.key]))
            for bucket in _chunks(pool, batch_size * BATCHES_PER_BUCKET):
                bucket.sort(key=lambda group: max(map(self._length, group.examples)))
                batches += _chunks(bucket, batch_size)
        return [batches[number] for number in rng.permutation(len(batches))]

    def _groups(self, key: SceneKey, rng: np.random.Generator) -> list[Group]:
        examples, size = self.examples.by_scene[key], self.recipe.data.sentences_per_scene
        ordered: list[Example] = []
        for repeat in range(max(example.repeats for example in examples)):
            shown = [example for example in examples if example.repeats > repeat]
            lengths = np.log([self._length(example) for example in shown])
            order = np.argsort(lengths + LENGTH_BLUR * rng.standard_normal(len(shown)))
            ordered += [shown[number] for number in order[:: -1 if repeat % 2 else 1]]
        ordered += [ordered[number] for number in rng.integers(len(ordered), size=-len(ordered) % size)]
        return [Group(key, part) for part in _chunks(ordered, size)]

    def _length(self, example: Example) -> int:
        return len(self.examples.texts[example.text])

    def _collate(self, groups: list[Group], rng: np.random.Generator) -> dict[str, Any]:
        # For all scenes of a batch or none, since the largest sets the padding.
        among_others = bool(self.recipe.augment.other_rooms and rng.random() < self.recipe.augment.other_rooms)
        scenes = []
        for key, examples in groups:
            stored = self.sources[key.source].scenes[key.scan_id]
            points = self.processor.sample_points(stored, rng) if self.processor.object_encoder == "points" else None
            scenes.append(self.augmenter(stored, examples, points, rng, key.viewpoint, among_others))
        texts = [example.text for scene in scenes for example in scene.examples]
        pieces = [self.examples.texts[text] for text in texts]
        lesson = self.name_lessons.draw(scenes, list(map(len, pieces)), rng) if self.name_lessons else None
        samples = [scene.samples for scene in scenes if scene.samples is not None]
        viewpoints, other_names = [scene.viewpoint for scene in scenes], lesson.names if lesson else ()
        batch: dict[str, Any] = self.processor.pad_pieces(pieces)
        batch |= self.processor.prepare_scenes([scene.scene for scene in scenes], samples, viewpoints, other_names)
        if self.text_cache:
            batch["text_states"] = self.text_cache.states(texts)
        batch = {name: _rounded_up(name, tensor) for name, tensor in batch.items()}
        sizes = self.num_steps, batch["boxes"].shape[1], batch["input_ids"].shape[1]
        batch["labels"] = chain_labels(scenes, [self._classes[key] for key, _ in groups], *sizes)
        if lesson:
            names = batch["label_token_ids"]
            spare = -len(names) % NAMES_STEP
            batch["label_token_ids"] = torch.cat([names, names[:1].expand(spare, -1)])
            batch["labels"] = batch["labels"]._replace(names=lesson.labels(len(names) - len(lesson.names), spare))
        if self.image_features:
            scan_ids = [key.scan_id for key, _ in groups]
            batch["images"] = self.image_features.draw(scan_ids, scenes, batch["labels"].object_classes, rng)
        if self.teacher_processor:
            shown = self.teacher_processor.prepare_scenes([scene.scene for scene in scenes])
            batch["teacher_inputs"] = {name: _rounded_up(name, tensor) for name, tensor in shown.items()}
        return batch


def _rounded_up(name: str, tensor: Tensor) -> Tensor:
    """Pad the objects or words a little further, since kernels are prepared anew for every new shape."""
    if name in ("label_token_ids", "viewpoints"):
        return tensor
    padding = (0, 0) * (tensor.ndim - 2) + (0, -tensor.shape[1] % SHAPE_STEP)
    return functional.pad(tensor, padding, value=PADDING.get(name, 0))


def _chunks(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
