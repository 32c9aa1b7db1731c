"""A generated city's cells and described positions, made by KITTI360Pose's rules and as its records."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from dataset_scripts.hints import STUFF, THINGS, Hint, color_name, direction_of
from dataset_scripts.sources.kitti360pose_pickles import Cell, DescriptionBestCell, Object3d, Pose
from dataset_scripts.synthetic.city.points import CLASSES, CLUTTER, City
from modeling_cot3dref.localization.map_cutting import Tiles

CELL_SIZE, CELL_STRIDE = 30.0, 10.0
HINTS, HINTS_WITHIN = 6, 15.0
STUFF_PIXEL = 0.6  # Stuff in touching squares of this side is one object.
FEWEST_STUFF_POINTS, PLENTY_OF_POINTS = 40, 150
TOUCHING = np.pad(np.ones((1, 3, 3)), ((1, 1), (0, 0), (0, 0)))


class Sight(NamedTuple):
    """An object as seen from a position. `offset` (2,) leads from its nearest point to there."""

    hint: Hint
    instance_id: int
    offset: np.ndarray
    rgb: np.ndarray


class CityCutter:
    def __init__(self, city: City, name: str) -> None:
        self.city, self.name = city, name
        self.tiles = Tiles(city.xyz[:, :2], CELL_STRIDE)
        self._part_sizes = np.bincount(city.parts + 1)

    def objects(self, centre: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The rows of each object in the cell around `centre`, and the rows that are left over."""
        city, rows = self.city, self.tiles.window(centre, CELL_SIZE)
        classes, owners = city.classes[rows], city.parts[rows] + 1
        is_stuff = (classes >= len(THINGS)) & (classes < CLASSES.index(CLUTTER))
        x, y = ((city.xyz[rows[is_stuff], :2] - centre + CELL_SIZE / 2) / STUFF_PIXEL).astype(int).T
        layers = np.zeros((len(STUFF), *[int(CELL_SIZE / STUFF_PIXEL) + 1] * 2), dtype=bool)
        pixels = classes[is_stuff] - len(THINGS), x, y
        layers[pixels] = True
        fewest = np.minimum(self._part_sizes[owners] / 3, PLENTY_OF_POINTS)
        owners[is_stuff], fewest[is_stuff] = (
            len(self._part_sizes) + ndimage.label(layers, TOUCHING)[0][pixels],
            FEWEST_STUFF_POINTS,
        )
        is_object = (np.bincount(owners)[owners] >= fewest) & (classes != CLASSES.index(CLUTTER))
        order = np.argsort(owners[is_object].astype(np.int32), kind="stable")
        groups = np.split(rows[is_object][order], np.flatnonzero(np.diff(owners[is_object][order])) + 1)
        return [group for group in groups if len(group)], rows[~is_object]

    def cells(self) -> Iterator[Cell]:
        city = self.city
        for centre in self.tiles.centres():
            objects, leftover = self.objects(centre)
            if len(objects) < HINTS:
                continue
            corner = np.append(centre - CELL_SIZE / 2, min(city.xyz[rows, 2].min() for rows in objects))
            labels = [CLASSES[city.classes[rows[0]]] for rows in objects] + [CLUTTER]
            records = [
                Object3d(
                    id=number,
                    instance_id=int(city.parts[rows].max(initial=-1)),
                    xyz=((city.xyz[rows] - corner) / CELL_SIZE).astype(np.float32),
                    rgb=city.rgb[rows] / np.float32(255),
                    label=label,
                )
                for number, (rows, label) in enumerate(zip([*objects, leftover], labels, strict=True))
            ]
            box = np.r_[corner, corner + CELL_SIZE]
            yield Cell(id="", scene_name=self.name, objects=records, cell_size=CELL_SIZE, bbox_w=box)

    def sights(self, position: np.ndarray) -> list[Sight]:
        """From the nearest, in a cell centred on `position` (2,). So a stored cell may lack some of them."""
        city, sights = self.city, []
        for rows in self.objects(position)[0]:
            offsets = position - city.xyz[rows, :2]
            offset = offsets[np.einsum("pa,pa->p", offsets, offsets).argmin()]
            if np.hypot(*offset) <= HINTS_WITHIN:
                rgb = np.ones(len(rows)) @ city.rgb[rows] / len(rows)
                hint = Hint(direction_of(offset), color_name(rgb), CLASSES[city.classes[rows[0]]])
                sights.append(Sight(hint, int(city.parts[rows].max()), offset, rgb))
        return sorted(sights, key=lambda sight: np.hypot(*sight.offset))


def city_records(city: City, name: str, poses_per_cell: int, seed: int) -> tuple[list[Cell], list[Pose]]:
    cutter, rng = CityCutter(city, name), np.random.default_rng(seed)
    cells = list(cutter.cells())
    poses: list[Pose] = []
    for number, cell in enumerate(cells):
        cell.id = f"{name}_{number:05}"
        middle = cutter.tiles.window(cell.bbox_w[:2] + CELL_SIZE / 2, CELL_STRIDE)
        for position in city.xyz[rng.permutation(middle[city.is_walkable[middle]])[:poses_per_cell]]:
            poses += _poses(cell, position, cutter.sights(position[:2]))
    return cells, poses


def choose_hints(sights: list[Sight]) -> dict[str, list[Sight]]:
    """Up to three different choices: the nearest, one of each class in turn, and one in each direction in turn."""
    keys: dict[str, Callable[[Hint], str]] = {
        "closest": lambda hint: "",
        "class": lambda hint: hint.label,
        "direction": lambda hint: hint.direction,
    }
    choices: dict[tuple, tuple[str, list[Sight]]] = {}
    for rule, key in keys.items() if len(sights) >= HINTS else ():
        groups = defaultdict(list)
        for sight in sights:
            groups[key(sight.hint)].append(sight)
        chosen = [sight for sight in chain(*zip_longest(*groups.values())) if sight][:HINTS]
        choices.setdefault(tuple(sorted(sight.hint for sight in chosen)), (rule, chosen))
    return dict(choices.values())


def _poses(cell: Cell, position: np.ndarray, sights: list[Sight]) -> Iterator[Pose]:
    for rule, chosen in choose_hints(sights).items():
        descriptions = [
            DescriptionBestCell(
                direction=sight.hint.direction,
                object_label=sight.hint.label,
                object_color_text=sight.hint.color,
                object_color_rgb=sight.rgb / 255,
                object_instance_id=sight.instance_id,
                offset_closest=sight.offset / CELL_SIZE,
            )
            for sight in chosen
        ]
        in_cell = (position - cell.bbox_w[:3]) / CELL_SIZE
        yield Pose(
            pose=in_cell,
            pose_w=position,
            cell_id=cell.id,
            scene_name=cell.scene_name,
            descriptions=descriptions,
            described_by=rule,
        )
