"""The words that a request is about, before anything is said of it: a name, a trait, or just "the thing"."""

import random
from functools import cache

from dataset_scripts.lexicon import Trait, thing_of, traits
from dataset_scripts.lexicon.plurals import is_plural, is_uncounted, plural
from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.inventory import Inventory
from dataset_scripts.synthetic.language.nouns import own_names
from dataset_scripts.synthetic.language.phrases import NUMBERS

TRAIT_WEIGHTS = {"kind": 3.0, "use": 4.0, "part": 1.3, "material": 0.7}
_STAND_INS = ("thing", "thing", "thing", "object", "object", "item", "one")
_INDEFINITE = ("something", "somewhere", "anything", "everything", "what", "whatever")


def pick(inventory: Inventory, rng: random.Random) -> int:
    """An object with a name. A class of many is picked less often than its size would have it."""
    while True:
        position = rng.choice(inventory.named)
        if rng.random() < len(inventory.labelled(inventory.labels[position])) ** -0.7:
            return position


def by_name(inventory: Inventory, position: int, rng: random.Random) -> Mention:
    """Its candidates are all that the noun surely means."""
    return reading_of(inventory, rng.choice(inventory.nouns_for(position)))


def reading_of(inventory: Inventory, noun: str) -> Mention:
    reading = inventory.read(noun)
    return Mention(noun, reading.sure, reading.rivals, is_vague=reading.sure != reading.rivals)


def by_own_name(inventory: Inventory, whole: Inventory, position: int, rng: random.Random) -> Mention | None:
    label = inventory.scene.labels[position]
    names = own_names(label)
    namesakes = (own_names(whole.scene.labels[other])[:1] for other in whole.labelled(inventory.labels[position]))
    if not names or list(namesakes).count(names[:1]) > 1:
        return None
    return Mention(rng.choice(names), (position,), (position,), form="own name", label=label, determiner="")


@cache
def _traits_of(label: str) -> tuple[list[Trait], list[float]]:
    thing = thing_of(label)
    found = [traits()[name] for name in thing.traits] if thing else []
    return found, [TRAIT_WEIGHTS[trait.type] for trait in found]


def pick_trait(label: str, rng: random.Random) -> Trait | None:
    found, weights = _traits_of(label)
    return rng.choices(found, weights)[0] if found else None


def by_trait(inventory: Inventory, trait: Trait, rng: random.Random, may_be_utterance: bool = False) -> Mention | None:
    wording = rng.choice(trait.wordings)
    if trait.type == "kind":
        return reading_of(inventory, wording)
    if wording.startswith("!"):
        noun = wording[wording.index("[") + 1 : wording.index("]")]
    elif trait.type == "part":
        noun = f"{rng.choice((*_STAND_INS, 'something'))} with {wording}"
    elif trait.type == "material":
        noun = f"{wording} {rng.choice(_STAND_INS)}"
    elif wording.startswith("where "):
        noun = f"{rng.choice(('place', 'place', 'somewhere', 'spot'))} {wording}"
    else:
        noun = f"{rng.choice(('something',) * 6 + _STAND_INS[:-1])} {wording}"
    mention = reading_of(inventory, noun)
    mention.form = "trait"
    if wording.startswith("!"):
        mention.utterance = wording[1:]
    return mention if may_be_utterance or not mention.utterance else None


def anything(inventory: Inventory, rng: random.Random) -> Mention:
    noun = rng.choice((*_STAND_INS, "one", "what", "what", "something"))
    return Mention(noun, inventory.things, inventory.things, form="anything", is_vague=True)


def is_indefinite(mention: Mention) -> bool:
    """Whether its noun takes neither article nor adjective."""
    return mention.form in ("trait", "anything") and mention.noun.partition(" ")[0] in _INDEFINITE


def make_definite(mention: Mention) -> None:
    """`something to sit on` -> `thing to sit on`"""
    if is_indefinite(mention):
        first, space, rest = mention.noun.partition(" ")
        mention.noun = ("place" if first == "somewhere" else "thing") + space + rest


def in_singular(mention: Mention, rng: random.Random, indefinite_share: float = 0.08) -> None:
    if mention.determiner is not None:
        return
    if is_indefinite(mention):
        mention.determiner = ""
    elif rng.random() < indefinite_share and mention.noun != "one":
        uncounted = mention.form == "name" and (is_plural(mention.noun) or is_uncounted(mention.noun))
        mention.determiner = "some" if uncounted else "a"
    else:
        mention.determiner = rng.choices(("the", "", "that", "my"), (86, 8 * (mention.form == "name"), 3, 3))[0]
        if mention.determiner in ("that", "my") and (mention.is_plural or mention.form != "name"):
            mention.determiner = "the"


def in_plural(mention: Mention, rng: random.Random) -> None:
    """Asks for all its candidates, however many there are."""
    first, space, rest = mention.noun.partition(" ")
    if mention.utterance or mention.noun == "what":
        mention.determiner = ""
        return
    if (is_indefinite(mention) and first != "somewhere") or (mention.form == "trait" and rest.startswith("that ")):
        mention.noun = rng.choice(("everything", "everything", "anything")) + space + rest
        mention.determiner = ""
        return
    make_definite(mention)
    countable = not (mention.form == "name" and (is_plural(mention.noun) or is_uncounted(mention.noun)))
    if countable and rng.random() < 0.14:
        mention.determiner = rng.choice(("every", "every", "each", "any"))
        return
    determiners = ["the"] * 6 + ["all the"] * 4 + ["all", "all", "all of the", "any", ""]
    count = len(mention.candidates)
    if countable and 1 < count < len(NUMBERS):
        determiners += [f"the {NUMBERS[count]}", f"the {count}"]
        determiners += ["both", "both", "both the", "both of the"] if count == 2 else [f"all {NUMBERS[count]}"]
    mention.determiner = rng.choice(determiners)
    pluralize(mention)


def pluralize(mention: Mention) -> None:
    first, space, rest = mention.noun.partition(" ")
    if mention.form == "trait" and first in (*_STAND_INS, "place", "spot"):
        mention.noun = f"{first}s{space}{rest}"
    else:
        mention.noun = plural(mention.noun)
    mention.as_group = mention.form != "name"
