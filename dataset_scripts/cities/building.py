"""Build a localization dataset from KITTI360Pose's files, real or generated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from dataset_scripts.cities.card import write_city_card
from dataset_scripts.cities.rows import CELL_SCHEMA, ROW_SCHEMA
from dataset_scripts.hints import describe
from dataset_scripts.parallel import map_scans
from dataset_scripts.sources.kitti360pose import find_cities, read_cells, read_descriptions
from dataset_scripts.sources.kitti360pose_pickles import write_records
from dataset_scripts.storage.manifest import SPLITS, Manifest
from dataset_scripts.storage.scenes import scene_to_record
from dataset_scripts.storage.writing import write_scenes, write_table
from dataset_scripts.synthetic.city.points import generate_city
from dataset_scripts.synthetic.city.records import city_records
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.storage.atomic_folder import atomic_folder

CITIES_PER_SEED, MAX_SEED, LONGEST_SIDE, SHORTEST_SIDE = 1000, 1_000_000, 600, 40
HELD_OUT = ("test", "validation")  # They come first, so that they stay the same however many cities train.


def build_kitti360pose(root: Path, out: Path, overwrite: bool = False) -> Manifest:
    with atomic_folder(out, "dataset", overwrite) as folder:
        return _write(root, folder, Manifest("kitti360pose", "none"))


def build_generated_cities(
    out: Path,
    cities: int = 10,
    side: int = 280,
    poses_per_cell: int = 4,
    *,
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """`cities` train. One more validates and one tests, with one position a cell. Different seeds share no city."""
    check_limit(cities, CITIES_PER_SEED - len(HELD_OUT), "cities", "--cities")
    check_limit(seed, MAX_SEED, "as the seed", "--seed")
    if not SHORTEST_SIDE <= side <= LONGEST_SIDE:
        raise InputError(f"--side: must be from {SHORTEST_SIDE} to {LONGEST_SIDE} metres")
    options: dict[str, Any] = {"cities": cities, "side": side, "poses_per_cell": poses_per_cell, "seed": seed}
    with atomic_folder(out, "dataset", overwrite) as folder, TemporaryDirectory(dir=folder) as root:
        job = CityWriter(Path(root), side, poses_per_cell, seed)
        list(map_scans(job, range(cities + len(HELD_OUT)), workers))
        return _write(Path(root), folder, Manifest("city", "none", options=options))


@dataclass(frozen=True)
class CityWriter:
    """Generates a city by its number, as KITTI360Pose's two files under `root`."""

    root: Path
    side: float
    poses_per_cell: int
    seed: int

    def __call__(self, number: int) -> None:
        split, poses = (HELD_OUT[number], 1) if number < len(HELD_OUT) else ("train", self.poses_per_cell)
        seed = self.seed * CITIES_PER_SEED + number
        cells, described = city_records(generate_city(seed, self.side), f"{seed:04}", poses, seed)
        write_records(self.root / "cells" / f"{split}_{seed:04}.pkl", cells)
        write_records(self.root / "poses" / f"{split}_{seed:04}.pkl", described)


def _write(root: Path, folder: Path, manifest: Manifest) -> Manifest:
    """One city's file is in memory at a time."""
    cities, cells = find_cities(root), {}

    def records() -> Iterator[dict[str, Any]]:
        for city, split in cities.items():
            for cell, size in read_cells(root, city):
                if cell.cell_id in cells:
                    raise InputError(f"{root}: two cells have the id {cell.cell_id}")
                place = {"city": city, "split": split, "corner": cell.corner.tolist(), "size": size}
                cells[cell.cell_id] = {"scan_id": cell.cell_id} | place
                assert cell.truth is not None
                yield scene_to_record(cell.cell_id, cell.truth)

    scene_files = write_scenes(folder, records())
    rows: dict[str, list[dict[str, Any]]] = {split: [] for split in SPLITS}
    for city, split in cities.items():
        for number, (cell_id, position, hints) in enumerate(read_descriptions(root, city)):
            if cells.get(cell_id, {}).get("city") != city:
                raise InputError(f"{root}: pose {number} of {city} names the cell {cell_id}, which the city lacks")
            row = {"id": f"{city}-{number}", "scan_id": cell_id, "city": city, "position": position.tolist()}
            rows[split].append(row | {"text": describe(hints), "hints": [hint._asdict() for hint in hints]})
    rows = {split: split_rows for split, split_rows in rows.items() if split_rows}
    if not rows:
        raise InputError("no described position is left to write")
    manifest = replace(
        manifest,
        row_files={split: write_table(folder, split, pa.Table.from_pylist(rows[split], ROW_SCHEMA)) for split in rows},
        row_counts={split: len(rows[split]) for split in rows},
        scene_files=scene_files,
        scene_count=len(cells),
        cell_file=write_table(folder, "cells", pa.Table.from_pylist(list(cells.values()), CELL_SCHEMA)),
    )
    manifest.save(folder)
    write_city_card(folder, manifest)
    return manifest
