"""Points with instance ids, as scenes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...limits import LARGEST_COORDINATE, MAX_OBJECTS, check_limit
from ..scene import Scene
from .table_values import cell_text, colors_in_bytes, parse_ids

INSTANCE_NAMES = ("object_id", "instance_id", "instance", "instance_ids", "instance_label", "instance_labels")
SEGMENT_FIRST = "find the objects with `cot3dref segment` or `cot3dref ground --segmenter cot3dref-segmenter`"
UNKNOWN_COLOR = 128
JOIN_TOLERANCE = 0.25  # metres between an object's points and its box in a table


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
    """

    source: str
    xyz: np.ndarray
    rgb: np.ndarray | None = None
    instances: np.ndarray | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    name: str | None = None

    def checked_points(self) -> np.ndarray:
        """(P, 6) float32 xyz, and rgb in 0-255."""
        if not len(self.xyz):
            raise InputError(f"{self.source}: there are no points")
        self._refuse(~(np.abs(self.xyz.astype(float)) < LARGEST_COORDINATE), "a coordinate is not a finite number")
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
    if cloud.instances is None:
        raise InputError(
            f"{cloud.source}: the points have no instance ids; {SEGMENT_FIRST}, "
            "give each point an object_id (-1 for none), or use a detector's boxes as an object table"
        )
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


def join_points(table: Scene, cloud: Scene, sources: str) -> Scene:
    """The table's objects with the cloud's points, matched by id. Points of other ids become background.

    Boxes that the table lacks, which are NaN, come from the cloud, and so do its colours if it has none.
    """
    found = np.array([cloud.index_of(name) if name in cloud else -1 for name in table.object_ids])
    matched = found >= 0
    if np.isnan(table.boxes).any():
        if not matched.all():
            raise InputError(f"{sources}: object_id {table.object_ids[matched.argmin()]!r} has no points and no box")
        table = replace(table, boxes=cloud.boxes[found], yaws=None)
    offsets = np.abs(cloud.boxes[found, :3] - table.boxes[:, :3]) - table.aligned_boxes[:, 3:] / 2
    inside = matched & (offsets < JOIN_TOLERANCE).all(axis=1)
    if inside.sum() <= 0.8 * matched.sum():
        raise InputError(f"{sources}: the points do not lie in the boxes of the same object_id; ids or frames differ")
    if table.colors is None and cloud.colors is not None:
        table = replace(table, colors=np.where(matched[:, None], cloud.colors[found], np.nan))
    renumbered = np.full(len(cloud) + 1, -1, dtype=np.int32)
    renumbered[found[matched]] = np.flatnonzero(matched)
    return replace(table, scan_id=cloud.scan_id, points=cloud.points, point_objects=renumbered[cloud.point_objects])
