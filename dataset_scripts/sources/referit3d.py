"""Nr3D, Sr3D and Sr3D+, as the official files with train and test together or as files that are already split."""

from dataclasses import replace
from pathlib import Path

from dataset_scripts.sources.annotation import Annotation, GivenAnchor
from dataset_scripts.sources.annotation_table import TableRow, read_rows
from dataset_scripts.sources.name_spans import find_names
from dataset_scripts.sources.scanents import with_entities
from modeling_cot3dref.scenes.scene import normalize_label

MAX_TOKENS = 24
VIEW_WORDS = {"front", "behind", "back", "right", "left", "facing", "leftmost", "rightmost", "looking", "across"}
SR3D_RELATIONS = {name: name for name in ("closest", "farthest", "between", "above", "below", "supporting")} | {
    "supported-by": "on",
    "front": "in_front_of",
    "back": "behind",
    "left": "left_of",
    "right": "right_of",
}
OUTSIDE_BENCHMARK = {False: "unnamed_target", None: "unverified"}  # By `mentions_target_class`.
_COLUMNS = ("stimulus_id", "instance_type", "tokens")


def read_nr3d(path: Path) -> list[Annotation]:
    """ScanEnts3D's copy of the file also has the column `entities`."""
    rows = read_rows(path, _COLUMNS)
    return [_with_entities(_read_row(row, "nr3d"), row) for row in rows]


def read_sr3d(path: Path) -> list[Annotation]:
    rows = read_rows(path, [*_COLUMNS, "reference_type", "anchors_types", "anchor_ids"])
    return [_with_anchors(_read_row(row, "sr3d"), row) for row in rows]


def _read_row(row: TableRow, dataset: str) -> Annotation:
    if row.has("dataset") and not row.text("dataset").lower().startswith(dataset):
        row.refuse("dataset", f"this command builds {dataset}")
    tokens, class_size = row.items("tokens"), _class_size(row)
    mentions_target = row.flag("mentions_target_class")
    filtered = train_only = None
    if mentions_target is False:
        filtered = "does not mention the target's class"
    elif len(tokens) > MAX_TOKENS:
        filtered = f"more than {MAX_TOKENS} tokens"
    if mentions_target is None:
        train_only = "unverified (no mentions_target_class)"
    elif class_size == 1:
        train_only = "no distractor"
    return Annotation(
        place=row.place,
        scan_id=row.text("scan_id"),
        target_ids=(row.object_id("target_id"),),
        utterance=row.utterance(),
        target_label=normalize_label(row.text("instance_type")),
        filtered=filtered,
        train_only=train_only,
        is_easy=class_size <= 2,
        is_view_dependent=not VIEW_WORDS.isdisjoint(tokens),
        correct_guess=row.flag("correct_guess"),
        outside_benchmark=OUTSIDE_BENCHMARK.get(mentions_target, "long" if len(tokens) > MAX_TOKENS else None),
        stimulus_id=row.text("stimulus_id"),
        assignmentid=row.optional_text("assignmentid"),
    )


def _class_size(row: TableRow) -> int:
    """How many objects have the target's label, itself included."""
    sizes = [part for part in row.text("stimulus_id").split("-")[2:] if part.isdecimal() and len(part) < 9]
    if not sizes:
        row.refuse("stimulus_id", "expected scan-label-count-target-distractors, as in scene0001_00-lamp-2-7-9")
    return int(sizes[0])


def _with_entities(annotation: Annotation, row: TableRow) -> Annotation:
    if "entities" not in row.cells:
        return annotation
    entities, tokens = row.listed("entities") if row.has("entities") else [], row.items("tokens")
    try:
        return with_entities(annotation, tokens, entities)
    except (TypeError, ValueError, AttributeError, IndexError):
        row.refuse("entities", "expected [[positions in tokens], ['<object id>_<label>', ...]] for each phrase")


def _with_anchors(annotation: Annotation, row: TableRow) -> Annotation:
    names, ids = row.items("anchors_types"), row.items("anchor_ids")
    if not ids or len(ids) != len(names):
        row.refuse("anchor_ids", "expected one id for each name in anchors_types")
    target_span, *spans = find_names(annotation.utterance, [row.text("instance_type"), *names])
    return replace(
        annotation,
        target_span=target_span,
        anchors=tuple(GivenAnchor(span, (anchor_id,)) for span, anchor_id in sorted(zip(spans, ids, strict=True))),
        reference_type=row.text("reference_type").lower(),
        relation=row.choice("reference_type", SR3D_RELATIONS),
    )
