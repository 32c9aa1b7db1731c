"""Clues that need no other furniture: size, height, colour, and place in the room or among the rivals."""

from collections.abc import Iterator

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.synthetic.clues.clue import Clue, scored_clue, scored_columns, upper_half, winner
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES
from dataset_scripts.synthetic.room_facts import Reference, RoomFacts
from modeling_cot3dref.scenes.box_geometry import centre_distances, lower_corners, pairwise, upper_corners

FLAT = 0.35  # Largest ratio of thickness to the next side for which a box's thickness is mostly scanning noise.


def _extremes(
    names: tuple[str, str], rivals: Group, values: np.ndarray, clear_lead: float, weight: float = 1.0
) -> Iterator[Clue]:
    for name, signed in zip(names, (values, -values), strict=True):
        yield from scored_clue(name, rivals, winner(signed, clear_lead), weight=weight)


def size(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    boxes = room.boxes[list(rivals)]
    extents = boxes[:, 3:].clip(min=0.01)
    sides = np.sort(extents)
    face, volume = np.log(sides[:, 1:]).sum(-1), np.log(sides).sum(-1)
    flat = (sides[:, 0] < FLAT * sides[:, 1]).any()
    for name, sign in (("largest", 1), ("smallest", -1)):
        scores = winner(sign * face, 0.4) * (1 if flat else winner(sign * volume, 0.5))
        yield from scored_clue(name, rivals, scores, weight=3)
    # A box is also short when the scan missed its legs, so its top must be lower too.
    if np.ptp(lower_corners(boxes)[:, 2]) < 0.25:
        yield from _extremes(("tallest", "shortest"), rivals, np.log(extents[:, 2]), 0.3, 1.5)
    else:
        highest = spatial.greatest(upper_corners(boxes)[:, 2], 0.1) >= 0.5
        yield from scored_clue("tallest", rivals, winner(np.log(extents[:, 2]), 0.3) * highest, weight=1.5)
    length, breadth = extents[:, :2].max(-1), extents[:, :2].min(-1)
    lying = length > extents[:, 2]
    yield from scored_clue("longest", rivals, winner(np.log(length), 0.35) * lying * (length > 1.5 * breadth))
    yield from _extremes(("widest", "narrowest"), rivals, np.log(length), 0.4, 0.25)
    if all(room.labels[rival].endswith("table") for rival in rivals):
        oblong = spatial.ramp(length / breadth, 1.12, 1.6)
        yield from scored_clue("oblong", rivals, oblong)


def height(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    boxes = room.boxes[list(rivals)]
    centres, bottoms = boxes[:, 2], lower_corners(boxes)[:, 2]
    lead = float(np.clip(np.median(boxes[:, 5]) * 0.7, 0.12, 0.5))
    for sign, best, half in ((1, "highest", "upper"), (-1, "lowest", "lower")):
        yield from scored_clue(best, rivals, winner(sign * centres, lead) * winner(sign * bottoms, lead), weight=2)
        if len(rivals) > 2 and np.ptp(bottoms) > lead:
            yield from scored_clue(half, rivals, upper_half(sign * centres, lead))
    floor = room.labelled("floor")
    if floor:
        grounded = spatial.ramp(bottoms - room.boxes[list(floor), 2].min(), 0.45, 0.1)
        if np.ptp(centres) > 0.3 or len(rivals) == 1:
            yield from scored_clue("on_floor", rivals, grounded, (Reference(floor),), 1.5)
            yield from scored_clue("not_on_floor", rivals, 1 - grounded, (Reference(floor),), 0.2)


def color(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    scores = room.color_scores[list(rivals)]
    for column, sure, possible, weight in scored_columns(rivals, scores, np.ones(len(COLOR_NAMES))):
        yield Clue("color", sure, possible, weight=weight, word=COLOR_NAMES[column])
    brightness = room.colors[list(rivals)].mean(-1)
    if len(rivals) > 1 and not np.isnan(brightness).any():
        yield from _extremes(("lightest", "darkest"), rivals, brightness, 55, 0.5)


def place(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    boxes = room.boxes[list(rivals)]
    cornered = spatial.in_corner(boxes, room.box)
    yield from scored_clue("in_corner", rivals, cornered, weight=3)
    yield from scored_clue("not_in_corner", rivals, 1 - cornered, weight=0.25)
    yield from scored_clue("in_middle", rivals, spatial.in_middle(boxes, room.box), weight=2.5)
    offsets = np.abs(boxes[:, :2] - room.box[:2])
    yield from scored_clue("most_central", rivals, winner(-np.linalg.norm(offsets, axis=-1), 0.7), weight=0.3)
    from_corner = np.linalg.norm(room.box[3:5] / 2 - offsets, axis=-1)
    yield from scored_clue("most_cornered", rivals, winner(-from_corner, 0.5) * (from_corner < 1.5), weight=0.7)
    if not room.walls:
        return
    wall = (Reference(room.walls),)
    to_straight, to_any = (
        room.distances[np.ix_(rivals, walls)].min(-1) for walls in (room.walls, room.labelled("wall"))
    )
    if np.allclose(to_straight, to_any):
        against = spatial.ramp(to_any, 0.5, 0.1)
        raised = lower_corners(boxes)[:, 2] - lower_corners(room.box)[2] > 0.7
        hanging = raised.all() and not spatial.holds(room.scores("on")[1][list(rivals)] * (room.salience > 0)).any()
        yield from scored_clue("on_wall" if hanging else "against_wall", rivals, against, wall, 1.5)
        yield from scored_clue("not_against_wall", rivals, 1 - against, wall, 0.3)
        yield from scored_clue("closest", rivals, winner(-to_any, 0.3), wall, 0.7)
        yield from scored_clue("farthest", rivals, winner(to_any, 0.4), wall, 0.3)


def company(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """Alone, in a group, in the middle of a row or at its end."""
    if len(rivals) < 3:
        return
    boxes = room.boxes[list(rivals)]
    to_nearest = room.distances[np.ix_(rivals, rivals)].min(-1)
    alone = spatial.ramp(to_nearest - np.median(to_nearest), 0.15, 0.7)
    if spatial.holds(alone).any():
        yield from scored_clue("alone", rivals, alone, weight=2)
        yield from scored_clue("grouped", rivals, 1 - alone, weight=0.5)
    apart = pairwise(centre_distances, boxes)
    first, last = np.unravel_index(apart.argmax(), apart.shape)
    along = apart[first]
    in_line = (along + apart[last] < 1.12 * apart.max()).all()
    if in_line and np.diff(np.sort(along)).min() > 0.1:
        ranks = along.argsort().argsort()
        yield from scored_clue("middle", rivals, 1.0 * (2 * ranks == len(rivals) - 1), weight=4)
        yield from scored_clue("at_end", rivals, 1.0 * (ranks % (len(rivals) - 1) == 0), weight=0.4)
