"""What people call the objects of a class."""

from functools import cache

STRUCTURE = frozenset({"wall", "floor", "ceiling"})
# Labels that nobody would use to point at something.
NAMELESS = frozenset({"", "object", "objects", "structure", "doorframe", "closet wall", "shower wall", "shower walls"})
# What people find their way by.
LANDMARKS = frozenset({"door", "window", "bed", "couch", "sink", "toilet", "whiteboard", "tv", "refrigerator"})

# Endings of labels whose boxes often hang over other furniture, though nobody would say that they are on it.
NEVER_CARRIED = ("chair", "stool", "table", "desk", "bed", "couch", "door", "window", "curtain", "cabinets", "toilet")

SYNONYMS = {
    "armchair": ("chair", "arm chair", "chair", "lounge chair"),
    "backpack": ("back pack", "bag", "book bag"),
    "bathroom stall": ("stall",),
    "bathroom stall door": ("stall door",),
    "bathroom vanity": ("vanity",),
    "bathtub": ("tub", "bath tub"),
    "blackboard": ("chalkboard", "board"),
    "book": ("books",),
    "books": ("book", "stack of books", "set of books"),
    "bookshelf": ("bookcase", "book shelf", "shelf", "book case"),
    "cabinet": ("cupboard", "cabinets"),
    "cabinets": ("cabinet", "cupboards"),
    "clothes": ("clothing",),
    "clothing": ("clothes",),
    "coffee maker": ("coffee machine",),
    "computer tower": ("computer", "tower", "pc", "cpu"),
    "copier": ("copy machine", "photocopier"),
    "couch": ("sofa", "sofa"),
    "cup": ("mug",),
    "curtain": ("curtains", "drapes"),
    "door": ("doorway",),
    "doors": ("double doors", "door"),
    "dresser": ("chest of drawers", "drawers"),
    "end table": ("side table",),
    "file cabinet": ("filing cabinet",),
    "floor": ("ground",),
    "kitchen cabinet": ("cupboard", "cabinets", "kitchen cabinets"),
    "kitchen cabinets": ("cupboards", "cabinet", "kitchen cabinet", "set of cabinets"),
    "kitchen counter": ("countertop",),
    "lamp": ("light",),
    "laundry hamper": ("hamper", "laundry basket"),
    "mini fridge": ("fridge", "refrigerator"),
    "monitor": ("computer monitor", "screen", "computer screen", "computer"),
    "nightstand": ("night stand", "bedside table", "side table"),
    "office chair": ("chair", "desk chair", "computer chair"),
    "ottoman": ("footstool", "foot rest"),
    "picture": ("painting", "photo", "artwork", "poster"),
    "pillow": ("cushion",),
    "plant": ("potted plant",),
    "radiator": ("heater",),
    "recycling bin": ("recycle bin", "trash can"),
    "refrigerator": ("fridge", "fridge"),
    "shelf": ("shelves", "shelving unit"),
    "shoes": ("pair of shoes",),
    "sofa chair": ("chair", "armchair"),
    "storage bin": ("container", "tote"),
    "suitcase": ("luggage",),
    "telephone": ("phone", "phone"),
    "toilet paper": ("toilet paper roll", "roll of toilet paper", "roll"),
    "trash bin": ("trash can", "garbage bin"),
    "trash can": ("trashcan", "garbage can", "trash bin", "bin", "waste basket", "can"),
    "tv": ("television", "tv screen"),
    "wardrobe closet": ("wardrobe", "closet"),
    "whiteboard": ("white board", "board", "dry erase board"),
}
# Last words of a label that also name the object on their own.
HEADS = frozenset(
    {"bag", "basket", "bin", "board", "bottle", "box", "cabinet", "chair", "container", "counter", "curtain"}
    | {"dispenser", "door", "lamp", "light", "rack", "shelf", "table"}
)
IRREGULAR_PLURALS = {"person": "people", "mouse": "mice", "clothing": "clothing", "luggage": "luggage"}


def is_plural(noun: str) -> bool:
    head = noun.partition(" of ")[0]
    return head.endswith("s") and not head.endswith(("ss", "us", "mos"))


@cache
def plural(noun: str) -> str:
    head, of, rest = noun.partition(" of ")
    if is_plural(head):
        return noun
    if head in IRREGULAR_PLURALS:
        head = IRREGULAR_PLURALS[head]
    elif head.endswith("lf"):
        head = head[:-1] + "ves"
    else:
        head += "es" if head.endswith(("s", "x", "ch", "sh")) else "s"
    return head + of + rest


@cache
def nouns_for(label: str) -> tuple[str, ...]:
    """Nouns for a normalised label, each as many times as it is common. The label itself is at least half."""
    others = SYNONYMS.get(label, ())
    head = label.rpartition(" ")[2]
    if head != label and plural(head) in map(plural, HEADS):
        others = (*others, head)
    return (label,) * (len(others) + (2 if len(others) > 1 else 3)) + others


@cache
def answers_to(label: str) -> frozenset[str]:
    """The plurals of all the nouns that a listener might take to include this class."""
    words = label.split()
    endings = (" ".join(words[start:]) for start in range(len(words)))
    return frozenset(map(plural, (*nouns_for(label), *endings)))
