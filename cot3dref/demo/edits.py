"""A room as the table that a visitor edits, and back."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cot3dref.demo.rooms import CACHED_UPLOADS, Room
from modeling_cot3dref import Scene, load_scene

Rows = list[dict[str, str]]
DECIMALS = 3


def table_rows(scene: Scene) -> Rows:
    count = len(scene)
    numbers = dict(zip(("cx", "cy", "cz", "sx", "sy", "sz"), scene.boxes.T, strict=True))
    numbers["yaw"] = np.zeros(count) if scene.yaws is None else scene.yaws
    numbers |= zip("rgb", np.full((3, count), np.nan) if scene.colors is None else scene.colors.T.round(), strict=True)
    if scene.scores is not None:
        numbers["score"] = scene.scores
    columns = {"object_id": map(str, scene.object_ids), "label": scene.labels, "room": scene.rooms or [""] * count}
    columns |= {name: map(_cell, values) for name, values in numbers.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def edited_room(room: Room, rows: Rows) -> Room:
    return _edited_room(room, tuple(tuple(row.items()) for row in rows))


@lru_cache(maxsize=CACHED_UPLOADS)
def _edited_room(room: Room, rows: tuple) -> Room:
    """An object keeps its points while its box stays as it was."""
    old, scene = room.scene, load_scene([dict(row) for row in rows], up="z", units="m")
    scene = replace(scene, scan_id=old.scan_id)
    if old.points is None or old.point_objects is None:
        return Room(scene)
    gone = -2
    positions = np.append(np.full(len(old), gone), -1)  # The last is for points of no object.
    for position, object_id in enumerate(scene.object_ids):
        if object_id in old:
            before = old.index_of(object_id)
            if np.allclose(old.aligned_boxes[before], scene.aligned_boxes[position], rtol=0, atol=0.02):
                positions[before] = position
    owners = positions[old.point_objects]
    return Room(replace(scene, points=old.points[owners != gone], point_objects=owners[owners != gone]))


def _cell(number: float) -> str:
    return "" if np.isnan(number) else np.format_float_positional(round(number, DECIMALS) + 0.0, trim="-")
