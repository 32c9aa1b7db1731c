"""Plain nearest and farthest, at any distance and across rooms."""

import numpy as np

from dataset_scripts.spatial_relations import CLEAR_LEAD
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.everyday import subjects
from dataset_scripts.synthetic.everyday.request import Request, Setting
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.language.phrases import NUMBERS
from modeling_cot3dref.scenes.box_geometry import box_distances, centre_distances

CLOSE_BY = 0.7
ANCHOR_TRIES = 6


def clear_leaders(rivals: Group, distances: np.ndarray, count: int) -> Group:
    """The first `count` rivals by `distances` (2, K), if the next is clearly behind them by both measures."""
    order = distances[0].argsort(kind="stable")
    if len(order) <= count:
        return ()
    leads = distances[:, order[count:]].min(-1) - distances[:, order[:count]].max(-1)
    return tuple(rivals[index] for index in order[:count]) if leads.min() >= CLEAR_LEAD else ()


def by_distance(setting: Setting, several: bool = False) -> Request | None:
    scope, rng = setting.scope, setting.rng
    position = rng.choice(scope.named)
    trait = subjects.pick_trait(scope.labels[position], rng) if rng.random() < 0.08 else None
    target = subjects.by_trait(scope, trait, rng) if trait else subjects.by_name(scope, position, rng)
    if target is None or len(target.rivals) < 2:
        return None
    anchors = (subjects.by_name(scope, subjects.pick(scope, rng), rng) for _ in range(ANCHOR_TRIES))
    anchor = next((one for one in anchors if len(one.rivals) == 1 and one.rivals[0] not in target.rivals), None)
    if anchor is None:
        return None
    boxes, anchor_box = scope.boxes[list(target.rivals)], scope.boxes[anchor.rivals[0]]
    distances = np.stack([box_distances(boxes, anchor_box), centre_distances(boxes, anchor_box)])
    name = rng.choices(("nearest", "furthest", "second_nearest"), (60, 30, 0 if several else 10))[0]
    count = rng.choice((2, 2, 2, 3)) if several else 1
    fits = clear_leaders(target.rivals, -distances if name == "furthest" else distances, count)
    if name == "second_nearest":
        fits = clear_leaders(target.rivals, distances, 2)[1:] if fits and not target.is_vague else ()
    if not fits or not set(fits) <= set(target.candidates):
        return None
    # Through a ceiling, people differ on what is nearest.
    rooms = scope.scene.rooms
    if rooms and name != "furthest" and len({setting.home.storey_of(rooms[p]) for p in (*fits, *anchor.rivals)}) > 1:
        return None
    subjects.make_definite(target)
    target.candidates, target.determiner = fits, "the"
    if several:
        target.determiner = f"the {rng.choice((NUMBERS[count], NUMBERS[count], count))}"
        subjects.pluralize(target)
    same_room = not rooms or rooms[fits[0]] == rooms[anchor.rivals[0]]
    loosely = name == "nearest" and not several and same_room and distances[0].min() < CLOSE_BY and rng.random() < 0.2
    is_alone = loosely and np.sort(distances[0])[1] > distances[0].min() + 2 * CLEAR_LEAD
    target.statements.append((Clue("close_by" if is_alone else name, fits, fits), [anchor]))
    return Request(name, scope, target)
