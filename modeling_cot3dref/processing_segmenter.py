"""From raw point clouds to the extractor's inputs, and from its instances to scenes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from transformers import BatchFeature

from .errors import InputError, check_tensor_type
from .hub.processor import TaskProcessor
from .nn.sparse_voxels import MAX_VOXELS_ACROSS
from .pipeline_segmentation import SegmentationPipeline  # noqa: F401 (what is imported here is saved with the processor)
from .scenes.raw_clouds import load_cloud
from .scenes.readers.cloud import UNKNOWN_COLOR, Cloud, scene_from_cloud
from .scenes.scene import Scene

POINTS_ACROSS_A_VOXEL = 3
GROUND_QUANTILE = 0.01
MAX_EFFORT = 12


class SegmenterInputs(BatchFeature):
    """The model's arguments. `thinned_rows` has for each cloud (P,) the row that each point became in thinning."""

    clouds: list[Cloud]
    thinned_rows: list[np.ndarray]


class SegmenterProcessor(TaskProcessor):
    """Reads raw clouds and thins them. `voxel_size`, `usual_area` and `class_names` are as in `SegmenterConfig`."""

    def __init__(self, voxel_size: float = 0.12, usual_area: float = 40.0, class_names: Sequence[str] = ()) -> None:
        self.voxel_size, self.usual_area, self.class_names = voxel_size, usual_area, list(class_names)
        super().__init__()

    @classmethod
    def for_config(cls, config: Any) -> "SegmenterProcessor":
        return cls(config.voxel_size, config.usual_area, config.class_names)

    def __call__(self, cloud: Any, *, return_tensors: str = "pt", **reading: Any) -> SegmenterInputs:
        """`cloud` and `reading` are as for `load_cloud`. Any instance ids that it has are ignored."""
        check_tensor_type(return_tensors)
        cloud = load_cloud(cloud, **reading)
        area = len(np.unique(np.floor(cloud.xyz[:, 0]) + 1j * np.floor(cloud.xyz[:, 1])))
        if area > MAX_EFFORT * self.usual_area:
            raise InputError(
                f"{cloud.source}: covers {area:,} square metres, but this model's limit is "
                f"{MAX_EFFORT * self.usual_area:,.0f}; cut it into parts, or pass --units if it is not in metres"
            )
        inputs = self.prepare_clouds([cloud])
        inputs["effort"] = torch.tensor(max(1, round(area / self.usual_area)))
        return inputs

    def prepare_clouds(self, clouds: Sequence[Cloud]) -> SegmenterInputs:
        """The clouds as `load_cloud` returns them."""
        points, thinned_rows = zip(*map(self._thin, clouds), strict=True)
        counts = torch.tensor([len(cloud) for cloud in points])
        inputs = SegmenterInputs({"points": torch.from_numpy(np.concatenate(points)), "counts": counts})
        inputs.clouds, inputs.thinned_rows = list(clouds), list(thinned_rows)
        return inputs

    def _thin(self, cloud: Cloud) -> tuple[np.ndarray, np.ndarray]:
        """One point of each small cube, which bounds the work; near the origin, with the ground at z = 0."""
        axes = np.ascontiguousarray(cloud.xyz.T)
        axes = axes - axes.min(1, keepdims=True)
        if axes.max() > (MAX_VOXELS_ACROSS - 2) * self.voxel_size:
            raise InputError(f"{cloud.source}: spans {axes.max():,.0f} m; remove stray points, or pass --units")
        x, y, z = (axes * (POINTS_ACROSS_A_VOXEL / self.voxel_size)).astype(np.int64)
        thinned_rows, _ = pd.factorize(x << 40 | y << 20 | z)
        kept = thinned(np.arange(len(thinned_rows)), thinned_rows).numpy()
        rgb = np.full((len(kept), 3), UNKNOWN_COLOR) if cloud.rgb is None else cloud.rgb[kept]
        points = np.hstack([axes.T[kept], rgb], dtype=np.float32)
        points[:, 2] -= np.quantile(points[:, 2], GROUND_QUANTILE, method="lower")
        return points, thinned_rows

    def post_process_segmentation(self, outputs: Any, inputs: SegmenterInputs) -> list[Scene]:
        """For each cloud, a scene with all its points. Object ids count from 0, the most confident."""
        scenes = []
        for instances, cloud, thinned_rows in zip(
            outputs["instances"], inputs.clouds, inputs.thinned_rows, strict=True
        ):
            if not len(instances.labels):
                raise InputError(f"{cloud.source}: the segmenter found no object in it")
            labels = {str(number): self.class_names[label] for number, label in enumerate(instances.labels.tolist())}
            owners = instances.point_instances.cpu().numpy()[thinned_rows]
            scene = scene_from_cloud(replace(cloud, instances=owners, labels=labels), cloud.name)
            scenes.append(replace(scene, scores=instances.scores.cpu().double().numpy()))
        return scenes


def thinned(values: Any, thinned_rows: np.ndarray) -> torch.Tensor:
    """Of a whole number for each of a cloud's points, those of the points that thinning keeps."""
    kept = np.empty(thinned_rows.max() + 1, dtype=np.int64)
    kept[thinned_rows] = values
    return torch.from_numpy(kept)
