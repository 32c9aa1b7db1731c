"""How a training recipe is read from YAML and the command line."""

import os
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.localization.settings import LocalizationRecipe
from cot3dref.training.segmentation.settings import SegmentationRecipe
from cot3dref.training.settings import Recipe
from modeling_cot3dref.errors import InputError

RECIPES = Path(__file__).parent.parent / "recipes"
TASKS: dict[str, type[Recipe]] = {
    "grounding": GroundingRecipe,
    "segmentation": SegmentationRecipe,
    "localization": LocalizationRecipe,
}
SHARED_ACROSS_TASKS = ("seed", "mixed_precision")


class _Loader(yaml.SafeLoader):
    """As in YAML 1.2, `1e-3` is a number. `no` and `true` stay words, since recipes use them as choices."""


_Loader.yaml_implicit_resolvers = {
    first: [resolver for resolver in resolvers if not resolver[0].endswith("bool")]
    for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?[\d.]+[eE][-+]?\d+$"), list("-.0123456789"))


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.yaml"))


def load_recipe(name_or_path: str, overrides: Sequence[str] = ()) -> Any:
    """`overrides` are such as `model.chain_head=none`. They reach the stages too, unless such as `teacher.epochs=3`."""
    written = _read(name_or_path)
    changes: dict[str, Any] = reduce(_merged, map(_parse_override, overrides), {})
    recipe = _checked(_merged(written, changes), f"{name_or_path}: ")
    for name in recipe.stage_rules:
        stage = getattr(recipe, name)
        if isinstance(stage, dict):
            settings = _stage_settings(name, recipe.stage_rules, written, changes)
            setattr(recipe, name, _checked(settings, f"{name_or_path}: {name}."))
        elif not isinstance(stage, str | None):
            raise InputError(f"{name_or_path}: {name}: expected its settings, a folder or null")
    return recipe


def _parse_override(override: str) -> dict[str, Any]:
    key, equals, text = override.partition("=")
    if not equals:
        raise InputError(f"expected SETTING=VALUE, such as epochs=3; got {override!r}")
    value = _parse(text, key)
    for part in reversed(key.split(".")):
        value = {part: value}
    return value


def _stage_settings(name: str, stage_rules: dict[str, dict[str, Any]], *origins: dict[str, Any]) -> dict[str, Any]:
    """Each origin overrides the one before, and within it the stage's own settings override those that it inherits."""
    is_same_task = "task" not in stage_rules[name]
    layers: list[dict[str, Any]] = []
    for settings in origins:
        inherited = settings if is_same_task else settings.keys() & SHARED_ACROSS_TASKS
        layers.append({key: settings[key] for key in inherited if key not in stage_rules})
        if isinstance(settings.get(name), dict):
            layers.append(settings[name])
    no_stages_of_its_own = dict.fromkeys(stage_rules) if is_same_task else {}
    return reduce(_merged, [*layers, stage_rules[name], no_stages_of_its_own])


def _checked(settings: dict[str, Any], where: str) -> Recipe:
    task = str(settings.get("task", "grounding"))
    if task not in TASKS:
        raise InputError(f"{where}task: must be one of {', '.join(TASKS)}")
    try:
        recipe = TypeAdapter(TASKS[task]).validate_python(settings)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "no such setting" if first["type"] == "unexpected_keyword_argument" else first["msg"].lower()
        raise InputError(f"{where}{'.'.join(map(str, first['loc']))}: {cause}") from None
    if conflict := recipe.conflict():
        raise InputError(f"{where}{conflict}")
    return recipe


def _read(name_or_path: str, within: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A recipe may name another as its `base`: a built-in one, or a file relative to itself."""
    path = (within[-1].parent if within else Path()) / name_or_path
    path = RECIPES / f"{name_or_path}.yaml" if name_or_path in recipe_names() else path
    if not os.path.isfile(path):
        raise InputError(f"{name_or_path}: no such file, and not one of the recipes {', '.join(recipe_names())}")
    if path.resolve() in within:
        raise InputError(f"{name_or_path}: is its own base")
    settings = _parse(path.read_bytes(), name_or_path) or {}
    if not isinstance(settings, dict):
        raise InputError(f"{name_or_path}: expected lines of `setting: value`")
    base = settings.pop("base", None)
    return _merged(_read(str(base), (*within, path.resolve())), settings) if base else settings


def _parse(text: str | bytes, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:  # ValueError: such as the date 2020-13-45.
        raise InputError(f"{where}: {error}") from None


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}
