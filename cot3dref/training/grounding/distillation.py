"""ViL3DRel's last stage: a student copies, layer by layer, a teacher that is given the true labels."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from cot3dref.loading import load_model
from cot3dref.training.grounding.settings import DistillationSettings
from modeling_cot3dref import GROUNDING, CoT3DRefConfig, CoT3DRefOutput, InputError
from modeling_cot3dref.grounding.chain.losses import masked_mean
from modeling_cot3dref.structures import Trace, per_sentence

SHARED_SETTINGS = "backbone chain_head hidden_size num_layers num_heads text_model_name freeze_text_encoder"


class Teacher:
    """Called with the student and a batch, it returns the student's output with the distillation losses added."""

    def __init__(
        self, folder: Path, student: CoT3DRefConfig, weights: DistillationSettings, device: torch.device
    ) -> None:
        model, self.processor = load_model(folder, GROUNDING)
        self.model, self.weights = model.to(device).eval(), vars(weights)
        if student.backbone != "vil" or model.config.object_encoder != "labels":
            raise InputError(f"{folder}: a teacher must read labels, and its student must have the vil backbone")
        ours, theirs = _shared_settings(student), _shared_settings(model.config)
        for name in ours:
            if ours[name] != theirs[name]:
                raise InputError(f"{folder}: the teacher's {name} is {theirs[name]}, and the student's is {ours[name]}")

    def __call__(self, student: Any, batch: dict[str, Any]) -> CoT3DRefOutput:
        with torch.no_grad():
            scene = self.model.encode_scene(**batch.pop("teacher_inputs"))
            _, taught = self.model.fuse(scene, batch["input_ids"], batch["attention_mask"], batch.get("text_states"))
        output = student(**batch)
        mask = per_sentence(scene.mask, len(taught.objects))
        losses = distillation_losses(output.trace, taught.trace, mask, batch["attention_mask"].bool())
        loss = output.loss + sum(self.weights[name] * value for name, value in losses.items())
        return CoT3DRefOutput(loss=loss, losses=output.losses | {f"teacher_{name}": x for name, x in losses.items()})


def distillation_losses(student: Trace, teacher: Trace, mask: Tensor, word_mask: Tensor) -> dict[str, Tensor]:
    """Mean squared errors over the real objects `mask` (B, N) and words `word_mask` (B, T), summed over the layers."""
    masks = {
        "states": mask[..., None],
        "on_objects": mask[:, None, :, None] & mask[:, None, None],
        "on_words": mask[:, None, :, None] & word_mask[:, None, None],
    }
    losses = {}
    for name, counted in masks.items():
        layers = zip(getattr(student, name), getattr(teacher, name), strict=True)
        errors = torch.stack([(ours.float() - theirs.float()).square() for ours, theirs in layers]).sum(0)
        losses[name] = masked_mean(errors, counted.expand_as(errors))
    return losses


def _shared_settings(config: Any) -> dict[str, Any]:
    settings = {name: getattr(config, name) for name in SHARED_SETTINGS.split()}
    return settings | {"text_layers": config.text_config.num_hidden_layers}
