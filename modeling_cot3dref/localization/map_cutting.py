"""Cutting a city's point cloud into the overlapping cells that are retrieved."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..limits import MAX_CELLS, check_limit
from ..scenes.readers.cloud import Cloud
from ..scenes.scene import Scene

FEWEST_POINTS_IN_THE_MIDDLE = 50


class MapCell(NamedTuple):
    """Attributes:
    city: Cells of different cities have unrelated coordinates.
    corner: (3,) the lowest one, in the city's metres.
    points: (P, 6) float32 xyz from that corner, and rgb in 0-255.
    truth: The same points with their true instances, where a dataset has them.
    """

    cell_id: str
    city: str
    corner: np.ndarray
    points: np.ndarray
    truth: Scene | None = None


class Tiles:
    """Points sorted into squares of side `stride`, so that a window costs the same in a map of any size."""

    def __init__(self, xy: np.ndarray, stride: float) -> None:
        self.xy, self.stride = xy, stride
        tiles = np.floor(xy / stride).astype(np.int64)
        order = np.lexsort(tiles.T)
        starts = np.flatnonzero(np.r_[True, np.diff(tiles[order], axis=0).any(1)])
        self._rows = dict(zip(map(tuple, tiles[order[starts]].tolist()), np.split(order, starts[1:]), strict=True))

    def centres(self) -> np.ndarray:
        """(N, 2) of the tiles that hold more than stray points."""
        tiles = [tile for tile, rows in self._rows.items() if len(rows) >= FEWEST_POINTS_IN_THE_MIDDLE]
        return (np.array(tiles).reshape(-1, 2) + 0.5) * self.stride

    def window(self, centre: np.ndarray, size: float) -> np.ndarray:
        """The rows of the points in a square."""
        lower, upper = centre - size / 2, centre + size / 2
        spans = map(range, np.floor(lower / self.stride).astype(int), np.ceil(upper / self.stride).astype(int))
        rows = np.concatenate([self._rows[tile] for tile in product(*spans) if tile in self._rows])
        x, y = self.xy[rows].T
        return rows[(x >= lower[0]) & (x < upper[0]) & (y >= lower[1]) & (y < upper[1])]


class CloudCells:
    """One cell of side `size` around each occupied tile of a cloud from `load_cloud`, cut when it is asked for."""

    def __init__(self, cloud: Cloud, size: float, stride: float) -> None:
        self._cloud, self._size, self._tiles = cloud, size, Tiles(cloud.xyz[:, :2], stride)
        self._centres = self._tiles.centres()
        if not len(self._centres):
            raise InputError(
                f"{cloud.source}: no square of {stride:g} m has {FEWEST_POINTS_IN_THE_MIDDLE} points; "
                "pass --units if it is not in metres"
            )
        check_limit(len(self._centres), MAX_CELLS, "cells", cloud.source)

    def __len__(self) -> int:
        return len(self._centres)

    def __iter__(self) -> Iterator[MapCell]:
        cloud = self._cloud
        assert cloud.rgb is not None
        for number, centre in enumerate(self._centres):
            rows = self._tiles.window(centre, self._size)
            corner = np.append(centre - self._size / 2, cloud.xyz[rows, 2].min())
            points = np.hstack([cloud.xyz[rows] - corner, cloud.rgb[rows]], dtype=np.float32)
            yield MapCell(str(number), cloud.name or "map", corner, points)
