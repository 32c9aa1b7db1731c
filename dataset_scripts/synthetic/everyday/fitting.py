"""Requests that one object fits, or several."""

import random
from collections.abc import Sequence
from itertools import accumulate

from dataset_scripts.synthetic.clues import anchored, own
from dataset_scripts.synthetic.descriptions import Finder, Finders, Mention
from dataset_scripts.synthetic.everyday import subjects
from dataset_scripts.synthetic.everyday.conditions import Condition
from dataset_scripts.synthetic.everyday.request import Request, Setting
from dataset_scripts.synthetic.inventory import Inventory
from dataset_scripts.synthetic.room_facts import MOST_RIVALS

# How often each is tried for a true sentence, and for one that is not. False ones are easier to find for some, and
# no relation may be false more often than true.
RELATIONS = {
    "on": (36, 17),
    "inside": (46, 12),
    "next_to": (13, 9),
    "near": (5, 4.5),
    "below": (8, 10),
    "above": (6.5, 7.5),
    "supporting": (7, 7),
    "between": (16, 14),
    "at": (2, 2),
}
MOST_IN_SINGULAR, MOST_IN_PLURAL = 8, 30
BETWEEN_TRIES = 8
PLURAL_FOR_ONE_SHARE = 0.05
SINGULAR_FOR_SEVERAL_SHARE = 0.33


def _finders(weights: dict[Finder, float]) -> Finders:
    return list(weights), list(accumulate(weights.values()))


_FOR_TRAITS = _finders({own.size: 5, anchored.closest: 3, anchored.farthest: 1, own.height: 0.7, own.place: 1})
_BY_SIZE, _BY_NEGATION = _finders({own.size: 1}), _finders({anchored.negated: 1})


def pick_relation(rng: random.Random, falsely: bool = False) -> str:
    return rng.choices(list(RELATIONS), [weights[falsely] for weights in RELATIONS.values()])[0]


def true_relation(setting: Setting, relation: str) -> tuple[int, Condition] | None:
    """An object, and the relation in which it stands."""
    if relation == "between":
        for position in setting.rng.choices(setting.room.named, k=BETWEEN_TRIES):
            between = setting.conditions.between(position)
            if between and position in between.sure:
                return position, between
        return None
    pair = setting.conditions.true_pair(relation)
    return pair and (
        pair[0],
        setting.conditions.related_to(relation, subjects.by_name(setting.room, pair[1], setting.rng)),
    )


def narrow(setting: Setting, inventory: Inventory, target: Mention, said: Sequence[Condition], singular: bool) -> bool:
    """Says these of the target, and keeps the candidates that fit. False if none does, or any object is in doubt."""
    anchored_on = {rival for one in said for anchor in one.anchors for rival in anchor.rivals}
    possible = set(target.rivals).intersection(*(one.possible for one in said))
    if target.form == "anything":
        possible -= anchored_on
    elif not anchored_on.isdisjoint(target.rivals):
        return False
    if singular and target.form == "name":
        possible = possible.intersection(inventory.read(target.noun).exact) or possible
    if not possible or not possible <= set(target.candidates).intersection(*(one.sure for one in said)):
        return False
    fits = sorted(possible, key=lambda position: (-inventory.lengths[position], position))
    for one in said:
        for anchor in one.anchors if inventory is setting.room and len(one.anchors) == 1 else ():
            fits = _bear_out(setting, one.clue.name, anchor, fits)
        target.statements.append((one.clue, one.anchors))
    target.candidates = tuple(fits)
    return len(fits) <= (MOST_IN_SINGULAR if singular else MOST_IN_PLURAL)


def _bear_out(setting: Setting, relation: str, anchor: Mention, fits: list[int]) -> list[int]:
    """Keeps the anchor's candidates that make it true. Returns `fits` with the nearest to them first."""
    distances = setting.room.distances
    if len(anchor.candidates) > 1:
        sure = setting.conditions.masks(relation)[0]
        bearing = [member for member in anchor.candidates if any(sure[fit, member] for fit in fits)]
        anchor.candidates = tuple(sorted(bearing, key=lambda member: distances[fits[0], member]))
        anchor.as_group = len(fits) > 1 and len(bearing) > 1 and setting.rng.random() < 0.6
    return sorted(fits, key=lambda fit: round(distances[fit, anchor.candidates[0]], 1))


def determine(setting: Setting, target: Mention, singular: bool) -> None:
    if any(clue.name.endswith("color") for clue, _ in target.statements):
        subjects.make_definite(target)
    if singular:
        subjects.in_singular(target, setting.rng, 0.4 if len(target.candidates) > 1 else 0.08)
    else:
        subjects.in_plural(target, setting.rng)


def settle(
    setting: Setting, kind: str, target: Mention | None, said: Sequence[Condition | None], several: bool | None
) -> Request | None:
    """The request, if as many fit as are wanted: one, `several`, or for None any number."""
    conditions = [one for one in said if one]
    if target is None or len(conditions) < len(said):
        return None
    inventory = setting.room if said else setting.scope
    singular = setting.rng.random() < (SINGULAR_FOR_SEVERAL_SHARE if several else 1 - PLURAL_FOR_ONE_SHARE)
    if not narrow(setting, inventory, target, conditions, singular) or several == (len(target.candidates) == 1):
        return None
    determine(setting, target, singular)
    return Request(kind, inventory, target)


def bare_name(setting: Setting, several: bool = False) -> Request | None:
    target = subjects.by_name(setting.scope, subjects.pick(setting.scope, setting.rng), setting.rng)
    return settle(setting, "name", target, [], several)


def with_relation(setting: Setting, several: bool = False) -> Request | None:
    relation = pick_relation(setting.rng)
    found = true_relation(setting, relation)
    if found is None:
        return None
    position, said = found
    colors = [setting.conditions.color_of(position)] if setting.rng.random() < 0.1 else []
    return settle(setting, relation, subjects.by_name(setting.room, position, setting.rng), [*colors, said], several)


def with_color(setting: Setting, several: bool = False) -> Request | None:
    position = setting.conditions.colorful()
    if position is None:
        return None
    target = subjects.by_name(setting.room, position, setting.rng)
    return settle(setting, "color", target, [setting.conditions.color_of(position)], several)


def the_other_one(setting: Setting) -> Request | None:
    position = subjects.pick(setting.room, setting.rng)
    target = subjects.by_name(setting.room, position, setting.rng)
    if len(target.rivals) != 2 or target.is_vague:
        return None
    target.candidates = (position,)
    return Request("other_one", setting.room, target) if setting.describer.tell_apart(target, _BY_NEGATION) else None


def with_own_name(setting: Setting) -> Request | None:
    room, rng = setting.room, setting.rng
    if rng.random() < 0.55:
        target = subjects.by_own_name(room, setting.whole, subjects.pick(room, rng), rng)
        return Request("own_name", room, target) if target else None
    relation = pick_relation(rng)
    pair = None if relation == "between" else setting.conditions.true_pair(relation)
    anchor = pair and subjects.by_own_name(room, setting.whole, pair[1], rng)
    if not (pair and anchor):
        return None
    said = setting.conditions.related_to(relation, anchor)
    return settle(setting, "own_name_anchor", subjects.by_name(room, pair[0], rng), [said], None)


def with_trait(setting: Setting, several: bool = False) -> Request | None:
    rng = setting.rng
    is_bare = rng.random() < 0.5
    inventory = setting.scope if is_bare else setting.room
    position = subjects.pick(inventory, rng)
    trait = subjects.pick_trait(inventory.labels[position], rng)
    target = trait and subjects.by_trait(inventory, trait, rng, may_be_utterance=is_bare)
    if not (trait and target) or position not in target.candidates:
        return None
    if is_bare:
        return settle(setting, trait.type, target, [], several)
    if not several and 1 < len(target.rivals) <= MOST_RIVALS and rng.random() < 0.4:
        return _compared(setting, trait.type, target, position, _FOR_TRAITS)
    return settle(setting, trait.type, target, [_anything_true(setting, position)], several)


def without_noun(setting: Setting, several: bool = False) -> Request | None:
    """ "The thing on the refrigerator", "the red one", "what is under the desk?" """
    room, rng, conditions = setting.room, setting.rng, setting.conditions
    target, way = subjects.anything(room, rng), rng.random()
    if way < 0.5:
        found = true_relation(setting, rng.choice(("on", "on", "on", "inside", "below", "below", "above", "between")))
        return found and settle(setting, "place", target, [found[1]], several)
    position = subjects.pick(room, rng)
    if way < 0.51 and not several:
        return _compared(setting, "size_alone", target, max(room.things, key=room.lengths.__getitem__), _BY_SIZE)
    if way < 0.64:
        return settle(setting, "color_alone", target, [conditions.color_of(conditions.colorful() or position)], several)
    if way < 0.8:
        said = [conditions.color_of(position), _anything_true(setting, position)]
        return (
            settle(setting, "color_alone", target, said, several) if said[1] and said[1].clue.name != "color" else None
        )
    if way < 0.87:
        return settle(setting, "place", target, [conditions.relation_of(position, "next_to")], several)
    target.candidates = target.rivals = tuple(thing for thing in room.things if thing in conditions.standing)
    return settle(setting, "place", target, [rng.choice(conditions.places)], several)


def _anything_true(setting: Setting, position: int) -> Condition | None:
    way = setting.rng.random()
    if way < 0.15:
        return setting.conditions.color_of(position)
    if way < 0.3:
        return next((place for place in setting.conditions.places if position in place.sure), None)
    relations = [name for name in RELATIONS if name != "between"]
    setting.rng.shuffle(relations)
    return next(filter(None, (setting.conditions.relation_of(position, name) for name in relations)), None)


def _compared(setting: Setting, kind: str, target: Mention, position: int, finders: Finders) -> Request | None:
    target.candidates, target.determiner = (position,), "the"
    subjects.make_definite(target)
    return Request(kind, setting.room, target) if setting.describer.tell_apart(target, finders) else None
