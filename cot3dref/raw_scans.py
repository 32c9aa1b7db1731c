"""Opening any scene, with the objects of a raw cloud or plain mesh found by the bundled segmenter."""

from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from cot3dref import DEFAULT_SEGMENTER, load_pipeline
from cot3dref.devices import checked_device
from modeling_cot3dref import SEGMENTATION, InputError, Scene, load_scenes
from modeling_cot3dref.scenes.notes import note
from modeling_cot3dref.scenes.raw_clouds import read_cloud
from modeling_cot3dref.scenes.readers.cloud import Cloud
from modeling_cot3dref.scenes.units_and_axes import METRES_PER_UNIT, TO_Z_UP, UNIT_NAMES, unit_advice

# In metres.
SHORTEST_ROOM, LONGEST_ROOM, TALLEST_ROOM = 1.5, 60.0, 6.0
USUAL_HEIGHTS, LOWEST_TIPPED_ROOM = (1.8, 4.0), 2.8
STRAY_DISTANCE, CELL, FLOOR_THICKNESS = 3.0, 0.1, 0.25
BULK = 0.01, 0.99
SAMPLED_POINTS = 200_000


def open_scenes(source: Any, device: Any = None, **reading: Any) -> Mapping[str, Scene]:
    """As `load_scenes`, but a cloud or mesh that has neither objects of its own nor a table is segmented.

    That takes seconds, when its scan is first asked for. `scenes.notes.collected_notes` tells that it was done.
    """
    return load_scenes(source, segment=partial(_segment_and_say_so, device=device, **reading), **reading)


def segment_scan(source: Any, model: str | Path = DEFAULT_SEGMENTER, device: Any = None, **reading: Any) -> Scene:
    """The objects of anything that `load_cloud` takes.

    The bundled model knows only upright rooms, so for it a cloud that lies on its side is stood up, far strays are left
    out, and one that is evidently no room is refused. A stated `up` or `units` is trusted.
    """
    checked_device(device)  # Before a large file is read.
    cloud = read_cloud(source, **reading)
    if model != DEFAULT_SEGMENTER:
        return load_pipeline(model, SEGMENTATION, device)(cloud, **reading)
    cloud.checked_points()
    if cloud.up is not None:
        scale = METRES_PER_UNIT.get(reading.get("units") or "m", 1.0)
        sample = cloud.xyz[:: len(cloud.xyz) // SAMPLED_POINTS + 1].astype(np.float64) * scale
        lower, upper = np.quantile(sample, BULK, axis=0)
        if not reading.get("units"):
            _check_size(upper - lower, cloud.source)
        cloud = _without_strays(cloud, (lower - STRAY_DISTANCE) / scale, (upper + STRAY_DISTANCE) / scale)
        if not reading.get("up") and (up := evident_up(sample, str(cloud.up))) != cloud.up:
            note(f"{cloud.source}: took {up} as up, where the floor is; pass --up={cloud.up} if that is wrong")
            reading = reading | {"up": up}
    if cloud.rgb is None:
        note(f"{cloud.source}: has no colours, so the segmenter will miss more objects than usual")
    return _bundled_segmenter(device)(cloud, **reading)


@cache
def _bundled_segmenter(device: Any) -> Any:
    return load_pipeline(DEFAULT_SEGMENTER, SEGMENTATION, device)


def _segment_and_say_so(cloud: Cloud, **options: Any) -> Scene:
    scene = segment_scan(cloud, **options)
    note(
        f"{cloud.source}: has no objects of its own, so {DEFAULT_SEGMENTER} found {len(scene):,}; "
        "it misses many in a cluttered room, and a detector's boxes give better answers"
    )
    return scene


def _check_size(spans: np.ndarray, source: str) -> None:
    if SHORTEST_ROOM <= spans.max() <= LONGEST_ROOM and spans.min() <= TALLEST_ROOM:
        return
    size = f"{source}: spans {' x '.join(f'{span:,.1f}' for span in spans)} m"
    for unit in UNIT_NAMES:
        height, length = spans.min() * METRES_PER_UNIT[unit], spans.max() * METRES_PER_UNIT[unit]
        if USUAL_HEIGHTS[0] < height < USUAL_HEIGHTS[1] and length < LONGEST_ROOM / 2:
            raise InputError(f"{size}, too large for a room; the lengths {unit_advice(1 / METRES_PER_UNIT[unit])}")
    if spans.max() < SHORTEST_ROOM:
        raise InputError(f"{size}, too small for a room, and the segmenter knows only rooms; add a table of its boxes")
    raise InputError(
        f"{size}, too large for a room, and the segmenter knows only rooms; scale it to metres or pass --units, "
        "add a table of its boxes, or for a city use `cot3dref locate`"
    )


def _without_strays(cloud: Cloud, lower: np.ndarray, upper: np.ndarray) -> Cloud:
    kept = np.all((cloud.xyz >= lower) & (cloud.xyz <= upper), axis=1)
    if kept.all():
        return cloud
    note(f"{cloud.source}: left out {(~kept).sum():,} stray points, far outside the room")
    return cloud.select(kept)


def evident_up(xyz: np.ndarray, assumed: str) -> str:
    """`assumed`, unless another of z, y and -y has far more floor under the points (P, 3) and makes the room lower."""
    cells = np.unique(np.floor(xyz / CELL), axis=0) * CELL  # So that dense parts count no more than sparse ones.
    floors, heights = {}, {}
    for up in (assumed, "z", "y", "-y"):
        levels = cells @ TO_Z_UP[up][2]
        bottom, top = np.quantile(levels, BULK)
        floors[up], heights[up] = (levels < bottom + FLOOR_THICKNESS).mean(), top - bottom
    lower = [up for up in floors if heights[up] < min(heights[assumed] / 1.15, USUAL_HEIGHTS[1])]
    # With a ceiling, both ends of an axis look like a floor, and y is far more often up than down.
    best = max(lower, key=lambda up: floors[up] / (2 if up == "-y" else 1), default=assumed)
    return best if heights[assumed] > LOWEST_TIPPED_ROOM and floors[best] > 1.2 * floors[assumed] else assumed
