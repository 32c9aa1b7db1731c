"""The `3d-segmentation` pipeline."""

from typing import Any

from .hub.pipeline import TaskPipeline, check_options
from .scenes.reading import READING_OPTIONS
from .scenes.scene import Scene


class SegmentationPipeline(TaskPipeline):
    """Cuts a raw point cloud into labelled objects. The result is a `Scene`, which grounding takes.

    ```python
    scene = segment("scan.ply")
    ```

    `up`, `units` and the other options of reading are as in the processor. A list gives a list of scenes.
    """

    def __call__(self, inputs: Any, **options: Any) -> Any:
        options = self._preprocess_params | self._sanitize_parameters(**options)[0]
        if isinstance(inputs, list | tuple):
            return [self.run_single(cloud, options, {}, {}) for cloud in inputs]
        return self.run_single(inputs, options, {}, {})

    def _sanitize_parameters(self, **options: Any) -> tuple[dict, dict, dict]:
        check_options(options, *READING_OPTIONS)
        return options, {}, {}

    def preprocess(self, cloud: Any, **options: Any) -> dict[str, Any]:
        inputs = self.processor(cloud, **options)
        # In closures, because the base class rebuilds every container that it is handed.
        return {"tensors": dict(inputs), "inputs": lambda: inputs}

    def _forward(self, prepared: dict[str, Any]) -> dict[str, Any]:
        outputs = self.model(**prepared["tensors"])
        return {"outputs": lambda: outputs, "inputs": prepared["inputs"]}

    def postprocess(self, forwarded: dict[str, Any]) -> Scene:
        return self.processor.post_process_segmentation(forwarded["outputs"](), forwarded["inputs"]())[0]
