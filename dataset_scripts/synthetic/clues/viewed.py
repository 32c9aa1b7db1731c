"""Clues that depend on where the speaker stands: left and right, ordinals, in front and behind."""

from collections.abc import Iterator, Sequence

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.synthetic.clues.clue import Clue, anchored_clues, scored_columns, upper_half
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.language.phrases import ORDINALS
from dataset_scripts.synthetic.room_facts import OFF_CENTRE, Reference, RoomFacts
from modeling_cot3dref.scenes.box_geometry import rightward
from modeling_cot3dref.scenes.scene import turn_xy

# An order from left to right must survive the speaker turning this far, in radians.
SWAY = 0.25
SMALLEST_LANDMARK = 0.55
SITTING_PLACES = ("couch", "bed", "toilet", "armchair", "sofa chair")

View = tuple[str, tuple[Reference, ...], float]
"""A frame, its anchors and its weight."""


def _sides(room: RoomFacts, rivals: Group, views: Sequence[View], readings: np.ndarray) -> Iterator[Clue]:
    """`readings` (V, 2, 2): for each view, the direction of looking, and another that a listener might assume."""
    boxes = room.boxes[list(rivals)]
    lead = float(np.clip(0.6 * np.median(boxes[:, 3:5].max(-1)), 0.08, 0.4))
    swayed = [turn_xy(readings[:, :1], angle) for angle in (SWAY, -SWAY)]
    lateral = rightward(boxes[:, None, None, :2], np.concatenate([readings, *swayed], axis=1))  # (K, V, 4)
    leads = lateral[:, None] - lateral
    is_right_of = (leads[..., 0] > lead) & (leads > 0).all(-1)  # (K, K, V)
    to_left, to_right, others = is_right_of.sum(1), is_right_of.sum(0), len(rivals) - 1
    ranked = to_left + to_right == others
    weights = np.array([weight for _, _, weight in views])
    for side, passed, sign in (("left", to_left, -1), ("right", to_right, 1)):
        options = [(f"{side}most", "", 1.0, ranked & (passed == 0))]
        for rank in range(1, min(others, len(ORDINALS))):
            options.append((f"nth_from_{side}", ORDINALS[rank], 1 / rank**2, ranked & (passed == rank)))
        if others > 1:
            halves = upper_half(sign * lateral[..., :2], lead)
            agreed = np.where(spatial.fails(halves).all(-1), 0, np.where(spatial.holds(halves).all(-1), 1, 0.5))
            options.append((f"{side}_half", "", 0.7, agreed * (spatial.holds(agreed).sum(0) > 1)))
        for name, word, share, scores in options:
            for column, sure, possible, weight in scored_columns(rivals, 1.0 * scores, share * weights):
                frame, anchors, _ = views[column]
                yield Clue(name, sure, possible, anchors, weight, word, frame)


def facing_them(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """The speaker faces the rivals from the open side of the room."""
    centre = room.boxes[list(rivals), :2].mean(0)
    off_centre = np.linalg.norm(centre - room.box[:2]) > OFF_CENTRE
    from_middle = spatial.view_towards(centre, room.box)
    facings = room.facings[list(rivals)]
    known = facings[~np.isnan(facings[:, 0])]
    if 2 * len(known) >= len(rivals) and np.linalg.norm(known.mean(0)) > 0.7:
        view = spatial.view_towards(known.mean(0), np.zeros(2))
    elif off_centre and ((room.boxes[list(rivals), :2] - room.box[:2]) @ from_middle > 0.2).all():
        view = from_middle
    else:
        return
    agreed = len(known) == len(rivals) and np.ptp(known, axis=0).max() == 0
    other = from_middle if off_centre and not agreed else view
    yield from _sides(room, rivals, [("them", (), 1.0)], np.array([[view, other]]))


def facing_anchor(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """The speaker faces a landmark, turns their back on it, comes in through it or stands at it."""
    rows = list(rivals)
    centre = room.boxes[rows, :2].mean(0)
    towards = spatial.view_towards(room.centres, centre)
    distances = np.linalg.norm(room.centres - centre, axis=-1).tolist()
    spread = np.linalg.norm(room.boxes[rows, :2] - centre, axis=-1).max()
    carries_all = spatial.holds(room.scores("on")[1][rows].min(0))
    large = room.over_members(np.minimum, room.boxes[:, 3:].max(-1)) > SMALLEST_LANDMARK
    usable = (room.salience > 0.25) & large & ~room.includes(rivals)
    views: list[View] = []
    readings = []
    for column in np.flatnonzero(usable).tolist():
        reference, facing, distance = room.references[column], room.reference_facings[column], distances[column]
        label, single = room.labels[reference.members[0]], len(reference.members) == 1
        weight = room.salience[column] * (0.1 if reference.described else 1)
        options = []
        # From close by, the order of bearings is not the order across the line of sight.
        if single and distance > 2.5 * spread + 0.5:
            options.append(("from", weight / 12, -towards[column], -towards[column]))
        if not np.isnan(facing[0]):
            other = towards[column] if distance > 1.5 else facing
            options.append(("facing", 2 * weight / (0.7 + distance), facing, other))
            if single and label == "bed" and distance < 2:
                options.append(("bed_foot", 2 * weight, facing, facing))
            if single and carries_all[column]:
                options.append(("resting_on", 1.5 * weight, facing, facing))
            if single and label in SITTING_PLACES and distance < 2:
                options.append(("lying" if label == "bed" else "sitting", weight / 6, -facing, -facing))
            if distance > 1:
                options.append(("back_to", weight / 10, -facing, -other))
            if single and label == "door" and distance > 1:
                options.append(("entering", weight / 2, -facing, -other))
        for frame, share, *reading in options:
            views.append((frame, (reference,), share))
            readings.append(reading)
    if views:
        yield from _sides(room, rivals, views, np.array(readings))


def around_anchor(room: RoomFacts, rivals: Group) -> Iterator[Clue]:
    """Left of, right of, in front of or behind an anchor, for someone who faces its front."""
    rows = list(rivals)
    weights = room.salience * (room.sizes == 1) * ~room.includes(rivals)
    level = spatial.fails(np.maximum(room.scores("on")[1][rows], room.scores("supporting")[1][rows]))
    for name, share in (("left_of", 1), ("right_of", 1), ("in_front_of", 1), ("behind", 1.5)):
        scores = np.minimum(room.scores(name)[1][rows], 0.5 + level)
        closeness = 1 / (0.3 + room.gaps[rows].min(0))
        for clue in anchored_clues(room, name, rivals, scores, share * weights * closeness):
            yield clue._replace(frame="its_front") if name.endswith(("left_of", "right_of")) else clue
