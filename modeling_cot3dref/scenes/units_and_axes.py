"""Brings a scene into metres with z up, and refuses one that evidently is not."""

from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError
from .plausibility import evident_scale, evident_up
from .readers.cloud import Cloud
from .scene import Scene

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
UNIT_NAMES = {"mm": "millimetres", "cm": "centimetres", "in": "inches", "ft": "feet"}
LEFT_HANDED_ADVICE = "; add --left-handed if it comes from Unity or Unreal, or left and right will be swapped"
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
    """The axes and the unit that the user stated. What is stated is trusted; what is assumed is checked."""

    up: str | None = None
    units: str | None = None
    left_handed: bool = False

    def __post_init__(self) -> None:
        for name, value, choices in ("up", self.up, TO_Z_UP), ("units", self.units, METRES_PER_UNIT):
            if value is not None and not (isinstance(value, str) and value in choices):
                raise InputError(f"{name} is {value!r}; expected one of {', '.join(choices)}")

    def matrix(self, usual_up: str) -> np.ndarray:
        """(3, 3) takes row vectors to metres, right-handed, with z up."""
        mirror = [1, -1 if self.left_handed else 1, 1]
        return TO_Z_UP[self.up or usual_up].T * mirror * METRES_PER_UNIT[self.units or "m"]

    def convert_cloud(self, cloud: Cloud) -> Cloud:
        """Float64 `xyz` in metres with z up, and `rgb` in 0-255 if it has any."""
        rgb, xyz = cloud.checked_points()[:, 3:], cloud.xyz.astype(np.float64)
        xyz = xyz if cloud.up is None else xyz @ self.matrix(cloud.up)
        return replace(cloud, xyz=xyz, rgb=None if cloud.rgb is None else rgb, up="z")

    def convert(self, scene: Scene, usual_up: str) -> Scene:
        """The scene in metres with z up. A yaw is about the up axis, and clockwise in a left-handed frame."""
        matrix = self.matrix(usual_up)
        if np.array_equal(matrix, np.eye(3)):
            return scene
        boxes = np.hstack([scene.boxes[:, :3] @ matrix, scene.boxes[:, 3:] @ np.abs(matrix)])
        points = scene.points
        if points is not None:
            points = np.hstack([points[:, :3] @ matrix.astype(np.float32), points[:, 3:]])
        yaws = 0.0 - scene.yaws if self.left_handed and scene.yaws is not None else scene.yaws
        return replace(scene, boxes=boxes, points=points, yaws=yaws)

    def check(self, scene: Scene, usual_up: str, source: str) -> None:
        """Refuses a converted scene that contradicts what was assumed."""
        if self.units is None and (scale := evident_scale(scene)) is not None:
            if scale < 1:
                raise InputError(f"{source}: the objects are {1 / scale:,.0f} times too small; rescale them to metres")
            raise InputError(f"{source}: the objects are too large for metres and {unit_advice(scale)}")
        as_read = np.sign(self.matrix(usual_up))
        rotations = {up: rotation @ as_read for up, rotation in TO_Z_UP.items()}
        if self.up is None and (up := evident_up(scene, rotations, usual_up)):
            fault = "is upside down" if up[-1] == usual_up else "lies on its side"
            raise InputError(
                f"{source}: with {usual_up} up the room {fault}, and {up} looks like up; "
                f"pass --up={up}, or --up={usual_up} if it is upright"
                + ("" if self.left_handed else LEFT_HANDED_ADVICE)
            )


def unit_advice(scale: float) -> str:
    """For lengths that are about `scale` times too large."""
    unit = min(UNIT_NAMES, key=lambda unit: abs(np.log(scale * METRES_PER_UNIT[unit])))
    return f"look like {UNIT_NAMES[unit]}; pass --units {unit}, or --units m if they are metres"
