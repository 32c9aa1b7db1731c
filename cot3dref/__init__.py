"""The CoT3DRef toolkit. Importing it is quick: PyTorch is loaded on first use."""

from pathlib import Path
from typing import Any

BUNDLES = Path(__file__).parent / "weights"
DEFAULT_MODEL = "cot3dref-relational"
DEFAULT_SEGMENTER = "cot3dref-segmenter"
DEFAULT_LOCALIZER = "ifrp-t2p-generated"


def load_pipeline(model: str | Path = DEFAULT_MODEL, task: str | None = None, **options: Any) -> Any:
    """The pipeline of a bundled model, a folder or a Hub id. No code from the folder is run.

    A model for another `task` than the one given is refused. `options`, such as `device`, go to the pipeline.
    """
    from cot3dref.loading import load_model
    from cot3dref.onednn_linear import use_onednn
    from modeling_cot3dref import FAMILIES

    loaded, processor = load_model(model, task)
    use_onednn(loaded)
    return FAMILIES[loaded.config.model_type].pipeline(loaded, processor=processor, task=loaded.config.task, **options)


def example_map() -> dict[str, Any]:
    """The raw points of a small generated city, as `xyz` and `rgb`."""
    from dataset_scripts.synthetic.city.points import example_city

    city = example_city()
    return {"xyz": city.xyz, "rgb": city.rgb}
