"""Build a dataset of generated sentences, over generated rooms or over the layouts of real ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from dataset_scripts import synthetic
from dataset_scripts.parallel import map_scans
from dataset_scripts.rows import Row
from dataset_scripts.selection import list_scans
from dataset_scripts.splits import VALIDATION_STRIDE, hold_out_validation, is_scannet, read_splits
from dataset_scripts.storage.manifest import Manifest
from dataset_scripts.storage.scenes import scene_to_record
from dataset_scripts.storage.writing import BuiltScan, write_dataset
from dataset_scripts.synthetic.rooms.everyday.staging import (
    SCENES_PER_ROOM,
    Stage,
    generated_home,
    given_home,
    group_by_type,
    variants_of,
)
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.limits import check_limit
from modeling_cot3dref.scenes.scene import Scene
from modeling_cot3dref.storage.atomic_folder import atomic_folder

ROOMS_PER_SEED = 1_000_000
MAX_POINTS_PER_OBJECT = 100_000
MAX_SENTENCES = 5_000_000  # They are held in memory until the last room is written.


def build_generated_rooms(
    out: Path,
    rooms: int,
    sentences_per_room: int,
    points_per_object: int,
    *,
    scanned: bool = False,
    lived_in: bool = False,
    everyday: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """Of every ten rooms, the second validates and the third tests. Different seeds share no room.

    `scanned` rooms have a scanner's points in place of `points_per_object`. `lived_in` rooms are untidy and have no
    points. `everyday` ones are lived in, and come with variants and homes.
    """
    check_limit(rooms, ROOMS_PER_SEED, "rooms", "--rooms")
    check_limit(points_per_object, MAX_POINTS_PER_OBJECT, "points", "--points-per-object")
    if (lived_in or everyday) and (scanned or points_per_object):
        raise InputError("--lived-in and --everyday rooms have no points; leave out --scanned and --points-per-object")
    writer = _SentenceWriter(sentences_per_room, seed, everyday)
    job = _GeneratedRoomBuilder(writer, points_per_object, scanned, lived_in)
    writer.check_size(rooms)
    points = {"scanned": True} if scanned else {"points_per_object": points_per_object}
    manifest = writer.manifest(rooms="generated", **{"lived_in": True} if lived_in else points)
    with atomic_folder(out, "dataset", overwrite) as folder:
        return write_dataset(folder, manifest, chain.from_iterable(map_scans(job, range(rooms), workers)))


def build_over_scenes(
    out: Path,
    scenes: Mapping[str, Scene],
    sentences_per_room: int,
    *,
    splits: Path | None = None,
    skip_missing_scans: bool = False,
    everyday: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """Each scan's sentences go to the split that the scan has in every other dataset built with `splits`."""
    writer = _SentenceWriter(sentences_per_room, seed, everyday)
    writer.check_size(len(scenes))
    if not splits and any(map(is_scannet, scenes)):
        raise InputError("--scenes holds ScanNet scans; pass --splits, or the benchmarks' test rooms would train")
    scan_splits = read_splits(splits) if splits else hold_out_validation(scenes)
    unlisted = [scan_id for scan_id in scenes if scan_id not in scan_splits]
    if unlisted and not skip_missing_scans:
        raise InputError(
            f"{splits}: scans in neither list: {list_scans(unlisted)}; "
            "add them, or pass --skip-missing-scans to leave them out"
        )
    scan_splits = {scan_id: scan_splits[scan_id] for scan_id in sorted(scenes) if scan_id in scan_splits}
    if everyday and (made := [scan_id for scan_id in scan_splits if "~" in scan_id]):
        raise InputError(f"--everyday keeps ~ for the ids of its variants, but --scenes has {list_scans(made)}")
    job = _GivenRoomBuilder(writer, scenes, scan_splits, group_by_type(scenes, scan_splits) if everyday else {})
    manifest = writer.manifest(rooms="given", skipped_scans=len(unlisted))
    with atomic_folder(out, "dataset", overwrite) as folder:
        built = map_scans(job, list(enumerate(scan_splits)), workers)
        return write_dataset(folder, manifest, chain.from_iterable(built))


@dataclass(frozen=True)
class _SentenceWriter:
    count: int
    seed: int
    everyday: bool

    def check_size(self, rooms: int) -> None:
        scenes = int(rooms * SCENES_PER_ROOM) if self.everyday else rooms
        check_limit(scenes * self.count, MAX_SENTENCES, "sentences in all", "--sentences-per-room")

    def manifest(self, **options: str | int) -> Manifest:
        options |= {"everyday": True} if self.everyday else {}
        return Manifest(
            "generated", "generated", options=options | {"sentences_per_room": self.count, "seed": self.seed}
        )

    def write(self, scan_id: str, scene: Scene, split: str, homes: Iterable[Stage] = ()) -> list[BuiltScan]:
        stages = [Stage(scan_id, scene, scene)]
        if self.everyday:
            stages += [*variants_of(scan_id, scene, self.seed), *homes]
        return [BuiltScan(scene_to_record(stage.scan_id, stage.stored), {split: self._rows(stage)}) for stage in stages]

    def _rows(self, stage: Stage) -> list[Row]:
        scene = stage.stored
        sentences = synthetic.generate_sentences(
            stage.described, self.count, self.seed, everyday=self.everyday, knows_room_names=scene.rooms is not None
        )
        return [
            Row(
                id=f"generated-{self.seed}-{stage.scan_id}-{number}",
                dataset="generated",
                scan_id=stage.scan_id,
                utterance=sentence.text,
                target_ids=sentence.target_ids,
                target_label=(
                    scene.labels[scene.index_of(sentence.target_ids[0])]
                    if sentence.target_ids
                    else sentence.chain.target_name
                ),
                chain=sentence.chain,
                chain_source="generated",
                reference_type=sentence.reference_type,
                absence=sentence.absence,
                unmatched_spans=sentence.unmatched_spans,
                viewpoint=sentence.viewpoint,
            )
            for number, sentence in enumerate(sentences)
        ]


@dataclass(frozen=True)
class _GeneratedRoomBuilder:
    writer: _SentenceWriter
    points_per_object: int
    scanned: bool
    lived_in: bool

    def __call__(self, number: int) -> list[BuiltScan]:
        room_seed, homes = self.writer.seed * ROOMS_PER_SEED + number, []
        if self.writer.everyday:
            scene = synthetic.lived_in_room(room_seed)
            # By threes, since every second room would never be a validation room or never a test room.
            homes = [generated_home(str(scene.scan_id), self.writer.seed)] if number // 3 % 2 == 0 else []
        elif self.lived_in:
            scene = synthetic.lived_in_room(room_seed)
        elif self.scanned:
            scene = synthetic.scan_room(room_seed)
        else:
            scene = synthetic.generate_room(room_seed, points_per_object=self.points_per_object)
        split = {1: "validation", 2: "test"}.get(number % VALIDATION_STRIDE, "train")
        return self.writer.write(str(scene.scan_id), scene, split, homes)


@dataclass(frozen=True)
class _GivenRoomBuilder:
    writer: _SentenceWriter
    scenes: Mapping[str, Scene]
    splits: Mapping[str, str]
    by_type: Mapping[str, Mapping[str, list[str]]]

    def __call__(self, task: tuple[int, str]) -> list[BuiltScan]:
        number, scan_id = task
        split = self.splits[scan_id]
        offered = self.by_type.get(split, {})
        has_home = number % 2 == 0 and len(offered) > 1
        homes = [given_home(scan_id, self.writer.seed, self.scenes, offered)] if has_home else []
        return self.writer.write(scan_id, self.scenes[scan_id], split, homes)
