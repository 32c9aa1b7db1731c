"""The scans in a user's files: each is joined, converted and checked when it is first asked for."""

import difflib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..errors import InputError
from ..limits import MAX_OBJECTS, check_limit
from .cache import CachedScenes
from .joining import fill_boxes, join_points
from .readers.cloud import Cloud, scene_from_cloud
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
        has_points: It is a cloud or a mesh.
        is_unnamed: It is a file of objects that does not say which scan they are from.
        lacks_boxes: It is a table of ids and labels only.
    """

    scan_id: str | None
    source: str
    read: Callable[[], Scene | Cloud]
    usual_up: str | None = "z"
    has_points: bool = False
    is_unnamed: bool = False
    lacks_boxes: bool = False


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
    """It can be pickled for other processes. `segment` finds the objects of a raw cloud, in the file's own frame.

    Attributes:
        unjoined: Why a table and a cloud that were given together are two scans.
    """

    def __init__(
        self, entries: list[SceneEntry], frame: Frame, source: str, segment: Callable[[Cloud], Scene] | None = None
    ) -> None:
        self.source, self._frame, self._segment, self.unjoined = source, frame, segment, ""
        by_scan: dict[str, list[SceneEntry]] = {}
        for entry in self._paired(entries):
            by_scan.setdefault(entry.scan_id or UNNAMED_SCAN, []).append(entry)
        super().__init__(by_scan, CACHED_CLOUDS)

    def _paired(self, entries: list[SceneEntry]) -> list[SceneEntry]:
        """One table that names no scan goes with the only other scan, if it has no boxes or the points lie in them."""
        if len(entries) != 2 or entries[0].scan_id == entries[1].scan_id:
            return entries
        table, cloud = sorted(entries, key=lambda entry: (not entry.lacks_boxes, not entry.is_unnamed))
        if table.is_unnamed and table.lacks_boxes:
            return [replace(table, scan_id=cloud.scan_id), cloud]
        if table.is_unnamed and cloud.has_points:
            try:
                scene = self._scene([table, cloud])
                return [SceneEntry(cloud.scan_id, self.source, partial(replace, scene), usual_up=None)]
            except InputError as error:
                self.unjoined = str(error)
        return entries

    def _read(self, scan_id: str) -> Scene:
        if scan_id not in self:
            raise unknown_scan(scan_id, self, self.source)
        return self._scene(self._places[scan_id])

    def _scene(self, entries: list[SceneEntry]) -> Scene:
        sources = " and ".join(entry.source for entry in entries)
        *tables, last = contents = sorted(map(self._read_entry, entries), key=_has_points)
        if tables and list(map(_has_points, contents)) != [False, True]:
            scan_id = entries[0].scan_id or UNNAMED_SCAN
            raise InputError(f"{sources}: each gives {scan_id!r}; a scan can have one table and one point cloud")
        if tables:
            assert not isinstance(tables[0], Cloud)
            scene = (
                fill_boxes(tables[0], self._frame.convert_cloud(last), sources)
                if isinstance(last, Cloud)
                else join_points(tables[0], last, sources)
            )
        elif not isinstance(last, Cloud):
            scene = last
        elif self._segment:
            return self._segment(last)
        else:
            raise InputError(
                f"{sources}: the points have no instance ids; find the objects with `cot3dref.open_scene` or "
                "`cot3dref segment`, give each point an object_id (-1 for none), or add a table of boxes"
            )
        if not len(scene):
            raise InputError(f"{sources}: there are no objects")
        check_limit(len(scene), MAX_OBJECTS, "objects", sources)
        for text in (*scene.labels, *scene.object_ids):
            check_characters(str(text), sources)
        if np.isnan(scene.boxes).any():
            raise InputError(
                f"{sources}: no boxes; add the columns cx, cy, cz, sx, sy, sz (or xmin ... zmax), "
                "name them with --columns cx=HEADING,cy=HEADING and so on, or give the scan's point cloud as well"
            )
        if all(entry.usual_up for entry in entries):
            with_boxes = min(entries, key=lambda entry: (entry.lacks_boxes, entry.has_points))
            self._frame.check(scene, str(with_boxes.usual_up), sources)
        return scene

    def _read_entry(self, entry: SceneEntry) -> Scene | Cloud:
        """A cloud stays one only if it is raw, and is then not yet converted."""
        with reporting_unreadable(entry.source):
            content = entry.read()
        if isinstance(content, Cloud):
            if content.instances is None:
                return content
            content = scene_from_cloud(content, content.name)
        return content if entry.usual_up is None else self._frame.convert(content, entry.usual_up)


def _has_points(content: Scene | Cloud) -> bool:
    return isinstance(content, Cloud) or content.points is not None
