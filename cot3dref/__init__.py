"""The CoT3DRef toolkit. Importing it is quick: PyTorch is loaded on first use."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from modeling_cot3dref import GroundingPipeline

DEFAULT_MODEL = "cot3dref-relational"


def load_pipeline(model: str | Path = DEFAULT_MODEL, **options: Any) -> "GroundingPipeline":
    """The `3d-grounding` pipeline on a bundled model, a folder or a Hub id. No code from the folder is run.

    `options`, such as `device`, go to the pipeline.
    """
    from cot3dref.loading import load_model
    from modeling_cot3dref import TASK, GroundingPipeline

    grounder, processor = load_model(model)
    return GroundingPipeline(grounder, processor=processor, task=TASK, **options)
