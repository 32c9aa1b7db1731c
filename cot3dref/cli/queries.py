"""A file of questions, whose mistakes are reported by their line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from modeling_cot3dref import GroundingPipeline, InputError
from modeling_cot3dref.grounding.results import Result
from modeling_cot3dref.scenes.readers.table_files import read_table
from modeling_cot3dref.scenes.readers.table_values import Cells, cell_text

ALIASES = {"utterance": "text", "sentence": "text", "scene_id": "scan_id", "scanid": "scan_id", "pin": "pins"}


@dataclass
class Queries:
    cells: Cells
    queries: list[dict[str, Any]]

    def ground(self, pipeline: GroundingPipeline) -> list[Result]:
        try:
            return pipeline(self.queries)
        except InputError:
            # A batch does not tell which of its queries was at fault.
            for row, query in enumerate(self.queries):
                try:
                    pipeline(query)
                except InputError as error:
                    raise InputError(f"{self.cells.source}, {self.cells.place(row)}: {error}") from None
            raise


def read_queries(path: Path, defaults: dict[str, Any]) -> Queries:
    """Each row has `text`, and may have `scan_id`, `pins` and `viewpoint`. `defaults` supplies the rest."""
    cells = Cells(read_table(path, ["text"], ALIASES), str(path))
    if cells.table.empty:
        raise InputError(f"{path}: there are no queries")
    cells.filled_texts("text")
    queries = [
        defaults | {key: row[key] for key in ("text", "scan_id", "pins", "viewpoint") if cell_text(row.get(key))}
        for row in cells.table.to_dict("records")
    ]
    for query in queries:
        if isinstance(query.get("pins"), dict):  # Id 17 may have been saved as 17.0.
            query["pins"] = {step: cell_text(object_id) for step, object_id in query["pins"].items()}
    return Queries(cells, queries)
