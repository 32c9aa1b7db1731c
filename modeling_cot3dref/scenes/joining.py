"""A table's objects with a cloud's points."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from .box_geometry import volumes
from .readers.cloud import Cloud
from .scene import Scene, turn_xy

JOIN_TOLERANCE = 0.25  # metres between an object's points and its box in a table
BOX_MARGIN = 0.03  # metres: a scan's points lie on the faces of a tight box, and noise puts half of them outside
FILLED_SHARE = 0.5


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


def fill_boxes(table: Scene, cloud: Cloud, sources: str) -> Scene:
    """For a cloud without ids, in the table's frame: each point goes to the smallest box that holds it."""
    if np.isnan(table.boxes).any():
        raise InputError(
            f"{sources}: the points have no instance ids and the table has no boxes, so nothing joins them"
        )
    points, owners = cloud.checked_points(), np.full(len(cloud.xyz), -1, np.int32)
    order = np.argsort(cloud.xyz[:, 0])
    along_x, filled = cloud.xyz[order, 0], 0
    for position in np.argsort(-volumes(table.boxes), kind="stable"):
        box, reach = table.boxes[position], table.aligned_boxes[position, 3] / 2 + BOX_MARGIN
        near = order[slice(*np.searchsorted(along_x, [box[0] - reach, box[0] + reach]))]
        offsets = turn_xy(cloud.xyz[near] - box[:3], 0 if table.yaws is None else -table.yaws[position])
        inside = near[(np.abs(offsets) <= box[3:] / 2 + BOX_MARGIN).all(1)]
        owners[inside], filled = position, filled + bool(len(inside))
    if filled < FILLED_SHARE * len(table):
        raise InputError(f"{sources}: only {filled} of {len(table)} boxes hold points; the rooms or their axes differ")
    if table.colors is None and cloud.rgb is not None:
        counts, *sums = (np.bincount(owners + 1, part, len(table) + 1)[1:] for part in (None, *points[:, 3:].T))
        table = replace(table, colors=np.stack(sums, axis=1) / np.where(counts, counts, np.nan)[:, None])
    return replace(table, scan_id=cloud.name, points=points, point_objects=owners)
