"""Batches of whole scans with their true instances, for the extractor."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from cot3dref.training.draws import batch_rng, epoch_rng
from cot3dref.training.segmentation.settings import SegmentationRecipe
from cot3dref.training.sources import Source
from modeling_cot3dref import Scene, SegmenterProcessor
from modeling_cot3dref.grounding.label_inputs import UNKNOWN_LABEL
from modeling_cot3dref.nn.padding import pad_objects
from modeling_cot3dref.processing_segmenter import thinned
from modeling_cot3dref.scenes.readers.cloud import Cloud
from modeling_cot3dref.scenes.scene import normalize_label, turn_xy


class ScanBatches:
    def __init__(self, recipe: SegmentationRecipe, sources: Sequence[Source], processor: SegmenterProcessor) -> None:
        self.recipe, self.processor = recipe, processor
        self._scenes = [source.scenes for source in sources]
        self._scans = [
            (number, scan_id)
            for number, source in enumerate(sources)
            for scan_id in source.scan_ids * max(1, round(recipe.data.fewest_scans / len(source.scan_ids)))
        ]
        self._classes = {name: index for index, name in enumerate(processor.class_names)}

    def __len__(self) -> int:
        return -(-len(self._scans) // self.recipe.batch_size)

    def __getitem__(self, number: int) -> dict[str, Tensor]:
        epoch, position = divmod(number, len(self))
        order = epoch_rng(self.recipe.seed, epoch).permutation(len(self._scans))
        rng = batch_rng(self.recipe.seed, number)
        scans = [self._scans[place] for place in order[position :: len(self)]]
        scenes = [self._scenes[source][scan_id] for source, scan_id in scans]
        inputs = self.processor.prepare_clouds([self._changed(scene, rng) for scene in scenes])
        owners = list(map(thinned, (cloud.instances for cloud in inputs.clouds), inputs.thinned_rows))
        other = self._classes[UNKNOWN_LABEL]
        classes = [
            np.array([self._classes.get(normalize_label(label), other) for label in scene.labels]) for scene in scenes
        ]
        labels = {
            "instance_labels": torch.cat(owners),
            "class_labels": pad_objects(classes, -1, np.int64),
        }
        return dict(inputs) | labels

    def _changed(self, scene: Scene, rng: np.random.Generator) -> Cloud:
        assert scene.points is not None and scene.point_objects is not None
        augment, count = self.recipe.augment, len(scene.points)
        kept = rng.choice(count, min(count, self.recipe.data.max_points), replace=False, shuffle=False)
        kept.sort()
        points = scene.points[kept]
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < augment.any_turn else rng.integers(4) * np.pi / 2
        stretches = rng.uniform(1 - augment.stretch, 1 + augment.stretch, 3) * [rng.choice([-1, 1]), 1, 1]
        gains = 1 + augment.tint * (0.75 * rng.uniform(-1, 1) + 0.25 * rng.uniform(-1, 1, 3))
        xyz, rgb = turn_xy(points[:, :3] * stretches, angle), (points[:, 3:] * gains).clip(0, 255)
        return Cloud(str(scene.scan_id), xyz, rgb, scene.point_objects[kept])
