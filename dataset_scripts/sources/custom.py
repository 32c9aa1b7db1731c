"""A user's own table of `scan_id, target_id, utterance`, with the optional columns that docs/datasets.md lists."""

import math
from dataclasses import replace
from pathlib import Path

from dataset_scripts.chain import NO_SPAN
from dataset_scripts.sources.annotation import Annotation, GivenAnchor
from dataset_scripts.sources.annotation_table import TableRow, read_rows
from dataset_scripts.sources.marks import ANCHOR_MARK, read_marks
from dataset_scripts.storage.manifest import SPLITS

ALIASES = {
    **dict.fromkeys(("scan", "scene", "scene_id"), "scan_id"),
    **dict.fromkeys(("target", "targets", "target_ids", "object_id", "object_ids"), "target_id"),
    **dict.fromkeys(("text", "sentence", "description"), "utterance"),
    **dict.fromkeys(("anchor", "anchors", "anchor_id"), "anchor_ids"),
}
SPLIT_NAMES = {split: split for split in SPLITS} | dict.fromkeys(("val", "valid", "dev"), "validation")


def read_custom(path: Path) -> list[Annotation]:
    rows = read_rows(path, aliases=ALIASES)
    unassigned = [row for row in rows if not row.has("split")]
    if 0 < len(unassigned) < len(rows):
        unassigned[0].refuse("split", "give every row a split, or none")
    annotations = [own_annotation(row) for row in rows]
    # Brackets are plain text in a table that marks no anchor.
    if any(ANCHOR_MARK.search(annotation.utterance) for annotation in annotations):
        return [read_marks(annotation) for annotation in annotations]
    if any(row.has("anchor_ids") for row in rows):
        return [replace(own, anchors=_listed_anchors(row)) for own, row in zip(annotations, rows, strict=True)]
    return annotations


def own_annotation(row: TableRow) -> Annotation:
    # Our own datasets have both columns, and only the list is complete.
    target_ids = row.object_ids("target_ids" if row.has("target_ids") else "target_id")
    absence = row.choice("absence", {"kind": "kind", "relation": "relation"})
    if absence and target_ids:
        row.refuse("absence", "only a row without a target has one")
    return Annotation(
        place=row.place,
        scan_id=row.text("scan_id"),
        target_ids=target_ids,
        utterance=row.utterance(),
        split=row.choice("split", SPLIT_NAMES),
        reference_type=row.optional_text("reference_type"),
        absence=absence,
        viewpoint=_viewpoint(row) if row.has("viewpoint") else None,
        anchors_must_exist=True,
    )


def _listed_anchors(row: TableRow) -> tuple[GivenAnchor, ...]:
    ids = row.object_ids("anchor_ids") if row.has("anchor_ids") else ()
    return tuple(GivenAnchor(NO_SPAN, (object_id,)) for object_id in ids)


def _viewpoint(row: TableRow) -> tuple[float, float, float]:
    try:
        x, y, heading = map(float, row.items("viewpoint"))
    except ValueError:
        x = y = heading = math.nan
    if not math.isfinite(x + y + heading):
        row.refuse("viewpoint", "expected [x, y, heading in radians]")
    return x, y, heading
