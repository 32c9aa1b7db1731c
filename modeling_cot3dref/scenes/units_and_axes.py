"""Brings a scene into metres with z up, and refuses one that evidently is not."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from .plausibility import evident_scale, evident_up
from .scene import Scene

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UNIT_NAMES = {"mm": "millimetres", "cm": "centimetres", "in": "inches", "ft": "feet"}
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

    def matrix(self, usual_up: str) -> np.ndarray:
        """(3, 3) takes row vectors to metres with z up."""
        return TO_Z_UP[self.up or usual_up].T * METRES_PER_UNIT[self.units or "m"]

    def convert(self, scene: Scene, usual_up: str) -> Scene:
        """The scene in metres with z up. A yaw is about the up axis, so it stays as it is."""
        matrix = self.matrix(usual_up)
        if np.array_equal(matrix, np.eye(3)):
            return scene
        boxes = np.hstack([scene.boxes[:, :3] @ matrix, scene.boxes[:, 3:] @ np.abs(matrix)])
        points = scene.points
        if points is not None:
            points = np.hstack([points[:, :3] @ matrix.astype(np.float32), points[:, 3:]])
        return replace(scene, boxes=boxes, points=points)

    def check(self, scene: Scene, usual_up: str, source: str) -> None:
        """Refuses a converted scene that contradicts what was assumed."""
        if self.units is None and (scale := evident_scale(scene)) is not None:
            if scale < 1:
                raise InputError(f"{source}: the objects are {1 / scale:,.0f} times too small; rescale them to metres")
            unit = min(UNIT_NAMES, key=lambda unit: abs(np.log(scale * METRES_PER_UNIT[unit])))
            raise InputError(
                f"{source}: the objects are too large for metres and look like {UNIT_NAMES[unit]}; "
                f"pass --units {unit}, or --units m if they are metres"
            )
        rotations = {up: rotation @ TO_Z_UP[usual_up].T for up, rotation in TO_Z_UP.items()}
        if self.up is None and (up := evident_up(scene, rotations, usual_up)):
            fault = "is upside down" if up[-1] == usual_up else "lies on its side"
            raise InputError(
                f"{source}: with {usual_up} up the room {fault}, and {up} looks like up; "
                f"pass --up={up}, or --up={usual_up} if it is upright"
            )
