"""A generated city as a street scanner would see it: bent, hilly, shaded and noisy, with clutter and gaps."""

from dataclasses import dataclass

import numpy as np

from dataset_scripts.hints import STUFF, THINGS
from dataset_scripts.synthetic.city.layout import CityLayout, Part
from dataset_scripts.synthetic.fields import smooth_field
from modeling_cot3dref.scenes.scene import turn_xy

CLUTTER = "unlabeled"
CLASSES = (*THINGS, *STUFF, CLUTTER)
GROUND_SPACING, GRASS_ROUGHNESS = 0.45, 0.08
DENSITIES = {
    "building": 3.5,
    "garage": 7,
    "vegetation": 5,
    "car": 5,
    "wall": 8,
    "fence": 6,
    "stop": 8,
}  # a square metre
SMALL_OBJECT_DENSITY = 22
FEWEST_POINTS = 25
STRAY_SHARE = 0.004
POSES_WITHIN = 14  # metres of a street's centre line
EXAMPLE_SEED, EXAMPLE_SIDE = 2_000_000_001, 110.0  # No dataset has this seed.


@dataclass(frozen=True)
class City:
    """P points, in metres with z up, y to the north and x to the east.

    Attributes:
        xyz, rgb: (P, 3) each, the colours in 0-255.
        classes: (P,) places in `CLASSES`.
        parts: (P,) the same for all points of one thing.
        is_walkable: (P,) whether it is ground near a street.
    """

    xyz: np.ndarray
    rgb: np.ndarray
    classes: np.ndarray
    parts: np.ndarray
    is_walkable: np.ndarray


def generate_city(seed: int, side: float) -> City:
    rng = np.random.default_rng(seed)
    layout = CityLayout(side, rng)
    ground, ground_parts = _ground_points(layout.parts, side, rng)
    solids = {number: _solid_points(part, rng) for number, part in enumerate(layout.parts) if part.shape != "ground"}
    strays = ground[rng.random(len(ground)) < STRAY_SHARE] + [0, 0, 0.5]
    strays[:, 2] += rng.exponential(2, len(strays))
    xyz = np.concatenate([ground, *solids.values(), strays])
    parts = np.r_[ground_parts, np.repeat([*solids, -1], [*map(len, solids.values()), len(strays)])]
    classes = np.array([CLASSES.index(part.label) if part.label in CLASSES else -1 for part in layout.parts] + [-1])
    colors = np.array([part.color for part in layout.parts] + [[90, 90, 85]])
    to_street = [np.abs(xyz[:, axis, None] - kerbs.mean(1)).min(1) for axis, kerbs in enumerate(layout.streets)]
    is_walkable = (np.arange(len(xyz)) < len(ground)) & (np.minimum(*to_street) < POSES_WITHIN)

    is_seen = ((xyz[:, :2] >= 0) & (xyz[:, :2] < side)).all(1) & (smooth_field(xyz, 7, rng) < 1.9)
    xyz, parts = xyz[is_seen], parts[is_seen]
    xy = xyz[:, :2].copy()
    light = 1 + 0.07 * smooth_field(xy, 25, rng) + 0.07 * smooth_field(xyz, 3, rng)
    rgb = colors[parts] * light[:, None] + rng.normal(0, 7, (len(xyz), 1)) + rng.normal(0, 2, xyz.shape)
    for axis, (height, wavelength) in enumerate([(3, 220), (3, 220), (0.6, 150)]):
        xyz[:, axis] += height * smooth_field(xy, wavelength, rng)
    xyz = turn_xy(xyz - [side / 2, side / 2, 0], rng.uniform(0, 2 * np.pi)) + rng.normal(0, 0.03, xyz.shape)
    return City(
        xyz, rgb.clip(0, 255).round().astype(np.uint8), classes[parts] % len(CLASSES), parts, is_walkable[is_seen]
    )


def example_city() -> City:
    """The city that the map name `example` stands for."""
    return generate_city(EXAMPLE_SEED, EXAMPLE_SIDE)


def _ground_points(parts: list[Part], side: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    count = int(side / GROUND_SPACING) + 1
    owners = np.full((count, count), -1)
    for number, part in enumerate(parts):
        if part.shape == "ground":
            (x0, y0), (x1, y1) = (
                (np.array([part.lower, part.upper])[:, :2] / GROUND_SPACING).round().clip(0).astype(int)
            )
            owners[x0:x1, y0:y1] = number
    pixels = np.argwhere(owners >= 0)
    owners = owners[owners >= 0]
    xy = (pixels + rng.uniform(0.2, 0.8, pixels.shape)) * GROUND_SPACING
    is_grass = np.array([part.label == "terrain" for part in parts])[owners]
    heights = np.array([part.upper[2] for part in parts])[owners] + is_grass * rng.normal(0, GRASS_ROUGHNESS, len(xy))
    return np.column_stack([xy, heights]), owners


def _solid_points(part: Part, rng: np.random.Generator) -> np.ndarray:
    """(P, 3). Nothing is seen from below, and no roof from the street."""
    size = part.upper - part.lower
    areas = size.prod() / size * [2, 2, part.shape == "box"]
    count = max(FEWEST_POINTS, round(areas.sum() * DENSITIES.get(part.label, SMALL_OBJECT_DENSITY)))
    if part.shape == "crown":
        directions = rng.normal(size=(count * 2 // 3, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return part.lower + size * (0.5 + directions * rng.uniform(0.35, 0.52, (len(directions), 1)))
    fractions, normal_axes = rng.random((count, 3)), rng.choice(3, count, p=areas / areas.sum())
    fractions[np.arange(count), normal_axes] = rng.integers(2, size=count) | (normal_axes == 2)
    roughness = rng.normal(0, 0.12, fractions.shape) if part.label == "vegetation" else 0
    return part.lower + size * fractions + roughness
