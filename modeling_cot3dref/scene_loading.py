"""Every way of getting a `Scene`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .errors import InputError
from .scene import Scene
from .scene_table import ObjectTable, object_table_in_memory, read_object_table


def load_scenes(source: Any, *, up: str | None = None, units: str | None = None) -> Mapping[str | None, Scene]:
    if isinstance(source, str) and source == "example":
        from .scene_example import example_scene

        source = example_scene()
    if isinstance(source, Scene):
        return {source.scan_id: source}
    if isinstance(source, str | Path):
        table = ObjectTable(read_object_table(Path(source)), Path(source).stem, units)
    else:
        table = ObjectTable(object_table_in_memory(source), None, units)
    return {scan_id: table.scene(scan_id) for scan_id in table.rows}


def load_scene(source: Any, scan_id: str | None = None, *, up: str | None = None, units: str | None = None) -> Scene:
    scenes = load_scenes(source, up=up, units=units)
    if scan_id in scenes:
        return scenes[scan_id]
    if len(scenes) == 1:
        return next(iter(scenes.values()))
    raise InputError(f"name one of the {len(scenes)} scans with --scan-id")
