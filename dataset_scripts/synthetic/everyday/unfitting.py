"""Requests for what is not there: no such thing, none that lies so, or a word that fits nothing."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

from dataset_scripts.lexicon import Thing, thing_of, things
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.everyday import fitting, subjects
from dataset_scripts.synthetic.everyday.conditions import NOT_NEAR
from dataset_scripts.synthetic.everyday.request import Request, Setting
from dataset_scripts.synthetic.inventory import Inventory
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES, is_vivid
from dataset_scripts.synthetic.language.nouns import CONTAINERS, NEVER_CARRIED, SEATS, TABLES, nouns_for
from modeling_cot3dref.scenes.box_geometry import box_distances

# Most absent things are these, or a model would learn that a rare word is the sign of absence.
COMMON = (
    "chair|chair|table|table|door|window|trash can|pillow|picture|box|cabinet|monitor|desk|desk|"
    "office chair|shelf|towel|couch|couch|sink|lamp|lamp|backpack|bed|bed|curtain|bookshelf|plant|"
    "mirror|radiator|whiteboard|book|coffee table|armchair|toilet|stool|bag|bottle|shoes|keyboard|"
    "nightstand|tv|tv|dresser|file cabinet|telephone|cup|mug|jacket|microwave|refrigerator|bathtub|"
    "suitcase|ottoman|laptop|counter|printer|stove|fan|blanket|bench|basket|clock|bowl|piano|guitar|"
    "rug|vase|toaster|kettle|washing machine|wardrobe|fireplace|oven|dishwasher"
)
# No colour may be said wrongly more often than rightly.
WRONG_COLOR_WEIGHTS = [
    {"black": 6, "white": 7, "brown": 6, "gray": 7, "beige": 4, "red": 3, "yellow": 2.5, "blue": 2}.get(name, 1.3)
    for name in COLOR_NAMES
]
PLURAL_SHARE, VIVID_SHARE = 0.12, 0.45
TRIES = 8

Shape = tuple[str, Sequence[float]]
"""A class name, and a width, depth and height."""


def _is_plausible(relation: str, subject: Shape, anchor: Shape) -> bool:
    """Whether somebody could expect it, so that the words alone do not show it to be false."""
    (name, size), (anchor_name, anchor_size) = subject, anchor
    fits = size[0] * size[1] < 0.7 * anchor_size[0] * anchor_size[1] and not name.endswith(NEVER_CARRIED)
    place, anchor_place = (thing.place if (thing := thing_of(noun)) else "" for noun in (name, anchor_name))
    movable = max(size) < {"surface": 1.3, "floor": 0.7, "": 0.7}.get(place, 0)
    if relation == "supporting":
        return _is_plausible("on", anchor, subject)
    if relation == "on":
        return fits and movable and min(anchor_size[:2]) > 0.3 and anchor_place in ("floor", "structure", "")
    if relation == "inside":
        return fits and movable and size[2] < anchor_size[2] and anchor_name.endswith(CONTAINERS)
    if relation == "above":
        return place in ("wall", "ceiling") and anchor_place != "ceiling" and max(anchor_size) > 0.4
    if relation == "below":
        return _is_plausible("above", anchor, subject) or (fits and movable and anchor_name.endswith((*TABLES, "bed")))
    return relation != "at" or (name.endswith(SEATS) and anchor_name.endswith(TABLES))


def _shape(inventory: Inventory, position: int) -> Shape:
    return inventory.labels[position], inventory.boxes[position, 3:].tolist()


@cache
def _things_by(field: str) -> dict[str, list[Thing]]:
    index = defaultdict(list)
    for thing in things().values():
        for value in getattr(thing, field):
            index[value].append(thing)
    return dict(index)


@lru_cache(16)
def _usual_things(room: Inventory) -> list[Thing]:
    """Those of the kind of room that its objects point to."""
    votes: Counter[str] = Counter()
    for thing in filter(None, map(thing_of, dict.fromkeys(room.labels))):
        votes.update(dict.fromkeys(thing.rooms, 60 // max(len(thing.rooms), 1)))
    return _things_by("rooms")[votes.most_common(1)[0][0]] if votes else []


def _absent_thing(setting: Setting) -> Thing | None:
    room, rng, way = setting.room, setting.rng, setting.rng.random()
    if way < 0.6:
        thing = thing_of(rng.choice(COMMON.split("|")))
    elif way < 0.8:
        thing = rng.choice(_usual_things(room) or [None])
    else:
        trait = subjects.pick_trait(room.labels[subjects.pick(room, rng)], rng)
        thing = rng.choice(_things_by("traits")[trait.name]) if trait else None
    if thing is None or (thing.place == "structure" and thing.name not in ("door", "window", "fireplace")):
        return None
    # What is labelled "object" may be just this.
    alike = any(0.75 < length / max(thing.size) < 1.33 for length in setting.room.unknown_lengths)
    return None if alike or setting.whole.read(thing.name).possible else thing


def _absent_mention(setting: Setting, thing: Thing) -> Mention | None:
    noun = setting.rng.choice(nouns_for(thing.name))
    return None if setting.whole.read(noun).possible else Mention(noun, (), (), label=thing.name)


def _color(rng: random.Random) -> Clue:
    return Clue("color", (), (), word=rng.choices(COLOR_NAMES, WRONG_COLOR_WEIGHTS)[0])


def _ask_in_vain(setting: Setting, target: Mention) -> None:
    target.candidates = ()
    fitting.determine(setting, target, singular=setting.rng.random() > PLURAL_SHARE)


def absent_kind(setting: Setting) -> Request | None:
    scope, rng = setting.scope, setting.rng
    thing = _absent_thing(setting)
    if thing is None:
        return None
    trait = subjects.pick_trait(thing.name, rng) if rng.random() < 0.45 else None
    is_bare = rng.random() < 0.5
    target = subjects.by_trait(setting.whole, trait, rng, is_bare) if trait else _absent_mention(setting, thing)
    if target is None or setting.whole.read(target.noun).possible or (trait and trait.type in ("part", "material")):
        return None
    target.label = thing.name
    if not (is_bare or trait) and rng.random() < 0.3:
        target.statements.append((_color(rng), []))
    elif not is_bare:
        for _ in range(TRIES):
            relation, position = fitting.pick_relation(rng), subjects.pick(scope, rng)
            if relation != "between" and _is_plausible(relation, (thing.name, thing.size), _shape(scope, position)):
                anchor = subjects.by_name(scope, position, rng)
                name = "nearest" if relation == "near" and len(anchor.rivals) == 1 else relation
                target.statements.append((Clue(name, (), ()), [anchor]))
                break
    _ask_in_vain(setting, target)
    return Request("absent_use" if trait else "absent_name", scope, target, "kind")


def false_relation(setting: Setting) -> Request | None:
    """Mostly what is true of something else: the mug is not in the refrigerator, but an egg is."""
    room, rng, conditions = setting.room, setting.rng, setting.conditions
    if setting.place and rng.random() < 0.4:
        return _in_another_room(setting)
    relation = fitting.pick_relation(rng, falsely=True)
    if setting.scope is not room and relation != "between" and rng.random() < 0.15:
        return _rooms_apart(setting, relation)
    found = fitting.true_relation(setting, relation)
    if relation != "between" and rng.random() < (0.3 if found else 0.15):
        anchors = [subjects.by_name(room, subjects.pick(room, rng), rng)]
    elif found:
        anchors = found[1].anchors
    else:
        return None
    said = found[1] if found and relation == "between" else conditions.related_to(relation, anchors[0], generously=True)
    anchored_on = [rival for anchor in anchors for rival in anchor.rivals]
    anchor_shape = _shape(room, anchors[0].candidates[0])
    for _ in range(TRIES):
        position = subjects.pick(room, rng)
        if position in said.conceivable or not _is_plausible(relation, _shape(room, position), anchor_shape):
            continue
        target = subjects.by_name(room, position, rng)
        if said.conceivable.union(anchored_on).isdisjoint(room.read(target.noun).possible):
            color = conditions.color_of(position) if rng.random() < 0.07 else None
            target.statements += [(one.clue, one.anchors) for one in (color, said) if one]
            return _falsely(setting, relation, room, target, position)
        return None
    return None


def _falsely(setting: Setting, kind: str, inventory: Inventory, target: Mention, position: int) -> Request:
    target.label = inventory.scene.labels[position]
    _ask_in_vain(setting, target)
    return Request(f"false_{kind}", inventory, target, "relation")


def _in_another_room(setting: Setting) -> Request | None:
    position = subjects.pick(setting.whole, setting.rng)
    target = subjects.by_name(setting.whole, position, setting.rng)
    return (
        None if setting.scope.read(target.noun).possible else _falsely(setting, "room", setting.whole, target, position)
    )


def _rooms_apart(setting: Setting, relation: str) -> Request | None:
    scope, rng = setting.scope, setting.rng
    positions = subjects.pick(scope, rng), subjects.pick(scope, rng)
    if not _is_plausible(relation, *(_shape(scope, position) for position in positions)):
        return None
    target, anchor = (subjects.by_name(scope, position, rng) for position in positions)
    these, those = (list(scope.read(mention.noun).possible) for mention in (target, anchor))
    rooms = scope.scene.rooms or ()
    if {rooms[p] for p in these} & {rooms[p] for p in those}:
        return None
    if box_distances(scope.boxes[these, None], scope.boxes[those]).min() < NOT_NEAR:
        return None
    target.statements.append((Clue(relation, (), ()), [anchor]))
    return _falsely(setting, relation, scope, target, positions[0])


def missing_anchor(setting: Setting) -> Request | None:
    rng, way = setting.rng, setting.rng.random()
    maker = fitting.bare_name if way < 0.8 else fitting.with_color if way < 0.87 else fitting.with_relation
    request = maker(setting, several=rng.random() < 0.2)
    if request is None or len(request.target.statements) > 1:
        return None
    shape = _shape(request.inventory, request.target.candidates[0])
    said = {clue.name for clue, _ in request.target.statements} - {"color"}
    for _ in range(2 * TRIES):
        relation, thing = (
            rng.choice(("next_to", "near")) if said else fitting.pick_relation(rng, falsely=True),
            _absent_thing(setting),
        )
        if thing and relation not in ("between", *said) and _is_plausible(relation, shape, (thing.name, thing.size)):
            anchor = _absent_mention(setting, thing)
            if anchor is None:
                return None
            name = "nearest" if relation == "near" and not said and rng.random() < 0.4 else relation
            request.target.statements.append((Clue(name, (), ()), [anchor]))
            request.kind = "missing_anchor"
            return request
    return None


def wrong_color(setting: Setting) -> Request | None:
    room, rng = setting.room, setting.rng
    position, clue = subjects.pick(room, rng), _color(rng)
    # Most things are dull, and would teach no more than that a dull thing has no bright colour.
    if room.scene.colors is not None and rng.random() < VIVID_SHARE:
        vivid = is_vivid(room.scene.colors)
        position = rng.choice([named for named in room.named if vivid[named]] or [position])
        clue = clue._replace(word=rng.choice(COLOR_NAMES))
    target = subjects.by_name(room, position, rng)
    if not setting.conditions.wrong_colors[room.read(target.noun).possible, COLOR_NAMES.index(clue.word)].all():
        return None
    # A colour that fits in another room is no wrong word.
    if len(setting.whole.read(target.noun).possible) > len(room.read(target.noun).possible):
        return None
    said = setting.conditions.relation_of(position, fitting.pick_relation(rng)) if rng.random() < 0.4 else None
    if not fitting.narrow(setting, room, target, [said] if said else [], singular=True):
        return None
    if len(target.candidates) > 1 and rng.random() < 0.6:
        return None
    target.statements.insert(0, (clue._replace(name="wrong_color"), []))
    fitting.determine(setting, target, singular=len(target.candidates) == 1 or rng.random() < 0.7)
    return Request("wrong_color", room, target)
