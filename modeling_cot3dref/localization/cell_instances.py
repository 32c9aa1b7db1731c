"""What the coarse and fine stages know of a cell: its instances, measured once."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from ..configuration_localizer import LocalizerConfig
from ..segmentation.instances import Instances
from .bearings import NUM_SPOTS, instance_bearings, spot_offsets


class Cells(NamedTuple):
    """Cells (...) with K instances each. Lengths are in metres, x and y from the centre and z from the ground.

    Attributes:
        queries: (..., K, D) float16.
        labels: (..., K) or -1 for padding.
        scores, point_counts: (..., K)
        centres, colors: (..., K, 3)
        boxes: (..., K, 6) with z from the cell's corner. They are only shown.
        bearings: (..., K, G) see `bearings.py`.
    """

    queries: Tensor
    labels: Tensor
    scores: Tensor
    point_counts: Tensor
    centres: Tensor
    colors: Tensor
    boxes: Tensor
    bearings: Tensor

    def at(self, index: object) -> "Cells":
        return Cells(*(part[index] for part in self))  # type: ignore[index]

    def to(self, device: torch.device) -> "Cells":
        return Cells(*(part.to(device) for part in self))


def describe_cell(instances: Instances, xyz: Tensor, owners: Tensor, config: LocalizerConfig) -> Cells:
    """One cell, from its points `xyz` (P, 3), in metres from its corner, and their instances `owners` (P,)."""
    count = min(len(instances.labels), config.max_instances)
    xyz = xyz - xyz.new_tensor([config.cell_size / 2, config.cell_size / 2, 0])
    spots = spot_offsets(config.cell_stride)
    centres, boxes = instances.centres[:count].clone(), xyz.new_zeros(count, 6)
    bearings = torch.zeros(count, NUM_SPOTS, dtype=torch.uint8)
    by_instance = xyz[owners.argsort(stable=True)].split((owners + 1).bincount(minlength=count + 1).tolist())
    for number, points in enumerate(by_instance[1 : count + 1]):
        lower, upper = points.T.contiguous().aminmax(dim=1)
        centres[number, :2], boxes[number] = points[:, :2].mean(0), torch.cat([(lower + upper) / 2, upper - lower])
        bearings[number] = instance_bearings(points[:, :2], spots)
    parts = instances.queries.half(), instances.labels + 1, instances.scores, instances.point_counts.float()
    padded = Cells(
        *(
            pad(part[:count], (0, 0) * (part.ndim - 1) + (0, config.max_instances - count))
            for part in (*parts, centres, instances.colors, boxes, bearings)
        )
    )
    return padded._replace(labels=padded.labels - 1)
