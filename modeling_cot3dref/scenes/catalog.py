"""The scans in a user's files: each is joined, converted and checked when it is first asked for."""

import difflib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..limits import MAX_OBJECTS, check_limit
from .cache import CachedScenes
from .readers.cloud import join_points
from .readers.table_values import check_characters
from .scene import Scene
from .units_and_axes import Frame

UNNAMED_SCAN = "scene"
CACHED_CLOUDS = 8


@dataclass(frozen=True)
class SceneEntry:
    """One scan of one source, not yet read.

    Attributes:
        source: The name that messages give it.
        usual_up: The format's up axis, or None if the scene is certain to be in metres with z up.
        fits_any_scan: It is a table of labels, without boxes or a scan_id column.
    """

    scan_id: str | None
    source: str
    read: Callable[[], Scene]
    usual_up: str | None = "z"
    fits_any_scan: bool = False


class UnknownScanError(InputError, KeyError):
    """Also a KeyError, as a mapping's must be."""

    def __str__(self) -> str:
        return str(self.args[0])


def unknown_scan(scan_id: object, known: Collection[str], source: str) -> UnknownScanError:
    similar = difflib.get_close_matches(str(scan_id), list(known), n=3, cutoff=0)
    holds = "it has" if len(known) <= 3 else f"the most similar of its {len(known):,} are"
    return UnknownScanError(f"{source}: no scan named {scan_id!r}; {holds} {', '.join(map(repr, similar))}")


@contextmanager
def reporting_unreadable(source: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or source}: {error.strerror or error}") from None


class SceneCatalog(CachedScenes[list[SceneEntry]]):
    """It can be pickled for other processes."""

    def __init__(self, entries: Iterable[SceneEntry], frame: Frame, source: str) -> None:
        self.source, self._frame = source, frame
        by_scan: dict[str, list[SceneEntry]] = {}
        for entry in entries:
            by_scan.setdefault(entry.scan_id or UNNAMED_SCAN, []).append(entry)
        super().__init__(by_scan, CACHED_CLOUDS)

    def _read(self, scan_id: str) -> Scene:
        if scan_id not in self:
            raise unknown_scan(scan_id, self, self.source)
        entries = self._places[scan_id]
        sources = " and ".join(entry.source for entry in entries)
        scenes = sorted(map(self._read_entry, entries), key=lambda scene: scene.points is not None)
        if len(scenes) > 1 and [scene.points is not None for scene in scenes] != [False, True]:
            raise InputError(f"{sources}: each gives {scan_id!r}; a scan can have one table and one point cloud")
        scene = join_points(scenes[0], scenes[1], sources) if len(scenes) > 1 else scenes[0]
        if not len(scene):
            raise InputError(f"{sources}: there are no objects")
        check_limit(len(scene), MAX_OBJECTS, "objects", sources)
        for text in (*scene.labels, *scene.object_ids):
            check_characters(str(text), sources)
        if np.isnan(scene.boxes).any():
            raise InputError(
                f"{sources}: no boxes; add the columns cx, cy, cz, sx, sy, sz (or xmin ... zmax), "
                "or give the scan's point cloud as well"
            )
        if all(entry.usual_up for entry in entries):
            self._frame.check(scene, "y" if any(entry.usual_up == "y" for entry in entries) else "z", sources)
        return scene

    def _read_entry(self, entry: SceneEntry) -> Scene:
        with reporting_unreadable(entry.source):
            scene = entry.read()
        return scene if entry.usual_up is None else self._frame.convert(scene, entry.usual_up)
