"""A table of Nr3D sentences with someone else's order of their objects, to score ours against."""

from pathlib import Path

from dataset_scripts.sources.annotation import Annotation
from dataset_scripts.sources.annotation_table import TableRow, read_table_rows


def read_reference_orders(path: Path) -> list[tuple[Annotation, list[str]]]:
    """Each sentence with its `referential_order`: a list of names, the target last."""
    rows = read_table_rows(path, ["stimulus_id", "utterance", "referential_order"])
    return [(_annotation(row), row.items("referential_order")) for row in rows]


def _annotation(row: TableRow) -> Annotation:
    parts = row.text("stimulus_id").split("-")
    numbers = [part for part in parts[2:] if part.isdecimal()]
    if len(numbers) < 2:
        row.refuse("stimulus_id", "expected a scan, a label, a count and the target's id, joined by hyphens")
    return Annotation(row.place, scan_id=parts[0], target_ids=(numbers[1],), utterance=row.utterance())
