"""Beacon3D and Multi3DRefer, whose sentences may fit several objects, or none."""

from pathlib import Path

from dataset_scripts.sources.annotation import Absence, Annotation
from dataset_scripts.sources.annotation_table import read_rows, read_table_rows
from modeling_cot3dref.scenes.scene import normalize_label

# Multi3DRefer's zero-target rows, without and with other objects of the class that they name.
ABSENCES: dict[str, Absence] = {"zt_wo_d": "kind", "zt_w_d": "relation"}


def read_beacon3d(path: Path) -> list[Annotation]:
    return [
        Annotation(
            place=row.place,
            scan_id=row.text("scan_id"),
            target_ids=row.object_ids("target_id"),
            utterance=row.utterance(),
            target_label=normalize_label(row.text("instance_type")),
            key=row.text("item_id"),
            ann_id=row.text("item_id"),
            split="test",
        )
        for row in read_rows(path, ["item_id", "instance_type"])
    ]


def read_multi3drefer(path: Path) -> list[Annotation]:
    return [
        Annotation(
            place=row.place,
            scan_id=row.text("scene_id"),
            target_ids=row.object_ids("object_ids"),
            utterance=row.utterance("description"),
            target_label=normalize_label(row.optional_text("object_name") or ""),
            key=f"{row.text('scene_id')}-{row.text('ann_id')}",
            ann_id=row.text("ann_id"),
            reference_type=row.text("eval_type"),
            absence=ABSENCES.get(row.text("eval_type")),
        )
        for row in read_table_rows(path, ["scene_id", "object_ids", "description", "ann_id", "eval_type"])
    ]
