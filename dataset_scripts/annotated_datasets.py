"""Build a dataset from annotation files: a benchmark's, the package's or a user's own sentences."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dataset_scripts.parallel import map_scans
from dataset_scripts.row_making import RowMaker
from dataset_scripts.selection import Selected, select_rows
from dataset_scripts.sources.annotation import Annotation
from dataset_scripts.sources.custom import read_custom
from dataset_scripts.sources.everyday import read_everyday
from dataset_scripts.sources.referit3d import read_nr3d, read_sr3d
from dataset_scripts.sources.scanrefer import mark_unique, read_scanrefer
from dataset_scripts.sources.several_targets import read_beacon3d, read_multi3drefer
from dataset_scripts.splits import hold_out_validation, read_splits
from dataset_scripts.storage.manifest import Manifest
from dataset_scripts.storage.scenes import scene_to_record
from dataset_scripts.storage.writing import BuiltScan, write_dataset
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.scene import Scene, class_name
from modeling_cot3dref.storage.atomic_folder import atomic_folder

READERS: dict[str, Callable[[Path], list[Annotation]]] = {
    "nr3d": read_nr3d,
    "sr3d": read_sr3d,
    "scanrefer": read_scanrefer,
    "multi3drefer": read_multi3drefer,
    "beacon3d": read_beacon3d,
    "everyday": read_everyday,
    "game": read_everyday,
    "custom": read_custom,
}
# Scenes may have coarser labels than the annotations. If hardly any target keeps its label, the ids are the wrong ones.
LEAST_LABEL_AGREEMENT = 0.3
LEAST_TARGETS_TO_JUDGE = 20

ScanTask = tuple[str, list[Selected]]


def build_annotated(
    name: str,
    annotations: Sequence[Path],
    scenes: Mapping[str, Scene],
    out: Path,
    maker: RowMaker,
    *,
    splits: Path | None = None,
    classes: Path | None = None,
    skip_missing_scans: bool = False,
    all_sentences: bool = False,
    overwrite: bool = False,
    workers: int = 1,
) -> Manifest:
    """Write the dataset `name`, one of `READERS`, to the folder `out`.

    Without the folder `splits`, every tenth room validates and none tests. ScanRefer's `is_unique` column needs
    `classes`, ScanNet's label table. `all_sentences` keeps Nr3D's filters to the test split.
    """
    with atomic_folder(out, "dataset", overwrite) as folder:
        files = [_read_file(name, path, maker.anchors) for path in annotations]
        if classes:
            files = mark_unique(files, classes)
        scan_ids = {row.scan_id for file in files for row in file}
        scan_splits = read_splits(splits) if splits else hold_out_validation(filter(scenes.__contains__, scan_ids))
        selection = select_rows(name, files, scan_splits, scenes, skip_missing_scans, all_sentences)
        scans = map_scans(_ScanBuilder(name, scenes, maker), list(selection.by_scan.items()), workers)
        options = maker.settings | ({"all_sentences": True} if all_sentences else {})
        manifest = Manifest(name, maker.anchors, dropped=selection.dropped, options=options)
        return write_dataset(folder, manifest, _checking_labels(scans, selection.by_scan))


def _read_file(name: str, path: Path, anchors: str) -> list[Annotation]:
    rows = READERS[name](path)
    if not rows:
        raise InputError(f"{path}: holds no sentences")
    if anchors == "given" and (bare := next((row for row in rows if row.anchors is None), None)):
        raise InputError(f"{bare.place}: names no anchors, so use --anchors pseudo")
    return rows


@dataclass(frozen=True)
class _ScanBuilder:
    name: str
    scenes: Mapping[str, Scene]
    maker: RowMaker

    def __call__(self, task: ScanTask) -> BuiltScan:
        scan_id, selected = task
        scene = self.scenes[scan_id]
        earlier_fallbacks = self.maker.labeller.llm_fallbacks
        rows = self.maker.make(self.name, selected, scene)
        return BuiltScan(scene_to_record(scan_id, scene), rows, self.maker.labeller.llm_fallbacks - earlier_fallbacks)


def _checking_labels(scans: Iterable[BuiltScan], by_scan: Mapping[str, list[Selected]]) -> Iterator[BuiltScan]:
    """Pass the scans on, and fail at the end if the scenes number their objects otherwise than the annotations."""
    total, mismatches = 0, []
    for scan in scans:
        labels = dict(zip(map(str, scan.record["object_ids"]), scan.record["labels"], strict=True))
        rows = (item.annotation for item in by_scan[scan.record["scan_id"]])
        targets = {row.target_id: row for row in rows if row.target_ids}
        for target_id, row in targets.items():
            if row.target_label and labels[target_id]:
                total += 1
                if class_name(row.target_label) != class_name(labels[target_id]):
                    mismatches.append(f"{row.place}: the target is {row.target_label!r}, not {labels[target_id]!r}")
        yield scan
    if total >= LEAST_TARGETS_TO_JUDGE and 1 - len(mismatches) / total < LEAST_LABEL_AGREEMENT:
        raise InputError(
            f"{mismatches[0]} as --scenes has it, and so for {len(mismatches):,} of {total:,} targets; "
            "the scenes' object ids must be ScanNet's zero-based objectId"
        )
