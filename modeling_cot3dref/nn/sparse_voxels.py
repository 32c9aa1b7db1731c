"""Sparse voxel grids, and convolution over them as one gather and one matrix product."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

AXIS_BITS = 16
AXIS_STEPS = (1 << 2 * AXIS_BITS, 1 << AXIS_BITS, 1)
LOWEST_BITS = sum(AXIS_STEPS)
MAX_VOXELS_ACROSS = (1 << AXIS_BITS) - 2
KERNEL_VOLUME, CHILDREN = 27, 8
ROW_MULTIPLE = 256  # A CPU prepares a kernel for each new shape, so there should be few.
CPU_ROWS_AT_ONCE = 1024  # What is gathered for these stays in the cache.


class Grid(NamedTuple):
    """The occupied voxels of one scale, padded to V rows that may end with some that nothing refers to.

    Attributes:
        neighbours: (V, 27) the rows around each voxel, z changing fastest; V where there is none.
        slots: For each real voxel of the next finer scale, or each point: 8 x its row here + which corner it is in.
    """

    neighbours: Tensor
    slots: Tensor

    @property
    def size(self) -> int:
        return len(self.neighbours)

    @property
    def parents(self) -> Tensor:
        return self.slots // CHILDREN


def build_grids(cells: Tensor, clouds: Tensor, num_scales: int) -> list[Grid]:
    """From fine to coarse. `cells` (P, 3) are each point's whole coordinates from 0, and `clouds` (P,) its cloud."""
    keys = (clouds << 3 * AXIS_BITS) + (cells * cells.new_tensor(AXIS_STEPS)).sum(1)
    corners, grids = torch.zeros_like(keys), []
    for _ in range(num_scales):
        keys, rows = keys.unique(return_inverse=True)
        grids.append(Grid(_neighbour_table(keys), rows * CHILDREN + corners))
        corners = (keys >> 2 * AXIS_BITS & 1) * 4 + (keys >> AXIS_BITS & 1) * 2 + (keys & 1)
        place = keys & (1 << 3 * AXIS_BITS) - 1
        keys = keys - place + ((place & ~LOWEST_BITS) >> 1)
    return grids


def _neighbour_table(keys: Tensor) -> Tensor:
    """The keys are sorted, so one search finds a column's three voxels."""
    size = -(-len(keys) // ROW_MULTIPLE) * ROW_MULTIPLE
    columns = [x * AXIS_STEPS[0] + y * AXIS_STEPS[1] for x in (-1, 0, 1) for y in (-1, 0, 1)]
    wanted = keys.new_tensor(columns)[:, None] + keys - 1
    rows, guarded, found = torch.searchsorted(keys, wanted, out_int32=True), pad(keys, (0, 1), value=-(2**62)), []
    for rise in range(3):
        is_there = guarded.index_select(0, rows.flatten()).view_as(rows) == wanted + rise
        found.append(rows.masked_fill(~is_there, size))
        rows = rows + is_there
    return pad(torch.stack(found, dim=1).flatten(0, 1).T, (0, 0, 0, size - len(keys)), value=size).contiguous()


def _gathered(features: Tensor, neighbours: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """Yields slices of the rows, each with its neighbourhoods (rows, 27 C)."""
    with_zeros = pad(features, (0, 0, 0, 1))
    step = CPU_ROWS_AT_ONCE if features.is_cpu else len(features)
    for start in range(0, len(features), step):
        part = neighbours[start : start + step]
        yield slice(start, start + step), with_zeros.index_select(0, part.flatten()).view(len(part), -1)


class _Convolve(torch.autograd.Function):
    """Being neighbours is mutual, so the backward pass is a gather too, and no neighbourhood has to be kept."""

    @staticmethod
    def forward(context: Any, features: Tensor, weight: Tensor, neighbours: Tensor, multiply: Callable) -> Tensor:
        context.save_for_backward(features, weight, neighbours)
        return torch.cat([multiply(around, weight) for _, around in _gathered(features, neighbours)])

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        features, weight, neighbours = context.saved_tensors
        outputs, inputs = len(weight), features.shape[1]
        mirrored = weight.view(outputs, KERNEL_VOLUME, inputs).flip(1).transpose(0, 1).reshape(-1, inputs)
        to_features, to_weight = [], weight.new_zeros(inputs, KERNEL_VOLUME * outputs, dtype=torch.float32)
        for rows, around in _gathered(gradient.to(weight.dtype), neighbours):
            to_features.append(around @ mirrored)
            to_weight += features[rows].T @ around
        to_weight = to_weight.view(inputs, KERNEL_VOLUME, outputs).flip(1).permute(2, 1, 0)
        return torch.cat(to_features), to_weight.reshape_as(weight).to(weight.dtype), None, None


class SparseConvolution(nn.Linear):
    """A 3 x 3 x 3 convolution that is evaluated at occupied voxels only. Its weight is (out, 27 x in)."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__(KERNEL_VOLUME * input_size, output_size, bias=False)
        self.multiply: Callable[[Tensor, Tensor], Tensor] = linear

    def forward(self, features: Tensor, grid: Grid) -> Tensor:  # type: ignore[override]
        device = features.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else features.dtype
        return _Convolve.apply(features.to(dtype), self.weight.to(dtype), grid.neighbours, self.multiply)


class Downsample(nn.Linear):
    """A 2 x 2 x 2 convolution with stride 2, onto `coarse`."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__(CHILDREN * input_size, output_size)

    def forward(self, features: Tensor, coarse: Grid) -> Tensor:  # type: ignore[override]
        children = features.new_zeros(coarse.size * CHILDREN, features.shape[1])
        children = children.index_copy(0, coarse.slots, features[: len(coarse.slots)])
        return super().forward(children.view(coarse.size, -1))


class Upsample(nn.Linear):
    """The transposed convolution, from `coarse` back onto the occupied voxels of `fine`."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__(input_size, CHILDREN * output_size)

    def forward(self, features: Tensor, coarse: Grid, fine: Grid) -> Tensor:  # type: ignore[override]
        children = super().forward(features).view(coarse.size * CHILDREN, -1)
        return children.index_select(0, pad(coarse.slots, (0, fine.size - len(coarse.slots))))
