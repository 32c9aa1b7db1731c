"""Training PointNet++ alone, as a classifier of objects, before a grounding model is built on it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn

from cot3dref.training.draws import batch_rng, epoch_rng
from cot3dref.training.grounding.augmentation import Augmenter, new_augmenter
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.grounding.validation import validation_benchmarks
from cot3dref.training.loop import TrainLoop
from cot3dref.training.model_setup import commonest_classes, compile_parts, model_config, new_processor
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.runs import RunInputs, save_stage_weights
from cot3dref.training.sources import open_rooms
from dataset_scripts.loading import ScanSubset
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefOutput, CoT3DRefProcessor, Scene
from modeling_cot3dref.grounding.chain.losses import class_loss
from modeling_cot3dref.grounding.encoders.points import PointEncoder
from modeling_cot3dref.grounding.inputs import as_it_stands, point_inputs
from modeling_cot3dref.scenes.scene import class_name
from modeling_cot3dref.structures import IGNORED

POINT_ENCODER_WEIGHTS = "point_encoder.safetensors"


class ObjectClassifier(nn.Module):
    def __init__(self, config: CoT3DRefConfig, num_classes: int) -> None:
        super().__init__()
        self.object_encoder = PointEncoder(config)
        self.classifier = nn.Sequential(nn.ReLU(), nn.Linear(self.object_encoder.output_size, num_classes))

    def forward(self, points: Tensor, classes: Tensor) -> CoT3DRefOutput:
        """`points` (1, K, P, 6) and `classes` (1, K)"""
        logits = self.classifier(self.object_encoder(points, torch.ones_like(classes, dtype=torch.bool)))
        return CoT3DRefOutput(loss=class_loss(logits, classes), class_logits=logits, losses={})


class ObjectBatches:
    """All objects of `recipe.batch_size` scans."""

    def __init__(
        self,
        recipe: GroundingRecipe,
        scenes: Mapping[str, Scene],
        class_names: Sequence[str],
        processor: CoT3DRefProcessor,
        augmenter: Augmenter,
    ) -> None:
        self.recipe, self.scenes, self.processor, self.augmenter = recipe, scenes, processor, augmenter
        self._scan_ids = list(scenes)
        self._classes = {name: index for index, name in enumerate(class_names)}

    def __len__(self) -> int:
        return -(-len(self.scenes) // self.recipe.batch_size)

    def __getitem__(self, number: int) -> dict[str, Tensor]:
        epoch, position = divmod(number, len(self))
        order = epoch_rng(self.recipe.seed, epoch).permutation(self._scan_ids)
        rng = batch_rng(self.recipe.seed, number)
        scenes = [self.scenes[scan_id] for scan_id in order[position :: len(self)].tolist()]
        changed = [self.augmenter(scene, [], self.processor.sample_points(scene, rng), rng) for scene in scenes]
        return self.collate([one.scene for one in changed], [one.samples for one in changed])

    def collate(self, scenes: Sequence[Scene], samples: Sequence[Any]) -> dict[str, Tensor]:
        classes = [self._classes.get(class_name(label), IGNORED) for scene in scenes for label in scene.labels]
        inputs = point_inputs([np.concatenate(samples)], [as_it_stands(scenes[0])], self.processor.mean_color)
        return inputs | {"classes": torch.tensor([classes])}


def pretrain_point_encoder(
    accelerator: Accelerator, recipe: GroundingRecipe, inputs: RunInputs, folder: RunFolder
) -> dict[str, Any]:
    config = model_config(recipe)
    sources, scenes, layouts_by_scan = open_rooms(recipe, inputs, with_points=True)
    benchmarks = validation_benchmarks(inputs.validation_datasets, inputs.scenes, with_points=True, max_rows=None)
    held_out = ScanSubset((benchmark.scenes, benchmark.by_scan()) for benchmark in benchmarks.values())
    layouts, processor = list(layouts_by_scan.values()), new_processor(recipe, config)
    augmenter = new_augmenter(recipe, sources, layouts, config)

    torch.manual_seed(recipe.seed)
    class_names = commonest_classes(layouts, recipe.data.max_classes)
    model = ObjectClassifier(config, len(class_names)).to(accelerator.device)
    compile_parts(model, recipe)
    batches = ObjectBatches(recipe, scenes, class_names, processor, augmenter)
    recipe = replace(recipe, optimizer=replace(recipe.optimizer, rate_factors={}))  # They name a whole model's parts.
    validate = partial(_accuracy, model, batches, held_out, accelerator.device)
    results = asdict(TrainLoop(accelerator, recipe, model, batches, validate, folder).run())
    if accelerator.is_main_process:
        folder.finish(partial(save_stage_weights, model.object_encoder, POINT_ENCODER_WEIGHTS), results)
    return results


@torch.no_grad()
def _accuracy(
    model: ObjectClassifier, batches: ObjectBatches, scenes: Mapping[str, Scene], device: torch.device
) -> dict[str, float]:
    """An object of a class that training does not know counts as wrong."""
    right = []
    for scene in scenes.values():
        batch = send_to_device(batches.collate([scene], [batches.processor.sample_points(scene)]), device)
        right += (model.eval()(**batch).class_logits.argmax(-1) == batch["classes"])[0].tolist()
    return {"score": sum(right) / len(right), "objects": float(len(right))} if right else {}
