"""ScanNet's table of labels, and the NYU40 classes that it maps them to."""

from collections.abc import Iterable
from pathlib import Path

from dataset_scripts.sources.annotation_table import read_table_rows

LABEL_TABLE = "scannetv2-labels.combined.tsv"
# In the order of their ids, from 1. The last three are NYU40's other structure, other furniture and other prop.
NYU40_NAMES = (
    *("wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture", "counter"),
    *("blinds", "desk", "shelves", "curtain", "dresser", "pillow", "mirror", "floor mat", "clothes", "ceiling"),
    *("books", "refrigerator", "television", "paper", "towel", "shower curtain", "box", "whiteboard", "person"),
    *("night stand", "toilet", "sink", "lamp", "bathtub", "bag", "structure", "furniture", "object"),
)


def find_label_table(folders: Iterable[Path]) -> Path | None:
    """In or beside one of `folders`."""
    nearby = (place / LABEL_TABLE for folder in folders for place in (folder, folder.resolve().parent))
    return next(filter(Path.is_file, nearby), None)


def read_label_names(table: Path) -> dict[int, str]:
    """The category of each id. ScanNet200 uses these ids."""
    rows = read_table_rows(table, ["id", "category"])
    return {int(row.text("id")): row.text("category") for row in reversed(rows) if row.text("id").isdecimal()}
