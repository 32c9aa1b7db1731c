"""The datasets of a run: which of their rows train, and the scenes that those are about."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import datasets
import numpy as np

from cot3dref.training.runs import RunInputs
from cot3dref.training.settings import LoadingSettings, Recipe
from dataset_scripts.loading import ScanSubset, available_splits, check_has_rooms, draw_rows, load_rows, open_scenes
from dataset_scripts.splits import room_of
from dataset_scripts.synthetic import closest_pair_cases
from dataset_scripts.synthetic.exact_labels import exact_label_cases
from modeling_cot3dref import InputError, Scene


@dataclass
class Source:
    """Attributes:
    scenes: With points, if the model reads them.
    layouts: The same scenes without points, which are cheap to go through.
    """

    name: str
    train: datasets.Dataset
    scenes: Mapping[str, Scene]
    layouts: Mapping[str, Scene]

    @cached_property
    def scan_ids(self) -> list[str]:
        return sorted(set(self.train.with_format("arrow")[:]["scan_id"].to_pylist()))

    def rows(self) -> Iterator[dict[str, Any]]:
        for table in self.train.with_format("arrow").iter(4096):
            yield from table.to_pylist()


def open_source(dataset: str, scenes: Sequence[str], settings: LoadingSettings, seed: int, with_points: bool) -> Source:
    rows = load_rows(dataset, "train")
    if settings.fraction < 1:
        rows = draw_rows(rows, max(1, round(len(rows) * settings.fraction)), seed)
    layouts = open_scenes(dataset, scenes, with_points=False)
    source = Source(dataset, rows, open_scenes(dataset) if with_points and not scenes else layouts, layouts)
    if missing := [scan_id for scan_id in source.scan_ids if scan_id not in layouts]:
        raise InputError(
            f"{dataset}: {len(missing):,} of its train scans are not among the scenes, such as {missing[0]}"
        )
    return source


def open_rooms(recipe: Recipe, inputs: RunInputs, with_points: bool) -> tuple[list[Source], ScanSubset, ScanSubset]:
    """The datasets of a grounding run, their train scans, and the same without points."""
    for name in (*inputs.datasets, *inputs.validation_datasets):
        check_has_rooms(name)
    sources = [open_source(name, inputs.scenes, recipe.data, recipe.seed, with_points) for name in inputs.datasets]
    check_rooms_are_apart(sources, inputs.validation_datasets)
    scenes = ScanSubset((source.scenes, source.scan_ids) for source in sources)
    return sources, scenes, ScanSubset((source.layouts, source.scan_ids) for source in sources)


def check_rooms_are_apart(sources: Sequence[Source], validation_datasets: Sequence[str]) -> None:
    """Datasets that were split differently would train on each other's held-out rooms."""
    for dataset in dict.fromkeys([*(source.name for source in sources), *validation_datasets]):
        for split in sorted({"validation", "test"} & set(available_splits(dataset))):
            held_out = set(map(room_of, load_rows(dataset, split).unique("scan_id")))
            for source in sources:
                shared = [scan_id for scan_id in source.scan_ids if room_of(scan_id) in held_out]
                if shared and source.name != dataset:
                    raise InputError(
                        f"{source.name} trains on {shared[0]}, whose room is in the {split} split of {dataset}; "
                        "build both with the same --splits"
                    )


def pinning_rows(source: Source, count: int, seed: int) -> Iterator[dict[str, Any]]:
    """ "The X closest to the Y" with any of several Ys. Only the anchor that was chosen tells which X is meant."""
    rng = np.random.default_rng(seed)
    for scan_id in source.scan_ids:
        cases = closest_pair_cases(source.layouts[scan_id])
        for number in rng.permutation(len(cases))[:count]:
            case = cases[number]
            row = {"id": f"pinning-{scan_id}-{number}", "dataset": "pinning", "scan_id": scan_id}
            yield row | {"utterance": case.text, "target_ids": [case.target_id]} | case.chain.to_columns()


def exact_label_rows(source: Source, count: int, seed: int) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(seed)
    for scan_id in source.scan_ids:
        for number, (text, target_id, chain) in enumerate(exact_label_cases(source.layouts[scan_id], count, rng)):
            row = {"id": f"exact-{scan_id}-{number}", "dataset": "exact", "scan_id": scan_id}
            yield row | {"utterance": text, "target_ids": [target_id]} | chain.to_columns()
