"""Augmentations of sampled points (N, P, 6): xyz inside the unit ball, and rgb in 0-255. Boxes are not touched."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from modeling_cot3dref.nn.point_sampling import sample_object_points
from modeling_cot3dref.scenes.scene import Scene, normalize_label

JITTER, LARGEST_JITTER = 0.01, 0.05
LARGEST_TILT_DEGREES = 5.0
LARGEST_COLOR_SHIFT = 25.5


class ObjectBank:
    """Clouds of each class to swap in. Fill it from training scenes alone, or test objects leak into training."""

    def __init__(self, scenes: Iterable[Scene], points_per_object: int, per_class: int = 32, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        self._clouds: dict[str, list[np.ndarray]] = defaultdict(list)
        seen: dict[str, int] = defaultdict(int)
        for scene in scenes:
            for label, cloud in zip(scene.labels, sample_object_points(scene, points_per_object, rng), strict=True):
                name = normalize_label(label)
                if not name or not cloud.any():
                    continue
                # Reservoir sampling: every object of the class is as likely to stay.
                seen[name] += 1
                if seen[name] <= per_class:
                    self._clouds[name].append(cloud.copy())
                elif (place := rng.integers(seen[name])) < per_class:
                    self._clouds[name][place] = cloud.copy()

    def clouds_of(self, label: str) -> Sequence[np.ndarray]:
        return self._clouds.get(normalize_label(label), ())


def swap_objects(points: np.ndarray, labels: Sequence[str], bank: ObjectBank, rng: np.random.Generator) -> np.ndarray:
    """A copy in which each object has the points of a random one of its class, where the bank has any.

    Each keeps its mean colour, so that "the red chair" stays true; the paper does not.
    """
    swapped = points.copy()
    for position, label in enumerate(labels):
        clouds = bank.clouds_of(label)
        if clouds and points[position].any():
            swapped[position] = clouds[int(rng.integers(len(clouds)))]
    shifts = (points[..., 3:] - swapped[..., 3:]).mean(1, keepdims=True)
    swapped[..., 3:] = (swapped[..., 3:] + shifts).clip(0, 255)
    return swapped


def add_point_noise(points: np.ndarray, rng: np.random.Generator, probability: float = 0.05) -> np.ndarray:
    """A jittered copy. Each object is also flipped in x, flipped in y, tilted and tinted, each with `probability`.

    Objects without points stay all zero.
    """
    count = len(points)
    flipped_x, flipped_y, tilted, tinted = rng.random((4, count, 1)) < probability
    signs = np.where(np.concatenate([flipped_x, flipped_y, np.zeros((count, 1), bool)], axis=1), -1, 1)
    angles = rng.uniform(-LARGEST_TILT_DEGREES, LARGEST_TILT_DEGREES, (count, 3)) * tilted
    transforms = Rotation.from_euler("xyz", angles, degrees=True).as_matrix() * signs[:, None]
    jitter = (JITTER * rng.standard_normal(points[..., :3].shape, np.float32)).clip(-LARGEST_JITTER, LARGEST_JITTER)
    tints = rng.uniform(-LARGEST_COLOR_SHIFT, LARGEST_COLOR_SHIFT, (count, 3)) * tinted
    noisy = np.empty_like(points)
    noisy[..., :3] = points[..., :3] @ transforms.mT.astype(points.dtype) + jitter
    noisy[..., 3:] = (points[..., 3:] + tints[:, None]).clip(0, 255)
    noisy[~points.any((1, 2))] = 0
    return noisy
