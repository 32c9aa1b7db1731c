"""Generated rooms, as object tables or with coloured surface points."""

from dataclasses import replace

import numpy as np

from dataset_scripts.synthetic.rooms.furniture import FURNITURE, SHAPES, Piece
from dataset_scripts.synthetic.rooms.homes import join_rooms
from dataset_scripts.synthetic.rooms.layout import RoomLayout
from dataset_scripts.synthetic.rooms.plans import ROOM_PLANS
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.scene import Scene, turn_xy

ROOM_KINDS = tuple(ROOM_PLANS)
EXAMPLE_SEED = 5
EXAMPLE_HOME = {"kitchen": 2, "living room": 2, "bedroom": 3, "bathroom": 1}  # Each room's seed.
COLOR_GRAIN = 8.0


def generate_room(seed: int, kind: str | None = None, points_per_object: int = 0) -> Scene:
    """A furnished room of one of `ROOM_KINDS`. The same seed and kind give the same layout, with points or without."""
    kind, pieces, point_rng = furnish_room(seed, kind)
    scene = scene_of(seed, kind, pieces)
    if points_per_object <= 0:
        return scene
    points = np.concatenate([surface_points(piece, points_per_object, point_rng)[0] for piece in pieces])
    owners = np.arange(len(pieces), dtype=np.int32).repeat(points_per_object)
    return replace(scene, points=points.astype(np.float32), point_objects=owners)


def example_room(points_per_object: int = 0) -> Scene:
    """The room that the scene name `example` stands for."""
    return replace(generate_room(EXAMPLE_SEED, "study", points_per_object), scan_id="example")


def example_home(points_per_object: int = 0) -> Scene:
    """Four named rooms on one storey."""
    rooms = [generate_room(seed, kind, points_per_object) for kind, seed in EXAMPLE_HOME.items()]
    home = join_rooms(rooms, np.random.default_rng(0), names=list(EXAMPLE_HOME))
    home = replace(home, scan_id="home", boxes=home.boxes.round(3))
    if points_per_object <= 0:
        return home
    owners = np.arange(len(home), dtype=np.int32).repeat(points_per_object)
    points = np.concatenate([room.points for room in rooms if room.points is not None])
    points[:, :3] += (home.boxes - np.concatenate([room.boxes for room in rooms]))[owners, :3]
    return replace(home, points=points, point_objects=owners)


def furnish_room(seed: int, kind: str | None = None) -> tuple[str, list[Piece], np.random.Generator]:
    """The kind of room, its pieces, and the generator from which its points are drawn."""
    kind_rng, layout_rng, point_rng = np.random.default_rng(seed).spawn(3)
    kind = kind or str(kind_rng.choice(ROOM_KINDS))
    if kind not in ROOM_PLANS:
        raise InputError(f"unknown kind of room {kind!r}; choose from {', '.join(ROOM_KINDS)}")
    return kind, RoomLayout(ROOM_PLANS[kind], layout_rng).pieces, point_rng


def scene_of(seed: int, kind: str, pieces: list[Piece]) -> Scene:
    return Scene(
        object_ids=tuple(range(len(pieces))),
        labels=tuple(piece.label for piece in pieces),
        # Adding zero turns -0.0 into 0.0.
        boxes=np.array([piece.box for piece in pieces]).round(3) + 0.0,
        scan_id=f"{kind.replace(' ', '_')}_{seed:05d}",
        colors=np.array([piece.color for piece in pieces]),
    )


def surface_points(piece: Piece, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(count, 6) xyz and rgb, spread evenly over the faces of the piece's parts, and (count, 3) their normals."""
    (corners, extents), areas = _parts(piece), part_areas(piece)
    part, normal_axis = np.divmod(rng.choice(len(areas), count, p=areas / areas.sum()), 3)
    fractions, normals = rng.random((count, 3)), np.zeros((count, 3))
    fractions[np.arange(count), normal_axis] = sides = rng.integers(2, size=count)
    normals[np.arange(count), normal_axis] = 2 * sides - 1
    angle = piece.quarter_turns * np.pi / 2
    xyz = piece.centre + turn_xy(corners[part] + fractions * extents[part], angle)
    rgb = (piece.color + rng.normal(0, COLOR_GRAIN, (count, 1))).clip(0, 255).round()
    return np.concatenate([xyz, rgb], axis=1), turn_xy(normals, angle)


def part_areas(piece: Piece) -> np.ndarray:
    """(3 K,) of one face across each axis, for each of its K parts."""
    extents = _parts(piece)[1]
    return (extents.prod(-1, keepdims=True) / extents).ravel()


def _parts(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    """Their lower corners and their sizes, each (K, 3), in the piece's own frame."""
    parts = np.array(SHAPES[FURNITURE[piece.label].shape]).reshape(-1, 3, 2)
    return (parts[..., 0] - 0.5) * piece.size, (parts[..., 1] - parts[..., 0]) * piece.size
