"""What is trained before a grounding model: its point encoder, and its teacher."""

from collections.abc import Callable

from accelerate import Accelerator

from cot3dref.training.grounding.distillation import Teacher
from cot3dref.training.grounding.point_pretraining import POINT_ENCODER_WEIGHTS, pretrain_point_encoder
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.runs import RunInputs, load_stage_weights, run_stage
from modeling_cot3dref import CoT3DRefConfig, CoT3DRefModel, InputError


def check_stages(recipe: GroundingRecipe, config: CoT3DRefConfig, is_pretrained: bool) -> None:
    """Before a stage takes hours."""
    if config.object_encoder != "points" and (recipe.point_encoder or recipe.teacher):
        raise InputError("only a model that reads points has stages; set point_encoder=null teacher=null")
    if recipe.teacher and config.backbone != "vil":
        raise InputError("only the vil backbone learns from a teacher; set teacher=null")
    if config.freeze_object_encoder and not (recipe.point_encoder or is_pretrained):
        raise InputError(
            "without a point_encoder stage the encoder is untrained; set model.freeze_object_encoder=false"
        )


def run_stages(
    accelerator: Accelerator,
    recipe: GroundingRecipe,
    inputs: RunInputs,
    folder: RunFolder,
    model: CoT3DRefModel,
    train_teacher: Callable,
) -> Teacher | None:
    """Give `model` its pretrained point encoder, and return its teacher, where the recipe has them."""
    stages, precision = folder.path / "stages", accelerator.mixed_precision
    if recipe.point_encoder:
        path = run_stage(pretrain_point_encoder, recipe.point_encoder, inputs, stages / "point_encoder", precision)
        load_stage_weights(model.object_encoder, path / POINT_ENCODER_WEIGHTS, "point_encoder")
    if not recipe.teacher:
        return None
    path = run_stage(train_teacher, recipe.teacher, inputs, stages / "teacher", precision)
    return Teacher(path, model.config, recipe.distillation, accelerator.device)
