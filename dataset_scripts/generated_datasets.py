"""Build a dataset of generated sentences, over generated rooms or over the layouts of real ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from dataset_scripts import synthetic
from dataset_scripts.parallel import map_scans
from dataset_scripts.rows import Row
from dataset_scripts.selection import list_scans
from dataset_scripts.splits import VALIDATION_STRIDE, hold_out_validation, read_splits, room_of
from dataset_scripts.storage.manifest import Manifest
from dataset_scripts.storage.scenes import scene_to_record
from dataset_scripts.storage.writing import BuiltScan, write_dataset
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
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """Of every ten rooms, the second validates and the third tests. Different seeds share no room.

    `scanned` rooms have a scanner's points in place of `points_per_object`.
    """
    check_limit(rooms, ROOMS_PER_SEED, "rooms", "--rooms")
    check_limit(points_per_object, MAX_POINTS_PER_OBJECT, "points", "--points-per-object")
    check_limit(rooms * sentences_per_room, MAX_SENTENCES, "sentences in all", "--sentences-per-room")
    job = _GeneratedRoomBuilder(_SentenceWriter(sentences_per_room, seed), points_per_object, scanned)
    points = {"scanned": True} if scanned else {"points_per_object": points_per_object}
    manifest = job.writer.manifest(rooms="generated", **points)
    with atomic_folder(out, "dataset", overwrite) as folder:
        return write_dataset(folder, manifest, map_scans(job, range(rooms), workers))


def build_over_scenes(
    out: Path,
    scenes: Mapping[str, Scene],
    sentences_per_room: int,
    *,
    splits: Path | None = None,
    skip_missing_scans: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """Each scan's sentences go to the split that the scan has in every other dataset built with `splits`."""
    check_limit(len(scenes) * sentences_per_room, MAX_SENTENCES, "sentences in all", "--sentences-per-room")
    if not splits and any(room_of(scan_id) != scan_id for scan_id in scenes):
        raise InputError("--scenes holds ScanNet scans; pass --splits, or the benchmarks' test rooms would train")
    scan_splits = read_splits(splits) if splits else hold_out_validation(scenes)
    unlisted = [scan_id for scan_id in scenes if scan_id not in scan_splits]
    if unlisted and not skip_missing_scans:
        raise InputError(
            f"{splits}: scans in neither list: {list_scans(unlisted)}; "
            "add them, or pass --skip-missing-scans to leave them out"
        )
    tasks = sorted((scan_id, split) for scan_id, split in scan_splits.items() if scan_id in scenes)
    job = _GivenRoomBuilder(_SentenceWriter(sentences_per_room, seed), scenes)
    manifest = job.writer.manifest(rooms="given", skipped_scans=len(unlisted))
    with atomic_folder(out, "dataset", overwrite) as folder:
        return write_dataset(folder, manifest, map_scans(job, tasks, workers))


@dataclass(frozen=True)
class _SentenceWriter:
    count: int
    seed: int

    def manifest(self, **options: str | int) -> Manifest:
        return Manifest(
            "generated", "generated", options=options | {"sentences_per_room": self.count, "seed": self.seed}
        )

    def write(self, scan_id: str, scene: Scene, split: str) -> BuiltScan:
        sentences = synthetic.generate_sentences(scene, self.count, self.seed)
        rows = [
            Row(
                id=f"generated-{self.seed}-{scan_id}-{number}",
                dataset="generated",
                scan_id=scan_id,
                utterance=sentence.text,
                target_ids=(sentence.target_id,),
                target_label=scene.labels[scene.index_of(sentence.target_id)],
                chain=sentence.chain,
                chain_source="generated",
                reference_type=sentence.reference_type,
            )
            for number, sentence in enumerate(sentences)
        ]
        return BuiltScan(scene_to_record(scan_id, scene), {split: rows})


@dataclass(frozen=True)
class _GeneratedRoomBuilder:
    writer: _SentenceWriter
    points_per_object: int
    scanned: bool

    def __call__(self, number: int) -> BuiltScan:
        room_seed = self.writer.seed * ROOMS_PER_SEED + number
        if self.scanned:
            scene = synthetic.scan_room(room_seed)
        else:
            scene = synthetic.generate_room(room_seed, points_per_object=self.points_per_object)
        split = {1: "validation", 2: "test"}.get(number % VALIDATION_STRIDE, "train")
        return self.writer.write(str(scene.scan_id), scene, split)


@dataclass(frozen=True)
class _GivenRoomBuilder:
    writer: _SentenceWriter
    scenes: Mapping[str, Scene]

    def __call__(self, task: tuple[str, str]) -> BuiltScan:
        scan_id, split = task
        return self.writer.write(scan_id, self.scenes[scan_id], split)
