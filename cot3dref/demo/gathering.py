"""A visitor's new files replace the old, unless they make one room with them."""

from pathlib import Path
from typing import Any, NamedTuple

from cot3dref.demo.uploads import Upload, in_the_pages_words, side_by_side
from modeling_cot3dref import InputError, Scene, load_scene
from modeling_cot3dref.scenes.formats import point_format
from modeling_cot3dref.scenes.notes import collected_notes
from modeling_cot3dref.scenes.readers.obj import COMPANION_SUFFIXES
from modeling_cot3dref.scenes.readers.scannet import gather_scans
from modeling_cot3dref.scenes.readers.tools.region_tables import is_region_table

POINTS, MATERIAL, OBJECTS, REGIONS = "points", "material", "objects", "regions"
SERVES = {MATERIAL: POINTS, REGIONS: OBJECTS}


class _Trial(NamedTuple):
    """`lacks_labels` is true of a raw cloud, and of one with ids alone."""

    error: str = ""
    lacks_labels: bool = False


class _RawCloudError(Exception):
    """Ends a trial before the segmenter would run."""


def files_to_keep(upload: Upload, added: list[str]) -> tuple[list[str], str]:
    """Also why a sound cloud or table does not stay, where it might have been meant to."""
    with side_by_side([*upload.files, *added]) as (folder, links), collected_notes():
        old, new = links[: len(upload.files)], links[len(upload.files) :]
        kept, reason = _belonging(old, new, upload.reading)
        return [file for file, link in zip(upload.files, old, strict=True) if link in kept], in_the_pages_words(
            reason, folder
        )


def _belonging(old: list[Path], new: list[Path], reading: dict[str, Any]) -> tuple[list[Path], str]:
    roles = {path: _role(path) for path in old + new}
    for scan in gather_scans(old + new).values():
        parts = set(scan.parts.values())
        if parts.intersection(old) and parts.intersection(new):
            return list(parts), ""
        roles |= dict.fromkeys(parts, POINTS)
    had, brought = ({roles[path] for path in paths} for paths in (old, new))
    # Materials and regions come before or after the file that they serve, and leave with it.
    if all(role in SERVES for role in had) or all(role in SERVES for role in brought):
        suffixes, both = {path.suffix.lower() for path in roles}, had | brought
        if (MATERIAL in both and suffixes & {".obj", ".mtl"}) or both >= {REGIONS, OBJECTS}:
            return [path for path in old if roles[path] not in brought - {MATERIAL}], ""
    halves = {SERVES.get(role, role) for role in brought}
    other_half = [path for path in old if SERVES.get(roles[path], roles[path]) not in halves]
    if not other_half or not brought & {POINTS, OBJECTS}:
        return [], ""
    if not (together := _try(other_half + new, reading)).error:
        return other_half, ""
    before = _try(other_half, reading)
    if _try(new, {}).error:  # A table may only need its columns named.
        return (other_half if before.lacks_labels else []), ""
    return [], "" if before.error else f"{other_half[0].name} was replaced. {together.error.partition(' (if they')[0]}"


def _role(path: Path) -> str:
    if path.suffix.lower() in COMPANION_SUFFIXES:
        return MATERIAL
    return POINTS if point_format(path) else REGIONS if is_region_table(path) else OBJECTS


def _try(paths: list[Path], reading: dict[str, Any]) -> _Trial:
    def stop(_: Any) -> Scene:
        raise _RawCloudError

    try:
        return _Trial(lacks_labels=not any(load_scene(paths, segment=stop, **reading).labels))
    except _RawCloudError:
        return _Trial(lacks_labels=True)
    except InputError as error:
        return _Trial(error.args[0])
