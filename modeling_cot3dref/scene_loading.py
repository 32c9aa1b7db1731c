"""Every way of getting a `Scene`. `scenes.formats` lists the formats, and `scenes.notes` tells what was left out."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from .errors import InputError
from .scenes.catalog import SceneCatalog, unknown_scan
from .scenes.formats import tool_format
from .scenes.readers.cloud import Cloud
from .scenes.readers.table_values import cell_text
from .scenes.reading import READING_OPTIONS as READING_OPTIONS
from .scenes.reading import Reading
from .scenes.scene import Scene
from .scenes.sources import is_path, is_scene_mapping, scene_entries


def load_scene(source: Any, scan_id: str | None = None, **reading: Any) -> Scene:
    """One scene of `source`. The arguments are as for `load_scenes`, and `scan_id` chooses among several."""
    scenes = load_scenes(source, **reading)
    name, wanted = getattr(scenes, "source", "the scenes"), cell_text(scan_id)
    if not wanted and len(scenes) > 1:
        choose = f"choose one with --scan-id, such as {next(iter(scenes))!r}"
        unjoined = getattr(scenes, "unjoined", "")
        raise InputError(
            f"{unjoined} (if they are two scans, {choose})" if unjoined else f"{name}: {len(scenes):,} scans; {choose}"
        )
    if wanted and wanted not in scenes:
        raise unknown_scan(wanted, scenes, name)
    return scenes[wanted or next(iter(scenes))]


def load_scenes(source: Any, *, segment: Callable[[Cloud], Scene] | None = None, **reading: Any) -> Mapping[str, Scene]:
    """The scenes of a source by scan id, in metres with z up. Each is read when it is first asked for.

    Files of a list or a folder that belong together make one scene: a ScanNet scan's, also as a browser renames them;
    one cloud or mesh and one table or other tool's file of boxes; an OBJ with its MTL and textures; a table of objects
    with its table of regions.

    Args:
        source: "example", a `Scene`, a mapping of scenes, an object table (a file, a DataFrame, a list of dicts or a
            dict of columns), another tool's boxes (a file, or its parsed JSON), a point cloud or mesh (a file, or a
            dict of arrays), a ScanNet scan's folder, a folder of scans or of scene files, a built dataset (its folder
            or its `scenes` config), or a list of these.
        segment: Finds the objects of a cloud that has neither instance ids nor a table. Without it, one is refused.
        reading: Any of `READING_OPTIONS`. The first three do not apply to a format that fixes its own frame.
            up: The source's up axis: "z", "y", "x", "-z", "-y" or "-x". By default z, and y for GLB and OBJ.
            units: Its unit of length: "m" (the default), "cm", "mm", "in" or "ft".
            left_handed: Its axes are left-handed, as in Unity and Unreal.
            columns: A table's own headings, as `{"label": "Category"}` or `"label=Category,room=Zone"`.
            classes: The names of numbered classes: a list, `"bed,table"`, a key of `CLASS_LISTS`, or a `Path`.
            min_score: Boxes that score less are left out. By default 0.3 for mmdetection3d, and none for a table.
            point_columns: How many float32 a point has in a `.bin` file. By default the values show it.
    """
    options = Reading.of(reading)
    if is_scene_mapping(source):
        return source
    sources = list(source) if is_list_of_sources(source) else [source]
    distinct = {os.path.abspath(item) if is_path(item) else id(item): item for item in sources}
    name = " and ".join(dict.fromkeys(str(item) if is_path(item) else "the scene data" for item in sources))
    return SceneCatalog(scene_entries(list(distinct.values()), options), options.frame, name, segment)


def is_list_of_sources(source: Any) -> bool:
    is_list = isinstance(source, list | tuple) and len(source) > 0 and not tool_format(source)
    return is_list and not any(map(_is_object_record, source))


def _is_object_record(item: Any) -> bool:
    """A row of an object table has one label, where a whole table has a list of them."""
    if not isinstance(item, dict) or is_scene_mapping(item) or tool_format(item):
        return False
    return any(isinstance(value, str) for key, value in item.items() if key != "scan_id") or not any(
        hasattr(value, "__len__") and not isinstance(value, str) for value in item.values()
    )
