"""English plurals of nouns."""

from functools import cache

_IRREGULAR = {"person": "people", "mouse": "mice", "man": "men", "woman": "women", "child": "children", "foot": "feet"}
_IRREGULAR |= {"knife": "knives", "loaf": "loaves", "leaf": "leaves", "scarf": "scarves", "cactus": "cacti"}
_IRREGULAR |= {"potato": "potatoes", "tomato": "tomatoes"}
_UNCOUNTED = frozenset(
    {"clothing", "luggage", "baggage", "furniture", "equipment", "food", "laundry", "bedding", "seating", "lighting"}
    | {"storage", "mail", "cutlery", "crockery", "silverware", "tableware", "cookware", "kitchenware", "glassware"}
    | {"footwear", "stationery", "decor", "art", "artwork", "greenery", "shelving", "rubbish", "trash", "garbage"}
    | {"fruit", "bread", "jewelry", "jewellery", "gear", "plumbing", "fish", "tupperware", "paperwork", "stuff"}
)


def _last_word(noun: str) -> str:
    return noun.partition(" of ")[0].rpartition(" ")[2]


@cache
def is_plural(noun: str) -> bool:
    word = _last_word(noun)
    ends_in_s = word.endswith("s") and not word.endswith(("ss", "us", "mos", "canvas", "lens", "atlas"))
    return ends_in_s or word in _IRREGULAR.values()


def is_uncounted(noun: str) -> bool:
    return _last_word(noun) in _UNCOUNTED


@cache
def plural(noun: str) -> str:
    if is_plural(noun) or is_uncounted(noun):
        return noun
    head, of, rest = noun.partition(" of ")
    start, space, word = head.rpartition(" ")
    if word in _IRREGULAR:
        word = _IRREGULAR[word]
    elif word.endswith("lf"):
        word = word[:-1] + "ves"
    elif word.endswith("y") and word[-2:-1] not in "aeiou":
        word = word[:-1] + "ies"
    else:
        word += "es" if word.endswith(("s", "x", "ch", "sh")) else "s"
    return start + space + word + of + rest


@cache
def noun_key(noun: str) -> str:
    """The same for `night stand`, `night-stand` and `nightstands`."""
    return plural(noun.replace("-", " ")).replace(" ", "")
