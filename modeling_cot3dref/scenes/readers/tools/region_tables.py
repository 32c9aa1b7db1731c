"""A table that names the rooms which an object table numbers, as VLA-3D has beside each of its own."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..table_files import read_start, read_table
from ..table_values import Cells
from .oriented_boxes import distinct_names, in_words

COLUMNS = ("region_id", "region_label")


def is_region_table(path: Path) -> bool:
    start = read_start(path).lower() if path.suffix.lower() in (".csv", ".tsv") and path.is_file() else ""
    return all(column in start for column in COLUMNS) and "object" not in start and "cx" not in re.split(r"\W", start)


def room_names(objects: Path, given: Sequence[Path]) -> dict[str, str]:
    """{region id: name}, from `home_regions.csv` beside `home_objects.csv`, or else from the only such table given."""
    beside = objects.with_name("region".join(objects.name.rsplit("object", 1)))
    tables = [beside] if is_region_table(beside) else given
    if len(tables) != 1:
        return {}
    cells = Cells(read_table(tables[0], COLUMNS), str(tables[0]))
    kinds = (re.sub(r"^(family|living|dining)room$", r"\1 room", in_words(kind)) for kind in cells.texts(COLUMNS[1]))
    return dict(zip(cells.filled_texts(COLUMNS[0]), distinct_names(kinds), strict=True))
