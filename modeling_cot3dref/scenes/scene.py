"""A room as a list of objects, with their points where a scan supplied them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..errors import InputError

ObjectId = int | str
HASH = re.compile(r"(?=.*\d)[0-9a-f-]{8,}")
NUMBERED_WORD = re.compile(r"([^\W\d][^\d]*[^\W\d])-?\d+[a-z]?")


@lru_cache(maxsize=20_000)
def normalize_label(label: str) -> str:
    """`Office_Chair`, `OfficeChair` and `office chair` are one label."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKC", label).strip().rstrip("."))
    return " ".join(spaced.replace("_", " ").lower().split())


@lru_cache(maxsize=20_000)
def class_name(label: str) -> str:
    """A label without what numbers the instance: `bed_1`, `Bed.001`, `bed (2)`, `BedA` and `Bed_a1b2c3d4` are `bed`."""
    spaced = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[a-z]{2})(?=[A-Z]$)", " ", label.partition("|")[0] or label)
    words: list[str] = []
    for word in filter(None, re.split(r"[\s.#:()\[\]]+", normalize_label(spaced))):
        numbered = None if HASH.fullmatch(word) else NUMBERED_WORD.fullmatch(word)
        if numbered and (len(numbered[1]) > 2 or not words):
            words.append(numbered[1])
        elif not re.search(r"\d", word) or word == "3d":
            words.append(word.strip("-"))
    while len(words) > 1 and re.fullmatch(r"[a-z]?|clone", words[-1]):
        words.pop()
    return " ".join(words).strip() or normalize_label(label)


@dataclass(frozen=True, eq=False)
class Scene:
    """N objects, in metres with z up. The arrays are read-only, since work is cached for each scene.

    Attributes:
        object_ids: The user's own ids, all different.
        labels: Class names as the user wrote them; empty where unknown.
        boxes: (N, 6) centre and size. The size is along the object's own axes if it has a yaw.
        scan_id: The room's name.
        colors: (N, 3) mean colour in 0-255, NaN where unknown.
        yaws: (N,) radians, anticlockwise about z.
        scores: (N,) a detector's or classifier's confidence. Labels that have one count as guesses.
        predicted_labels: A classifier's guess at each label.
        points: (P, 6) float32 xyz, and rgb in 0-255.
        point_objects: (P,) the position in `object_ids` of each point's object, or -1.
        rooms: The name of each object's room, as the user wrote it; empty where unknown.
    """

    object_ids: tuple[ObjectId, ...]
    labels: tuple[str, ...]
    boxes: np.ndarray
    scan_id: str | None = None
    colors: np.ndarray | None = None
    yaws: np.ndarray | None = None
    scores: np.ndarray | None = None
    predicted_labels: tuple[str, ...] | None = None
    points: np.ndarray | None = None
    point_objects: np.ndarray | None = None
    rooms: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for name in ("boxes", "colors", "yaws", "scores", "points", "point_objects"):
            if (given := getattr(self, name)) is not None:
                # A cloud may take gigabytes, so it alone is not copied.
                frozen = np.asarray(given).view() if name.startswith("point") else np.array(given)
                frozen.flags.writeable = False
                object.__setattr__(self, name, frozen)

    def __len__(self) -> int:
        return len(self.object_ids)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {str(object_id): position for position, object_id in enumerate(self.object_ids)}

    def __contains__(self, object_id: ObjectId) -> bool:
        return str(object_id) in self._positions

    def index_of(self, object_id: ObjectId) -> int:
        """The position of an object. `7` and `"7"` are the same id."""
        if object_id not in self:
            raise InputError(f"{self.scan_id or 'the scene'} has no object with id {object_id!r}")
        return self._positions[str(object_id)]

    @cached_property
    def aligned_boxes(self) -> np.ndarray:
        """(N, 6) the smallest axis-aligned boxes that hold the objects."""
        if self.yaws is None:
            return self.boxes
        cos, sin = np.abs(np.cos(self.yaws)), np.abs(np.sin(self.yaws))
        boxes = self.boxes.copy()
        boxes[:, 3] = cos * self.boxes[:, 3] + sin * self.boxes[:, 4]
        boxes[:, 4] = sin * self.boxes[:, 3] + cos * self.boxes[:, 4]
        return boxes

    @cached_property
    def object_point_indices(self) -> list[np.ndarray]:
        """For each object, the rows of `points` that belong to it."""
        if self.point_objects is None:
            raise InputError(f"{self.scan_id or 'the scene'} has no points")
        order = np.argsort(self.point_objects, kind="stable")
        starts = np.searchsorted(self.point_objects[order], np.arange(len(self) + 1))
        return np.split(order, starts)[1:-1]

    def select(self, positions: Sequence[int] | np.ndarray) -> "Scene":
        """The scene with only these objects, in this order. Points of the others stay, as background."""
        kept = np.asarray(positions, dtype=np.int64)
        renumbered = np.full(len(self) + 1, -1, dtype=np.int32)
        renumbered[kept] = np.arange(len(kept))
        return replace(
            self,
            object_ids=tuple(self.object_ids[i] for i in kept),
            labels=tuple(self.labels[i] for i in kept),
            boxes=self.boxes[kept],
            colors=None if self.colors is None else self.colors[kept],
            yaws=None if self.yaws is None else self.yaws[kept],
            scores=None if self.scores is None else self.scores[kept],
            predicted_labels=self.predicted_labels and tuple(self.predicted_labels[i] for i in kept),
            rooms=self.rooms and tuple(self.rooms[i] for i in kept),
            point_objects=None if self.point_objects is None else renumbered[self.point_objects],
        )

    def turned(self, angle: float) -> "Scene":
        """The scene turned anticlockwise about the z axis by `angle` radians."""
        yaws = (np.zeros(len(self)) if self.yaws is None else self.yaws) + angle
        points = None if self.points is None else turn_xy(self.points, angle)
        return replace(self, boxes=turn_xy(self.boxes, angle), yaws=yaws, points=points)


def turn_xy(rows: np.ndarray, angle: float) -> np.ndarray:
    """A copy of `rows` (..., 2+) whose first two columns are turned anticlockwise by `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    turned = rows.copy()
    turned[..., 0] = cos * rows[..., 0] - sin * rows[..., 1]
    turned[..., 1] = sin * rows[..., 0] + cos * rows[..., 1]
    return turned
