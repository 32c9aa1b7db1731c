"""A file of questions, whose mistakes are reported by their line."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from modeling_cot3dref import GroundingPipeline, InputError, Scene, load_scene
from modeling_cot3dref.grounding.inputs import checked_viewpoint
from modeling_cot3dref.grounding.results import Result
from modeling_cot3dref.scenes.readers.table_files import Columns, read_columns
from modeling_cot3dref.scenes.readers.table_values import Cells, cell_text

KEYS = ("text", "scan_id", "pins", "viewpoint")
ALIASES = {"utterance": "text", "sentence": "text", "scene_id": "scan_id", "scanid": "scan_id", "pin": "pins"}
FALLBACKS = {"description": "text"}  # ScanRefer's
COMMAND_LINE_KEYS = ("up", "units", "left_handed")
NEAR_MISS = 0.75


@dataclass
class Queries:
    """`extras` holds each row's other columns, which are passed through to its result."""

    cells: Cells
    queries: list[dict[str, Any]]
    extras: list[dict[str, Any]]

    def ground(self, pipeline: GroundingPipeline) -> list[Result]:
        self._check(pipeline.processor)
        results: dict[int, Result] = {}
        # Only the model can tell that a pin lies beyond the end of its chain, so lines with pins go first.
        for has_pins in (True, False):
            rows = [row for row, query in enumerate(self.queries) if bool(query.get("pins")) == has_pins]
            results.update(zip(rows, self._answers(pipeline, rows), strict=True))
        return [_with_extras(results[row], extras) for row, extras in enumerate(self.extras)]

    def _check(self, processor: Any) -> None:
        layouts: dict[str, Scene] = {}
        for row, query in enumerate(self.queries):
            with _naming_row(self.cells, row):
                if (scan_id := cell_text(query.get("scan_id"))) not in layouts:
                    layouts[scan_id] = replace(load_scene(query["scene"], scan_id), points=None, point_objects=None)
                if query.get("viewpoint") is not None:
                    checked_viewpoint(query["viewpoint"])
                processor.prepare_sentences(layouts[scan_id], [query["text"]], [query.get("pins")])

    def _answers(self, pipeline: GroundingPipeline, rows: list[int]) -> list[Result]:
        if len(rows) == 1:
            with _naming_row(self.cells, rows[0]):
                return [pipeline(self.queries[rows[0]])]
        try:
            return list(pipeline([self.queries[row] for row in rows])) if rows else []
        except InputError:  # A batch does not tell which of its queries was at fault.
            return self._answers(pipeline, rows[: len(rows) // 2]) + self._answers(pipeline, rows[len(rows) // 2 :])


def read_queries(path: Path, defaults: dict[str, Any]) -> Queries:
    """Each row has `text`, and may have `scan_id`, `pins` and `viewpoint`. `defaults` supplies the rest."""
    columns = Columns(str(path), ["text"], ALIASES, FALLBACKS)
    cells = Cells(read_columns(path, columns), str(path))
    if cells.table.empty:
        raise InputError(f"{path}: there are no queries")
    cells.filled_texts("text")
    others = {name: heading for name, heading in columns.headings.items() if name not in KEYS}
    queries, extras = [], []
    for number, row in enumerate(cells.table.to_dict("records")):
        query = {key: row[key] for key in KEYS if cell_text(row.get(key))}
        with _naming_row(cells, number):
            _refuse_near_misses({name: others[name] for name in others if cell_text(row[name])}, query)
            query |= {key: parse(query[key]) for key, parse in PARSERS.items() if key in query}
        queries.append(defaults | query)
        extras.append({heading: row[name] for name, heading in others.items()})
    return Queries(cells, queries, extras)


@contextmanager
def _naming_row(cells: Cells, row: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{cells.source}, {cells.place(row)}: {error}") from None


def _refuse_near_misses(headings: Mapping[str, str], query: Mapping[str, Any]) -> None:
    for name, heading in headings.items():
        if name in COMMAND_LINE_KEYS:
            raise InputError(f"{heading!r} goes on the command line, as --{name.replace('_', '-')}")
        for spelling, key in ({key: key for key in KEYS} | {"scene_id": "scan_id"}).items():
            if key not in query and _is_near(name.replace("_", ""), spelling.replace("_", "")):
                raise InputError(f"unknown key {heading!r}; write {key!r}, or rename it to pass it through")


def _is_near(written: str, key: str) -> bool:
    if written.startswith(key) or (len(written) >= 4 and key.startswith(written)):
        return True
    return abs(len(written) - len(key)) <= 1 and SequenceMatcher(None, written, key).ratio() >= NEAR_MISS


def _pins(pins: Any) -> Any:
    """A CSV cell holds them as `1=17 2=5`, or as JSON."""
    if isinstance(pins, str) and pins.lstrip().startswith("{"):
        try:
            pins = json.loads(pins)
        except (ValueError, RecursionError):
            raise InputError(f'pins is {pins!r:.60}; expected 1=17 2=5, or {{"1": 17, "2": 5}}') from None
    elif isinstance(pins, str):
        pairs = [pair.partition("=") for pair in re.split(r"[\s,;]+(?=\d+\s*=)", pins.strip())]
        if not all(step.strip().isdecimal() and object_id.strip() for step, _, object_id in pairs):
            raise InputError(f"pins is {pins!r:.60}; expected STEP=OBJECT_ID, such as 1=17 2=5")
        pins = {step.strip(): object_id for step, _, object_id in pairs}
    # Id 17 may have been saved as 17.0.
    return {step: cell_text(object_id) for step, object_id in pins.items()} if isinstance(pins, dict) else pins


def _viewpoint(viewpoint: Any) -> Any:
    """A CSV cell holds it as `1.5 2 0` or `[1.5, 2, 0]`."""
    if not isinstance(viewpoint, str):
        return viewpoint
    text = viewpoint.strip("[]() ")
    parts = [part.strip(",") for part in re.split(r"[\s;]+", text)]
    return [part.replace(",", ".") for part in parts] if len(parts) == 3 else text.split(",")


PARSERS = {"pins": _pins, "viewpoint": _viewpoint}


def _with_extras(result: Result, extras: Mapping[str, Any]) -> Result:
    return result | {f"query_{key}" if key in result else key: value for key, value in extras.items()}
