"""The types of room that furniture gives away, and what people call such rooms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from modeling_cot3dref.scenes.scene import Scene, class_name


@dataclass(frozen=True)
class RoomType:
    """Such a room has `fewest` objects or more from each set of classes in `needs`. The first set tells most."""

    needs: tuple[frozenset[str], ...]
    other_names: tuple[str, ...]
    fewest: tuple[int, ...] = (1, 1)


def _type(*needs: str, called: str, fewest: tuple[int, ...] = (1, 1)) -> RoomType:
    return RoomType(tuple(frozenset(need.split("|")) for need in needs), tuple(called.split("|")), fewest)


# A room is of the first type whose needs it meets.
ROOM_TYPES = {
    "bedroom": _type(
        "bed|bunk bed",
        called="master bedroom|guest room|guest bedroom|kids room|main bedroom|spare room|primary bedroom",
    ),
    "bathroom": _type(
        "toilet|bathtub|shower|urinal|shower curtain|bathroom stall|bathroom vanity",
        called="WC|restroom|washroom|master bathroom|guest bathroom|ensuite|bath|powder room",
    ),
    "kitchen": _type(
        "stove|oven|dishwasher|range hood|refrigerator",
        "kitchen cabinet|kitchen cabinets|kitchen counter|sink",
        called="kitchenette|main kitchen|kitchen area|galley",
    ),
    "laundry room": _type(
        "washing machine|washing machines|clothes dryer|clothes dryers", called="laundry|utility room|utility"
    ),
    "garage": _type("car|workbench", called="workshop|carport"),
    "living room": _type(
        "couch", "coffee table|tv|fireplace|tv stand", called="lounge|family room|sitting room|living|den|tv room"
    ),
    "office": _type("desk", "monitor|keyboard|computer tower", called="study|home office|workroom|workspace"),
    "meeting room": _type(
        "whiteboard|projector screen", "chair|office chair", called="conference room|boardroom", fewest=(1, 4)
    ),
    "dining room": _type("dining table|table", "chair", called="dining|dining area|breakfast room", fewest=(1, 4)),
}
_CHILDREN = ("Emma", "Noah", "Mia", "Omar", "Lena", "Tom", "Aiko", "Sam", "Priya", "Leo", "Grandma", "Dad")
_PURPOSES = (
    "nursery|playroom|gym|studio|library|hallway|basement|attic|pantry|storage room|sunroom|lobby|lab|annex|loft|"
    "music room|game room|mudroom|porch|balcony|cellar|break room|reception|classroom|closet|entryway|craft room"
)


def room_type(scene: Scene) -> str | None:
    counts = Counter(map(class_name, scene.labels))
    for name, kind in ROOM_TYPES.items():
        if all(sum(counts[label] for label in need) >= n for need, n in zip(kind.needs, kind.fewest, strict=False)):
            return name
    return None


def name_rooms(types: Sequence[str], rng: np.random.Generator) -> list[str]:
    """Different names in one style. Some do not follow from the furniture, so that a model has to read them."""
    if rng.random() < 0.07:
        first = int(rng.choice((1, 101, 201, 12)))
        names = [f"room {first + offset}" for offset in rng.permutation(len(types))]
    else:
        names = [_name(kind, rng) for kind in types]
    names = [f"{name} {names[: i + 1].count(name)}" if names.count(name) > 1 else name for i, name in enumerate(names)]
    style = rng.choice(("plain", "plain", "capital", "title", "snake", "camel"))
    return [_styled(name, style) for name in names]


def _name(kind: str, rng: np.random.Generator) -> str:
    draw = rng.random()
    if draw < 0.08:
        return str(rng.choice(_PURPOSES.split("|")))
    if draw < 0.15:
        return str(rng.choice(list(ROOM_TYPES)))
    if draw < 0.27 and kind in ("bedroom", "office"):
        return f"{rng.choice(_CHILDREN)}'s {rng.choice(('room', kind))}"
    return str(rng.choice(ROOM_TYPES[kind].other_names)) if draw < 0.45 else kind


def _styled(name: str, style: str) -> str:
    titled = [word[0].upper() + word[1:] for word in name.split()]
    if style in ("snake", "camel") and "'" not in name:
        return name.replace(" ", "_") if style == "snake" else "".join(titled)
    return {"capital": name[0].upper() + name[1:], "title": " ".join(titled)}.get(style, name)
