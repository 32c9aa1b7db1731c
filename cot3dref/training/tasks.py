"""Training whichever model a recipe describes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from cot3dref.training.grounding.train import train_grounder
from cot3dref.training.localization.train import train_localizer
from cot3dref.training.runs import RunInputs, run_training
from cot3dref.training.segmentation.train import train_segmenter
from cot3dref.training.settings import Recipe

TRAINERS: dict[str, Callable] = {
    "grounding": train_grounder,
    "segmentation": train_segmenter,
    "localization": train_localizer,
}


def train(recipe: Recipe, inputs: RunInputs, output_dir: Path) -> dict[str, Any] | None:
    """Train or resume. Returns the run's figures on the main process, and None on the others."""
    return run_training(TRAINERS[recipe.task], recipe, inputs, output_dir)
