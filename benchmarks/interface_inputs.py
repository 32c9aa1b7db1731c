"""Files for `interfaces.py`, written as a user would have them."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from dataset_scripts.hints import describe
from dataset_scripts.synthetic import generate_room, generate_sentences, scan_room
from dataset_scripts.synthetic.city.points import generate_city
from dataset_scripts.synthetic.city.records import HINTS, CityCutter

TILE_METRES, TILES_IN_A_ROW = 10, 8
SENTENCES_PER_ROOM, PLACES = 20, 30


def write_room(path: Path, objects: int, seeds: Iterator[int]) -> Path:
    """An object table of generated rooms side by side, cut off at `objects`."""
    tiles: list[pd.DataFrame] = []
    while sum(map(len, tiles)) < objects:
        room = generate_room(next(seeds))
        tile = pd.DataFrame(room.boxes, columns=["cx", "cy", "cz", "sx", "sy", "sz"]).assign(label=room.labels)
        tile[["cx", "cy"]] += [TILE_METRES * place for place in divmod(len(tiles), TILES_IN_A_ROW)]
        tile[["r", "g", "b"]] = room.colors
        tiles.append(tile)
    pd.concat(tiles)[:objects].to_csv(path, index=False)
    return path


def write_queries(path: Path, count: int, seeds: Iterator[int]) -> Path:
    by_room = (generate_sentences(generate_room(seed), SENTENCES_PER_ROOM) for seed in seeds)
    sentences = islice(chain.from_iterable(by_room), count)
    path.write_text("".join(json.dumps({"text": sentence.text}) + "\n" for sentence in sentences))
    return path


def link_scans(folder: Path, scans: list[Path], count: int) -> Path:
    """`count` scans in ScanNet's layout, with split lists and a sentence each. Too few `scans` are used again."""
    names = [f"scene{number:04d}_00" for number in range(count)]
    for number, name in enumerate(names):
        scan = scans[number % len(scans)]
        (folder / "scans" / name).mkdir(parents=True)
        for file in scan.iterdir():
            (folder / "scans" / name / file.name.replace(scan.name, name)).symlink_to(file.resolve())
    (folder / "train.txt").write_text("\n".join(names[1:]))
    (folder / "val.txt").write_text(names[0])
    pd.DataFrame({"scan_id": names, "target_id": 0, "utterance": "this one"}).to_csv(folder / "rows.csv", index=False)
    return folder


def write_scan(path: Path, rooms: int, seeds: Iterator[int]) -> Path:
    """The raw points of scanned rooms in a row."""
    points = np.concatenate(
        [scan_room(next(seeds)).points + np.eye(6)[0] * TILE_METRES * place for place in range(rooms)]
    )  # type: ignore[operator]
    np.savez(path, xyz=points[:, :3].astype(np.float32), rgb=points[:, 3:].astype(np.uint8))
    return path


def write_city(path: Path, queries: Path, side: float, seed: int) -> Path:
    """The raw points of a city, and descriptions of some places in it."""
    city = generate_city(seed, side)
    np.savez(path, xyz=city.xyz.astype(np.float32), rgb=city.rgb)
    cutter, places = (
        CityCutter(city, path.stem),
        np.random.default_rng(seed).choice(city.xyz[city.is_walkable, :2], PLACES),
    )
    texts = [describe(sight.hint for sight in cutter.sights(place)[:HINTS]) for place in places]
    queries.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path
