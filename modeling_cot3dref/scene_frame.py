"""Brings a scene into metres with z up, and refuses one that evidently is not."""

from dataclasses import dataclass, replace

import numpy as np

from .errors import InputError
from .scene import Scene

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
# Rotations, never mirror images, so that left stays left.
TO_Z_UP = {
    "z": np.eye(3),
    "y": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "x": np.array([[0.0, 1, 0], [0, 0, 1], [1, 0, 0]]),
    "-z": np.array([[1.0, 0, 0], [0, -1, 0], [0, 0, -1]]),
    "-y": np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]),
    "-x": np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]]),
}


@dataclass(frozen=True)
class Frame:
    """The up axis and the unit that the user stated. What is stated is trusted; what is assumed is checked."""

    up: str | None = None
    units: str | None = None

    def __post_init__(self) -> None:
        for name, value, choices in ("up", self.up, TO_Z_UP), ("units", self.units, METRES_PER_UNIT):
            if value is not None and value not in choices:
                raise InputError(f"{name} is {value!r}; expected one of {', '.join(choices)}")

    def convert(self, scene: Scene, usual_up: str) -> Scene:
        """The scene in metres with z up. A yaw is about the up axis, so it stays as it is."""
        up, units = self.up or usual_up, self.units or "m"
        if (up, units) == ("z", "m"):
            return scene
        matrix = TO_Z_UP[up].T * METRES_PER_UNIT[units]
        boxes = np.hstack([scene.boxes[:, :3] @ matrix, scene.boxes[:, 3:] @ np.abs(matrix)])
        points = scene.points
        if points is not None:
            points = np.hstack([points[:, :3] @ matrix.astype(np.float32), points[:, 3:]])
        return replace(scene, boxes=boxes, points=points)

    def check(self, scene: Scene, usual_up: str, source: str) -> None:
        """Refuses a converted scene that contradicts what was assumed."""
