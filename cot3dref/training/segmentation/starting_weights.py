"""Starting a segmenter, or a part of a localizer, from trained weights whose labels may be fewer."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from torch import nn

from cot3dref.loading import load_model
from cot3dref.training.model_setup import model_config
from cot3dref.training.settings import Recipe
from modeling_cot3dref import GROUNDING, InputError

NOT_INHERITED = ("format_version", "class_names")


def load_start(name: str) -> tuple[Any, Any]:
    """A segmenter or a localizer, and its processor."""
    model, processor = load_model(name)
    if model.config.task == GROUNDING:
        raise InputError(f"{name}: is a {GROUNDING} model, and this recipe starts from a segmenter or a localizer")
    return model.float(), processor


def inherited_config(recipe: Recipe, start: Any, sizes: Sequence[str]) -> Any:
    """The config `start` with the recipe's settings, apart from `sizes`, which the weights depend on."""
    settings = {name: getattr(start, name) for name in start.setting_types() if name not in NOT_INHERITED}
    kept = {name: settings[name] for name in sizes}
    for name, value in kept.items():
        if recipe.model.get(name, value) != value:
            print(f"model.{name} is {value}, as in the starting weights, not {recipe.model[name]}", file=sys.stderr)
    return model_config(replace(recipe, model=settings | recipe.model | kept), type(start))


def copy_weights(
    start: nn.Module, part: nn.Module, old: Sequence[str], new: Sequence[str], first_class_rows: Mapping[str, int]
) -> None:
    """A label of `new` that is not in `old` keeps its fresh rows.

    `first_class_rows` names the layers that have a row for each label, and how many other rows come before those.
    """
    weights, fresh = start.state_dict(), part.state_dict()
    shared = [label for label in new if label in old]
    for name, weight in weights.items():
        if (first := first_class_rows.get(name.rpartition(".")[0])) is not None:
            sources, places = (
                [*range(first), *(first + labels.index(label) for label in shared), *range(first + len(labels), count)]
                for labels, count in ((old, len(weight)), (new, len(fresh[name])))
            )
            weights[name] = fresh[name].clone()
            weights[name][places] = weight[sources].to(fresh[name].device)
    part.load_state_dict(weights)
