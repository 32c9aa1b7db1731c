"""Generated rooms that resemble scans of real ones: untidy, cluttered, with rough boxes and walls in pieces."""

import random
from itertools import pairwise

import numpy as np

from dataset_scripts.synthetic.rooms.everyday.catalogue import CATALOGUE, LABELS
from dataset_scripts.synthetic.rooms.everyday.clutter import add_things
from dataset_scripts.synthetic.rooms.everyday.colors import clean_colors, scanned_colors
from dataset_scripts.synthetic.rooms.everyday.layout import LivedInLayout
from dataset_scripts.synthetic.rooms.everyday.plans import PLANS
from dataset_scripts.synthetic.rooms.everyday.thinning import MOST_OBJECTS, drop_classes
from modeling_cot3dref.scenes.scene import Scene

SCANNED_SHARE = 0.8
# A scanner often misses their legs.
_LEGGED = ("chair", "table", "desk", "stool")

Part = tuple[str, str, tuple[float, ...]]
"""A label, a paint, and the lower and upper corners."""


def lived_in_room(seed: int, kind: str | None = None) -> Scene:
    """A room of one of the kinds in `PLANS`, with axis-aligned boxes and no points."""
    draw, rng = random.Random(seed), np.random.default_rng(seed)
    kind = kind or draw.choices(list(PLANS), [plan.share for plan in PLANS.values()])[0]
    layout, scanned = LivedInLayout(PLANS[kind], draw), draw.random() < SCANNED_SHARE
    parts = [(LABELS.get(piece.name, piece.name), piece.paint, piece.bounds) for piece in layout.pieces]
    parts += _shell(layout.sides, scanned, draw)
    labels, paints, bounds = zip(*parts, strict=True)
    low, high = np.hsplit(np.array(bounds), 2)
    if scanned:
        low, high = _roughen(labels, low, high, rng)
    palette = scanned_colors if scanned else clean_colors
    scene = Scene(
        object_ids=tuple(range(len(labels))),
        labels=labels,
        boxes=np.hstack([(low + high) / 2, high - low]).round(3),
        scan_id=f"everyday_{kind.replace(' ', '_')}_{seed:05d}",
        colors=palette(paints, rng),
    )
    scene = drop_classes(scene, MOST_OBJECTS, rng)
    return add_things(scene, min(draw.randint(1, 7), MOST_OBJECTS - len(scene)), rng, kind, palette)


def _shell(sides: tuple[float, float], scanned: bool, draw: random.Random) -> list[Part]:
    """The floor, the walls, and now and then the ceiling. A scan may miss a wall, or hold it in pieces."""
    half_x, half_y, height = sides[0] / 2, sides[1] / 2, draw.uniform(2.0 if scanned else 2.4, 2.9)
    paint = draw.choice(("white",) * 6 + ("beige", "beige", "gray", "blue", "green", "yellow"))
    parts: list[Part] = [
        ("floor", draw.choice(CATALOGUE["floor"].paints), (-half_x, -half_y, -0.06, half_x, half_y, 0))
    ]
    if draw.random() < 0.15:
        parts.append(("ceiling", "white", (-half_x, -half_y, max(height, 2.6), half_x, half_y, max(height, 2.6) + 0.1)))
    for axis, sign in ((0, -1), (0, 1), (1, -1), (1, 1)):
        if scanned and draw.random() < 0.1:
            continue
        cuts = [draw.uniform(-0.3, 0.3) for _ in range(scanned and draw.random() < 0.3)]
        for start, end in pairwise([-0.5, *cuts, 0.5]):
            near, far = sorted((sign * sides[axis] / 2, sign * (sides[axis] / 2 + draw.uniform(0.06, 0.2))))
            first, last = start * sides[1 - axis], end * sides[1 - axis]
            bounds = (first, near, 0, last, far, height) if axis else (near, first, 0, far, last, height)
            parts.append(("wall", paint, bounds))
    return parts


def _roughen(
    labels: tuple[str, ...], low: np.ndarray, high: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) corners as a scan gives them: every face a little off, and some objects only partly seen."""
    size = high - low
    noise = rng.uniform(0.5, 1.4) * (0.008 + 0.025 * size.clip(max=1.2))
    cuts = (rng.random((2, *size.shape)) < 0.05) * rng.uniform(0.1, 0.35, (2, *size.shape))
    legless = np.array([label.endswith(_LEGGED) for label in labels]) & (rng.random(len(labels)) < 0.3)
    cuts[0, :, 2] = np.where(legless, rng.uniform(0.15, 0.55, len(labels)), cuts[0, :, 2])
    cuts[1, :, 2] *= size[:, 2] > 1.5  # The tops of low things are in plain view.
    cuts[:, [label == "floor" for label in labels]] = 0
    low = low + cuts[0] * size + rng.normal(-0.005, noise)
    high = high - cuts[1] * size + rng.normal(0.005, noise)
    return low, np.maximum(high, low + 0.025)
