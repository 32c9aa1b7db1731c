"""Synonyms that training never sees, so that they can measure how a model takes new words."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from types import MappingProxyType

from dataset_scripts.lexicon.entries import things, traits
from dataset_scripts.lexicon.plurals import noun_key

# Of the synonyms that occur nowhere else in the lexicon, which makes about 5% of all.
_PERCENT = 6
_TOO_COMMON = (
    "sofa|fridge|bin|mug|television|phone|bookcase|cupboard|tub|bath|garbage can|trash bin|garbage bin|rubbish bin|"
    "wastebasket|bedside table|side table|filing cabinet|chalkboard|cushion|carpet|faucet|tap|cooker|washer|dryer|"
    "bike|remote|remote control|photocopier|copy machine|coffee machine|countertop|chest of drawers|desk chair|"
    "computer monitor|potted plant|houseplant|cell phone|mobile phone|drapes|staircase|pc|rucksack|washbasin|ground|"
    "storage box|paper shredder|film light|dress rack|bathroom sink|door handle|smoke alarm"
)


def _runs_of_words(text: str) -> Iterator[str]:
    words = re.findall(r"[\w']+", text.lower())
    for start in range(len(words)):
        for end in range(start + 1, min(start + 5, len(words)) + 1):
            yield noun_key(" ".join(words[start:end]))


@cache
def held_out_names() -> Mapping[str, str]:
    """Synonym -> the name of its thing."""
    texts = [noun for thing in things().values() for noun in (thing.name, *thing.synonyms, *thing.called)]
    texts += [wording for trait in traits().values() for wording in trait.wordings] + _TOO_COMMON.split("|")
    uses = Counter(run for text in texts for run in _runs_of_words(text))
    return MappingProxyType(
        {
            synonym: thing.name
            for thing in things().values()
            for synonym in thing.synonyms
            if zlib.crc32(synonym.encode()) % 100 < _PERCENT and uses[noun_key(synonym)] == 1
        }
    )


def is_held_out(noun: str) -> bool:
    return noun in held_out_names()
