"""What people call the objects of a class."""

import re
from functools import cache

from dataset_scripts.lexicon import is_held_out, means, other_labels, thing_of
from dataset_scripts.lexicon.meanings import head_of
from modeling_cot3dref.scenes.scene import class_name, normalize_label

STRUCTURE = frozenset({"wall", "floor", "ceiling"})
# Labels that say nothing of what the object is.
VAGUE = frozenset({"", "object", "objects", "structure"})
# Labels that nobody would use to point at something.
NAMELESS = VAGUE | {"doorframe", "closet wall", "shower wall", "shower walls"}
# What people find their way by.
LANDMARKS = frozenset({"door", "window", "bed", "couch", "sink", "toilet", "whiteboard", "tv", "refrigerator"})

# Endings of labels whose boxes often hang over other furniture, though nobody would say that they are on it.
NEVER_CARRIED = ("chair", "stool", "table", "desk", "bed", "couch", "door", "window", "curtain", "cabinets", "toilet")
SEATS = ("chair", "stool")
TABLES = ("table", "desk", "counter")
# What is in one of these may also be said to be on it, or sticks out of its top.
OPEN_CONTAINERS = (
    *("shelf", "shelves", "bookcase", "shower", "tub", "stall", "basket", "sink", "bin", "box", "bowl", "crate"),
    *("hamper", "bucket", "trash can", "container", "rack", "cart", "crib", "tray", "vase", "pot", "pan", "bag"),
)
CONTAINERS = (
    *OPEN_CONTAINERS,
    *("closet", "cabinet", "cabinets", "cupboard", "wardrobe", "dresser", "drawer", "drawers", "locker", "chest"),
    *("refrigerator", "fridge", "freezer", "microwave", "oven", "dishwasher", "washing machine", "dryer", "safe"),
    *("suitcase", "backpack", "fireplace", "pantry", "sideboard", "display case"),
)


@cache
def nouns_for(label: str) -> tuple[str, ...]:
    """Nouns for a class name, each as many times as it is common. The name itself is half."""
    thing = thing_of(label)
    if label in STRUCTURE:
        return (label, label, label, "ground" if label == "floor" else label)
    synonyms = other_labels(label)
    looser = [noun for noun in (*(thing.called if thing else ()), head_of(label)) if noun and means(noun, label)]
    # The lexicon lists the commonest first.
    others = [noun for noun in (*synonyms[:1], *synonyms, *looser) if noun != label and not is_held_out(noun)]
    return (label,) * max(len(others), 1) + tuple(others)


@cache
def own_names(label: str) -> tuple[str, ...]:
    """Ways to say a numbered label such as `Chair_3`; none for any other."""
    name, number = class_name(label), re.search(r"(?<![0-9a-f]{2}\d)\d{1,3}(?=\W*$)", label)
    if name == normalize_label(label) or not number or len(normalize_label(label)) > len(name) + 6:
        return ()
    spoken = f"{name} {int(number[0])}"
    return (spoken,) * 5 + (label,) * 4 + (f"{name} number {int(number[0])}", f"{name} #{int(number[0])}")
