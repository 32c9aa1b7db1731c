"""The CoT3DRef toolkit. Importing it is quick: PyTorch is loaded on first use."""

from functools import partial
from pathlib import Path
from typing import Any

from cot3dref.errors import InputError as InputError

BUNDLES = Path(__file__).parent / "weights"
DEFAULT_MODEL = "cot3dref-relational"
DEFAULT_SEGMENTER = "cot3dref-segmenter"
DEFAULT_LOCALIZER = "ifrp-t2p-generated"


def load_pipeline(
    model: str | Path = DEFAULT_MODEL, task: str | None = None, device: Any = None, dtype: Any = None, **options: Any
) -> Any:
    """The pipeline of a bundled model, a folder or a Hub id.

    No code from the folder is run, unless `trust_remote_code=True` admits a backbone that was saved there.

    A model for another `task` than the one given is refused. `device` is by default a GPU, if there is one, and `dtype`
    the one that the model was saved in. `options` go to the pipeline.
    """
    from cot3dref.devices import checked_device, checked_dtype
    from cot3dref.loading import load_model
    from cot3dref.onednn_linear import use_onednn
    from cot3dref.raw_scans import open_scenes
    from modeling_cot3dref import FAMILIES, GROUNDING

    device, dtype = checked_device(device), checked_dtype(options.pop("torch_dtype", dtype))
    loaded, processor = load_model(model, task, options.pop("trust_remote_code", False))
    use_onednn(loaded.to(dtype) if dtype else loaded)
    family = FAMILIES[loaded.config.model_type]
    pipeline = family.pipeline(loaded, processor=processor, task=loaded.config.task, device=device, **options)
    if loaded.config.task == GROUNDING:
        pipeline.open_scenes = partial(open_scenes, device=device)
    return pipeline


def open_scene(source: Any, scan_id: str | None = None, device: Any = None, **reading: Any) -> Any:
    """As `modeling_cot3dref.load_scene`, but the bundled segmenter finds the objects of a raw cloud or a plain mesh."""
    from cot3dref.raw_scans import open_scenes
    from modeling_cot3dref import load_scene

    return load_scene(open_scenes(source, device, **reading), scan_id)


def example_map() -> dict[str, Any]:
    """The raw points of a small generated city, as `xyz` and `rgb`."""
    from dataset_scripts.synthetic.city.points import example_city

    city = example_city()
    return {"xyz": city.xyz, "rgb": city.rgb}
