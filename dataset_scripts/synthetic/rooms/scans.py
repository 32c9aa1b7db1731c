"""Generated rooms as a scanner would see them: evenly dense, unevenly lit, noisy, and with hidden sides missing."""

from dataclasses import replace

import numpy as np

from dataset_scripts.synthetic.fields import smooth_field
from dataset_scripts.synthetic.rooms.furniture import FURNITURE, Piece
from dataset_scripts.synthetic.rooms.generation import furnish_room, part_areas, scene_of, surface_points
from modeling_cot3dref.scenes.box_geometry import lower_corners, upper_corners
from modeling_cot3dref.scenes.scene import Scene

POINTS_PER_SQUARE_METRE = 260
FEWEST_POINTS = 40
LINE_OF_SIGHT = 0.06  # metres of free space that a surface needs in front of it
FLAT = ("floor", "wall")
SEEN_THROUGH = ("table", "desk", "chair", "swivel", "sofa", "bed", "shelves", "plant")  # They do not fill their box.


def scan_room(seed: int) -> Scene:
    """The layout of `generate_room(seed)`."""
    kind, pieces, rng = furnish_room(seed)
    scene = scene_of(seed, kind, pieces)
    seen = [_visible_points(piece, pieces, rng) for piece in pieces]
    points, owners = np.concatenate(seen), np.arange(len(pieces), dtype=np.int32).repeat(list(map(len, seen)))
    xyz = points[:, :3]
    highest_seen = rng.uniform(1.8, 3.2) + 0.15 * smooth_field(xyz, 2.0, rng)
    is_seen = (xyz[:, 2] < highest_seen) & (smooth_field(xyz, 1.2, rng) < 1.7)
    light = rng.uniform(0.7, 1.05) * (1 + 0.1 * smooth_field(xyz, 2.5, rng) + 0.04 * smooth_field(xyz, 0.4, rng))
    points[:, 3:] = (points[:, 3:] * light[:, None]).clip(0, 255).round()
    points[:, :3] += rng.normal(0, 0.006, xyz.shape) + 0.01 * smooth_field(xyz, 1.0, rng)[:, None]
    return replace(scene, points=points[is_seen].astype(np.float32), point_objects=owners[is_seen])


def _visible_points(piece: Piece, pieces: list[Piece], rng: np.random.Generator) -> np.ndarray:
    count = max(FEWEST_POINTS, round(2 * part_areas(piece).sum() * POINTS_PER_SQUARE_METRE))
    points, normals = surface_points(piece, count, rng)
    ahead, floor = points[:, :3] + LINE_OF_SIGHT * normals, pieces[0].box
    is_seen = (normals[:, 2] > -0.5) & (ahead[:, 2] > 0) & (np.abs(ahead[:, :2]) < floor[3:5] / 2).all(1)
    for other in pieces:
        if piece.label in FLAT and other.label not in FLAT and FURNITURE[other.label].shape not in SEEN_THROUGH:
            near = points[:, :3] + 0.02 * normals
            is_seen &= ~((near > lower_corners(other.box)) & (near < upper_corners(other.box))).all(1)
    return points[is_seen]
