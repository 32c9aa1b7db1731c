"""Points with instance ids, as scenes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...limits import LARGEST_COORDINATE, MAX_OBJECTS, check_limit
from ..notes import note
from ..scene import Scene
from .table_values import cell_text, colors_in_bytes, parse_ids

INSTANCE_NAMES = ("object_id", "instance_id", "instance", "instance_ids", "instance_label", "instance_labels")
UNKNOWN_COLOR = 128


@dataclass(frozen=True)
class Cloud:
    """P points as a file holds them.

    Attributes:
        source: The name that messages give it.
        xyz: (P, 3)
        rgb: (P, 3) in 0-1 or 0-255.
        instances: (P,) each point's object id. A negative, NaN or empty id is no object.
        labels: The class name of each id, with the id as text.
        name: The scan id that a scene made from it gets.
        up: The format's up axis, or None if the points are certain to be in metres with z up.
    """

    source: str
    xyz: np.ndarray
    rgb: np.ndarray | None = None
    instances: np.ndarray | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None
    up: str | None = "z"

    def select(self, kept: np.ndarray) -> "Cloud":
        rgb, instances = (None if values is None else values[kept] for values in (self.rgb, self.instances))
        return replace(self, xyz=self.xyz[kept], rgb=rgb, instances=instances)

    def without_gaps(self) -> "Cloud":
        """Without the points that have no position, as a depth camera writes wherever it saw nothing."""
        kept = np.isfinite(self.xyz).all(axis=1)
        if kept.all():
            return self
        if not kept.any():
            raise InputError(f"{self.source}: no point has finite coordinates")
        note(f"{self.source}: left out {(~kept).sum():,} of {len(kept):,} points, which have no finite position")
        return self.select(kept)

    def checked_points(self) -> np.ndarray:
        """(P, 6) float32 xyz, and rgb in 0-255."""
        if not len(self.xyz):
            raise InputError(f"{self.source}: there are no points")
        self._refuse(~(np.abs(self.xyz.astype(float)) < LARGEST_COORDINATE), "a coordinate is far too large")
        points = np.full((len(self.xyz), 6), UNKNOWN_COLOR, dtype=np.float32)
        points[:, :3] = self.xyz
        if self.rgb is not None:
            rgb = self.rgb >> 8 if self.rgb.dtype.str[1:] == "u2" and self.rgb.max() > 255 else self.rgb
            self._refuse(~((rgb >= 0) & (rgb <= 255)), "colours run from 0 to 255, or from 0 to 1")
            points[:, 3:] = rgb if rgb.dtype == np.uint8 else colors_in_bytes(rgb.astype(np.float32))
        return points

    def _refuse(self, faulty: np.ndarray, cause: str) -> None:
        if faulty.any():
            raise InputError(f"{self.source}, point {faulty.any(axis=1).argmax()}: {cause}")


def number_instances(instances: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The sorted ids of the objects, as text, and for each point its object's position among them, or -1."""
    positions, ids = pd.factorize(instances.astype(instances.dtype.newbyteorder("="), copy=False), sort=True)
    if instances.dtype.kind in "US":
        real = np.array([cell_text(name) not in ("", "-1") for name in ids], dtype=bool)
    elif instances.dtype.kind == "u" and instances.itemsize > 1:
        real = ids != np.iinfo(instances.dtype).max  # -1, saved without a sign
    else:
        real = ids >= 0
    renumbered = np.append(np.where(real, real.cumsum() - 1, -1), -1).astype(np.int32)
    return [cell_text(name) for name in ids[real].tolist()], renumbered[positions]


def scene_from_cloud(cloud: Cloud, scan_id: str | None) -> Scene:
    """One object for each instance id, with the box and the mean colour of its points."""
    points = cloud.checked_points()
    assert cloud.instances is not None
    ids, point_objects = number_instances(cloud.instances)
    if not ids:
        raise InputError(f"{cloud.source}: no point belongs to an object")
    check_limit(len(ids), MAX_OBJECTS, "objects", cloud.source)
    bins = point_objects + 1  # bin 0 takes the background
    lower, upper = np.full((3, len(ids) + 1), np.inf), np.full((3, len(ids) + 1), -np.inf)
    for axis in range(3):
        coordinates = cloud.xyz[:, axis].astype(np.float64)
        np.minimum.at(lower[axis], bins, coordinates)
        np.maximum.at(upper[axis], bins, coordinates)
    lower, upper = lower.T[1:], upper.T[1:]
    color_sums = np.stack([np.bincount(bins, channel)[1:] for channel in points[:, 3:].T], axis=1)
    return Scene(
        object_ids=parse_ids(ids),
        labels=tuple(cloud.labels.get(name, "") for name in ids),
        boxes=np.hstack([(lower + upper) / 2, upper - lower]),
        scan_id=scan_id,
        colors=None if cloud.rgb is None else color_sums / np.bincount(bins)[1:, None],
        points=points,
        point_objects=point_objects,
    )
