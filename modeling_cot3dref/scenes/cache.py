"""Scenes by scan id, each read when it is first asked for."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from .scene import Scene

Place = TypeVar("Place")


class CachedScenes(Mapping[str, Scene], Generic[Place]):
    """A scene without points is a few kilobytes and is kept; of those with points, only the last `most_clouds` are."""

    def __init__(self, places: Mapping[str, Place], most_clouds: int) -> None:
        self._places, self._most_clouds = places, most_clouds
        self._layouts: dict[str, Scene] = {}
        self._clouds: dict[str, Scene] = {}

    @abstractmethod
    def _read(self, scan_id: str) -> Scene:
        """Raises a KeyError for an unknown scan."""

    def __getitem__(self, scan_id: str) -> Scene:
        scene = self._layouts.get(scan_id) or self._clouds.pop(scan_id, None) or self._read(scan_id)
        (self._layouts if scene.points is None else self._clouds)[scan_id] = scene
        for stale in list(self._clouds)[: -self._most_clouds]:
            self._clouds.pop(stale, None)
        return scene

    def __contains__(self, scan_id: object) -> bool:
        return scan_id in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)
