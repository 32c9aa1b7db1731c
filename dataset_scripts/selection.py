"""Decide which rows of the annotation files a dataset keeps and in which split, counting those left out."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from dataset_scripts.sources.annotation import Annotation
from modeling_cot3dref.errors import InputError

SCANS_LISTED = 20


@dataclass(frozen=True)
class Selected:
    id: str
    split: str
    annotation: Annotation


@dataclass(frozen=True)
class Selection:
    """The rows of each scan, in the order of the scan ids, and how many rows were dropped for each reason."""

    by_scan: dict[str, list[Selected]]
    dropped: dict[str, int]


def select_rows(
    name: str,
    files: Sequence[Sequence[Annotation]],
    splits: Mapping[str, str],
    known_scans: Container[str],
    skip_missing_scans: bool = False,
    all_sentences: bool = False,
) -> Selection:
    """`files` holds the rows of each annotation file, and `splits` the split of each scan.

    With `all_sentences`, the benchmark's filters apply to the test split alone.
    """
    rows = _distinct_rows(name, files)
    dropped = Counter({"already in another file": sum(map(len, files)) - len(rows)})
    by_scan, absent, unlisted = defaultdict(list), [], []
    for row_id, row in rows.items():
        split = row.split or splits.get(row.scan_id)
        is_wanted = all_sentences and row.outside_benchmark and split != "test"
        if row.filtered and not is_wanted:
            dropped[row.filtered] += 1
        elif row.scan_id not in known_scans:
            absent.append(row)
        elif split is None:
            unlisted.append(row)
        elif row.train_only and split != "train" and not is_wanted:
            dropped[f"{row.train_only}, in a {split} room"] += 1
        else:
            by_scan[row.scan_id].append(Selected(row_id, split, row))
    for cause, lost in (("missing from --scenes", absent), ("in neither list of --splits", unlisted)):
        if lost and not skip_missing_scans:
            raise InputError(
                f"{lost[0].place}: scans {cause}: {list_scans(row.scan_id for row in lost)}; "
                f"add them, or pass --skip-missing-scans to leave out their {len(lost):,} rows"
            )
        dropped[f"scan {cause}"] = len(lost)
    if not by_scan:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in (+dropped).items())
        raise InputError(f"no row is left to write (dropped: {reasons})")
    return Selection(dict(sorted(by_scan.items())), dict(+dropped))


def list_scans(scan_ids: Iterable[str]) -> str:
    ordered = sorted(set(scan_ids))
    rest = f" and {len(ordered) - SCANS_LISTED:,} more" if len(ordered) > SCANS_LISTED else ""
    return ", ".join(ordered[:SCANS_LISTED]) + rest


def _distinct_rows(name: str, files: Sequence[Sequence[Annotation]]) -> dict[str, Annotation]:
    """Rows by id. Repeats within a file stay, since the benchmarks count them; of two copies the verified one stays."""
    rows: dict[str, Annotation] = {}
    for file in files:
        repeats: Counter[str] = Counter()
        for row in file:
            content = "\n".join((row.scan_id, ",".join(row.target_ids), " ".join(row.utterance.split())))
            key = row.key or hashlib.sha256(content.encode()).hexdigest()[:16]
            row_id = f"{name}-{key}-{repeats[key]}"
            repeats[key] += 1
            if row_id not in rows or (rows[row_id].train_only and not row.train_only):
                rows[row_id] = row
    return rows
