"""Which labels a phrase can stand for.

Each label has the set of senses that it answers to, each phrase has its senses, and they match if the sets meet.
A sense is a noun's key, or `#` and a trait.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from dataset_scripts.lexicon.entries import Thing, things, traits
from dataset_scripts.lexicon.held_out import is_held_out
from dataset_scripts.lexicon.plurals import noun_key, plural
from modeling_cot3dref.scenes.scene import class_name

# Last words of a label that also name the object on their own.
HEADS = frozenset(
    {"bag", "basket", "bin", "board", "bottle", "box", "cabinet", "chair", "container", "counter", "curtain", "bed"}
    | {"dispenser", "door", "lamp", "light", "rack", "shelf", "table", "desk", "stool", "bench", "towel", "mirror"}
    | {"machine", "fan", "clock", "ball", "sink", "plant", "sign", "tray", "window", "mat", "bowl", "pillow", "cart"}
)
_ANYTHING = frozenset({"one", "ones", "thing", "things", "object", "objects", "item", "items", "what", "what's"})
_ANYTHING |= {"something", "anything", "everything", "whatever", "stuff"}
_FILLER = re.compile(
    r"^(?:(?:a|an|the|some) )?"
    r"(?:(?:something|anything|everything|somewhere|anywhere|things?|objects?|items?|ones?|places?|spot) )?"
    r"(?:(?:with|that has|made of) )?(?:(?:a|an) )?| (?:things?|objects?|items?|ones?)$"
)
# As a looser name for something else, each of these would mislead.
_NEVER_PLAINLY = frozenset(
    {"glass", "keys", "mattress", "shower", "freezer", "textbook", "purse", "sneakers", "button", "people", "package"}
    | {"doorway", "handset", "laundry", "toilet", "frame"}
)
_CACHED = 200_000
_ALIKE_IN_SIZE = 1.6


def _endings(noun: str) -> list[str]:
    """The longest first."""
    words = noun.split()
    return [" ".join(words[start:]) for start in range(len(words))]


def _names(thing: Thing) -> tuple[str, ...]:
    return (thing.name, *thing.synonyms)


def _keys(nouns: Iterable[str]) -> set[str]:
    return set(map(noun_key, nouns))


@cache
def _by_name() -> dict[str, Thing]:
    """A thing's own name wins over another's synonym, and the very word over its key."""
    synonyms = [(synonym, thing) for thing in reversed(list(things().values())) for synonym in thing.synonyms]
    pairs = [*synonyms, *things().items()]
    return {noun_key(noun): thing for noun, thing in pairs} | dict(pairs)


@cache
def _by_any_noun() -> dict[str, list[Thing]]:
    """A noun's key -> the things that are named or called so."""
    index = defaultdict(list)
    for thing in things().values():
        for key in _keys((*_names(thing), *thing.called)):
            index[key].append(thing)
    return dict(index)


def _wording_key(wording: str) -> str:
    return noun_key(_FILLER.sub("", " ".join(wording.lower().split())))


@cache
def _by_wording() -> dict[str, set[str]]:
    index = defaultdict(set)
    for trait in traits().values():
        for wording in trait.wordings:
            index[_wording_key(wording.rpartition("[")[2].partition("]")[0])].add(f"#{trait.name}")
    return dict(index)


def _named(noun: str) -> Thing | None:
    return _by_name().get(noun) or _by_name().get(noun_key(noun))


@lru_cache(_CACHED)
def thing_of(label: str) -> Thing | None:
    """By name or synonym, in singular or plural, or else by the label's longest known ending."""
    return next(filter(None, map(_named, _endings(class_name(label)))), None)


@lru_cache(_CACHED)
def other_labels(label: str) -> tuple[str, ...]:
    """What another table might have in place of this label."""
    name = class_name(label)
    thing = _named(name)
    return tuple(noun for noun in _names(thing) if noun != name and not is_held_out(noun)) if thing else ()


@lru_cache(_CACHED)
def is_known(phrase: str) -> bool:
    """Whether the phrase is a noun or a trait of the lexicon, so that a no from `might_mean` can be believed."""
    if phrase.lower() in _ANYTHING:
        return False
    return noun_key(class_name(phrase)) in _by_any_noun() or _wording_key(phrase) in _by_wording()


@lru_cache(_CACHED)
def senses_of(phrase: str) -> frozenset[str]:
    return frozenset({noun_key(class_name(phrase)), *_by_wording().get(_wording_key(phrase), ())})


def head_of(label: str) -> str | None:
    """The label's last word, if that alone names the object."""
    head = class_name(label).rpartition(" ")[2]
    return head if " of " not in label and plural(head) in map(plural, HEADS) else None


def _is_plainly_called(thing: Thing, noun: str) -> bool:
    """An armchair is plainly a chair and a mug a cup, but only loosely is a faucet "the sink"."""
    if noun in _NEVER_PLAINLY or noun.endswith(f" {thing.name}"):
        return False
    if any(noun_key(name).endswith(noun_key(noun)) for name in _names(thing)[:3]):
        return True
    other = _named(noun)
    alike = other is None or 1 / _ALIKE_IN_SIZE < max(other.size) / max(thing.size) < _ALIKE_IN_SIZE
    return alike and noun == thing.called[0] and not thing.name.startswith(noun)


@lru_cache(_CACHED)
def sure_senses(label: str) -> frozenset[str]:
    senses = _keys(filter(None, (class_name(label), head_of(label))))
    thing = thing_of(label)
    # An unknown "toy piano" is no piano.
    if thing and (_named(class_name(label)) or head_of(label)):
        senses |= _keys((*_names(thing), *(noun for noun in thing.called if _is_plainly_called(thing, noun))))
        senses |= {f"#{trait}" for trait in thing.traits}
    return frozenset(senses)


@lru_cache(_CACHED)
def possible_senses(label: str) -> frozenset[str]:
    name, thing = class_name(label), thing_of(label)
    senses = _keys([*_endings(name), *_endings(name.partition(" of ")[0]), *_ANYTHING]) | sure_senses(label)
    if thing:
        looser = [noun for other in filter(None, map(_named, thing.called)) for noun in _names(other)]
        senses |= _keys((*_names(thing), *thing.called, *looser, *_endings(thing.name)))
        senses |= {f"#{trait}" for trait in thing.traits}
        # Any chair may be an office chair, and have its wheels.
        for narrower in (other for key in _keys((name, thing.name)) for other in _by_any_noun().get(key, ())):
            senses |= _keys(_names(narrower))
            senses |= {f"#{trait}" for trait in narrower.traits if traits()[trait].type in ("part", "material")}
    return frozenset(senses)


@lru_cache(_CACHED)
def _shorter_keys(phrase: str) -> frozenset[str]:
    """An "office chair" may be what is labelled "chair", though "something to put on a chair" is not."""
    return frozenset(() if _wording_key(phrase) in _by_wording() else _keys(_endings(class_name(phrase))[1:]))


@lru_cache(_CACHED)
def _own_keys(label: str) -> frozenset[str]:
    name = class_name(label)
    thing = _named(name)
    return frozenset(_keys((name, thing.name) if thing else (name,)))


def means(phrase: str, label: str) -> bool:
    """Whether every listener would accept the label's thing for the phrase."""
    return not senses_of(phrase).isdisjoint(sure_senses(label))


def might_mean(phrase: str, label: str) -> bool:
    """Whether any listener would."""
    return not (
        senses_of(phrase).isdisjoint(possible_senses(label)) and _shorter_keys(phrase).isdisjoint(_own_keys(label))
    )


class LabelIndex:
    """`means` and `might_mean` for thousands of labels at once. Both give positions among the labels."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._sure, self._possible, self._own = (defaultdict[str, list[int]](list) for _ in range(3))
        for position, label in enumerate(labels):
            for index, senses in ((self._sure, sure_senses), (self._possible, possible_senses), (self._own, _own_keys)):
                for sense in senses(label):
                    index[sense].append(position)

    def meant(self, phrase: str) -> list[int]:
        return [position for sense in senses_of(phrase) for position in self._sure[sense]]

    def perhaps_meant(self, phrase: str) -> list[int]:
        by_ending = [position for key in _shorter_keys(phrase) for position in self._own[key]]
        return [position for sense in senses_of(phrase) for position in self._possible[sense]] + by_ending
