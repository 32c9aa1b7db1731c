"""KITTI360Pose (Kolmet et al., CVPR 2022): cells of a city, and positions described by hints."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dataset_scripts.hints import COMPASS, ON_TOP, STUFF, THINGS, Hint
from dataset_scripts.sources.kitti360pose_pickles import Cell, Pose, read_records
from dataset_scripts.storage.manifest import SPLITS
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.localization.map_cutting import MapCell
from modeling_cot3dref.scenes.readers.cloud import Cloud, scene_from_cloud

DRIVES = {"train": (0, 2, 4, 6, 7), "validation": (10,), "test": (3, 5, 9)}
DRIVE_SPLITS = {f"2013_05_28_drive_{drive:04}_sync": split for split, drives in DRIVES.items() for drive in drives}


class Description(NamedTuple):
    """`position` (3,) is in the city's metres, and `cell_id` names the cell whose centre is nearest."""

    cell_id: str
    position: np.ndarray
    hints: list[Hint]


def find_cities(root: Path) -> dict[str, str]:
    """The split of each city: KITTI360Pose's own for its drives, and for others the one that starts the name."""
    splits = {}
    for city in sorted(path.stem for path in root.glob("cells/*.pkl") if not path.name.startswith(".")):
        splits[city] = DRIVE_SPLITS.get(city) or next((split for split in SPLITS if city.startswith(split)), "")
        if not splits[city]:
            raise InputError(f"{root}: {city} is no drive of KITTI360Pose; begin its name with {', '.join(SPLITS)}")
        if not (root / "poses" / f"{city}.pkl").is_file():
            raise InputError(f"{root}: has cells/{city}.pkl but no poses/{city}.pkl")
    if not splits:
        raise InputError(f"{root}: has no cells/*.pkl; name the folder that holds cells and poses")
    return splits


def read_cells(root: Path, city: str) -> Iterator[tuple[MapCell, float]]:
    """Each cell with its size. Objects of classes that KITTI360Pose does not have are background."""
    path = root / "cells" / f"{city}.pkl"
    for number, cell in enumerate(read_records(path, Cell)):
        with _reporting_fields(f"{path}, cell {number}"):
            yield _map_cell(cell, city, f"{path}, cell {number}"), float(cell.cell_size)


def _map_cell(cell: Any, city: str, where: str) -> MapCell:
    labels = {str(number): str(item.label) for number, item in enumerate(cell.objects)}
    xyz, rgb = ([np.asarray(getattr(item, name), float) for item in cell.objects] for name in ("xyz", "rgb"))
    if any(places.shape != colors.shape or places.shape[1:] != (3,) for places, colors in zip(xyz, rgb, strict=True)):
        raise ValueError("an object's xyz and rgb must both be N x 3")
    owners = [int(number) if label in THINGS + STUFF else -1 for number, label in labels.items()]
    instances = np.repeat(owners, list(map(len, xyz)))
    cloud = Cloud(where, np.concatenate(xyz) * float(cell.cell_size), np.concatenate(rgb), instances, labels)
    scene = scene_from_cloud(cloud, str(cell.id))
    assert scene.points is not None
    corner = np.asarray_chkfinite(cell.bbox_w, float).reshape(6)[:3]
    return MapCell(str(cell.id), city, corner, scene.points, scene)


def read_descriptions(root: Path, city: str) -> Iterator[Description]:
    path = root / "poses" / f"{city}.pkl"
    for number, pose in enumerate(read_records(path, Pose)):
        with _reporting_fields(f"{path}, pose {number}"):
            hints = [
                Hint(str(hint.direction), str(hint.object_color_text), str(hint.object_label))
                for hint in pose.descriptions
            ]
            if not hints or any(hint.direction not in (*COMPASS, ON_TOP) for hint in hints):
                raise ValueError(f"it needs hints whose direction is one of {', '.join(COMPASS)} or {ON_TOP}")
            yield Description(str(pose.cell_id), np.asarray_chkfinite(pose.pose_w, float).reshape(3), hints)


@contextmanager
def _reporting_fields(where: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (AttributeError, TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{where}: a field is missing or wrong ({error})") from None
