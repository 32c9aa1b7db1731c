"""Split a sentence into noun phrases and the words between them."""

import difflib
import re
from collections.abc import Set
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from dataset_scripts.chain import NO_SPAN, Span
from dataset_scripts.pseudo_labels import function_words as grammar
from dataset_scripts.pseudo_labels.names import KNOWN_NAMES, singular
from dataset_scripts.pseudo_labels.object_words import (
    ABSTRACT_NOUNS,
    PARTS,
    PLACES,
    SOMETIMES_OBJECTS,
    SOMETIMES_PARTS,
    STAND_INS,
)

Kind = Literal["object", "unknown", "stand_in", "pronoun", "place", "part"]

LONGEST_NAME = 4  # words
LONGEST_MODIFIERS = 6

_NOT_STAND_INS = ("each other", "one another", "no one")
_ADVERBS = ("high", "low", "straight", "north", "south", "east", "west")
_TOKEN = re.compile(r"n['\u2019]t\b|['\u2019](?:s|re)\b|[^\W_]+?(?=n['\u2019]t\b)|[^\W_]+|[.,;:!?&()]", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class NounPhrase:
    """
    Attributes:
        name: The noun ("office chairs"), which `span` covers.
        modifiers: The words before it ("the", "two", "red").
        is_group: Whether it follows "a row of", "the last of" or the like.
    """

    kind: Kind
    name: str
    span: Span = NO_SPAN
    modifiers: tuple[str, ...] = ()
    is_group: bool = False

    @property
    def is_plural(self) -> bool:
        head = self.name.rpartition(" ")[2]
        return singular(head) != head

    @property
    def is_indefinite(self) -> bool:
        return not grammar.INDEFINITE.isdisjoint(self.modifiers)

    @property
    def is_other(self) -> bool:
        return not {"other", "another"}.isdisjoint((*self.modifiers, singular(self.name)))

    @property
    def is_contrasted(self) -> bool:
        """Whether it is "a similar chair", "the second chair" or the like, and so not one that has been mentioned."""
        return not grammar.CONTRASTS.isdisjoint((*self.modifiers, singular(self.name)))

    @property
    def colors(self) -> set[str]:
        return grammar.COLORS.keys() & self.modifiers


def split_phrases(text: str, label_keys: Set[str]) -> list[str | NounPhrase]:
    """`label_keys` holds the `name_key` of each label in the scene."""
    return _Splitter(text, label_keys).split()


class _Splitter:
    def __init__(self, text: str, label_keys: Set[str]) -> None:
        tokens = list(_TOKEN.finditer(text))
        self.spans = [token.span() for token in tokens]
        self.words = [token[0].lower().replace("\u2019", "'") for token in tokens]
        self.words = [_respell_relation(word) for word in self.words]
        self.stems = [singular(word) for word in self.words]
        self.label_keys = label_keys
        self.done = 0  # The words before this one are in finished phrases.

    def split(self) -> list[str | NounPhrase]:
        items: list[str | NounPhrase] = []
        start = 0
        while start < len(self.words):
            found = self._noun_at(start)
            if found is None:
                start += 1
                continue
            kind, name, end = found
            first = start if kind == "pronoun" else self._modifiers_start(start)
            span = (self.spans[start][0], self.spans[end - 1][1])
            phrase = NounPhrase(kind, name, span, tuple(self.words[first:start]), self._follows_group_word(first))
            items += [*self.words[self.done : first], phrase]
            names_a_part = kind == "object" and self._word(end) in PARTS  # "The table top" is the table.
            self.done = start = end + names_a_part
        return [*items, *self.words[self.done :]]

    def _word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else "."

    def _follows_group_word(self, first: int) -> bool:
        before = self._word(first - 1)
        return "all" in (before, self.words[first]) or (before == "of" and self._word(first - 2) in grammar.GROUP_WORDS)

    def _noun_at(self, start: int) -> tuple[Kind, str, int] | None:
        """The kind, name and end of the noun that starts here."""
        word, stem, following = self.words[start], self.stems[start], self._word(start + 1)
        if word in grammar.PRONOUNS or (word in grammar.DEMONSTRATIVES and following in grammar.VERBS):
            return "pronoun", word, start + 1
        if word == "its" and (following in grammar.DETERMINERS or following in ("on", "in", "to", "next", "located")):
            return "pronoun", word, start + 1
        if (end := self._name_end(start)) and not self._is_other_word_class(start, end):
            return self._compound(start, end)
        if word == "other" and following in grammar.NUMBERS:  # "The other two", with or without a noun
            return ("stand_in", "others", start + 2) if self._word(start + 2) in grammar.FUNCTION_WORDS else None
        if stem in STAND_INS:
            stands_alone = following in grammar.FUNCTION_WORDS and (following != "of" or stem == "one")
            is_idiom = (word, following) == ("one", "of") or f"{self._word(start - 1)} {word}" in _NOT_STAND_INS
            return ("stand_in", word, start + 1) if stands_alone and not is_idiom else None
        if word in grammar.FUNCTION_WORDS or not self._ends_phrase(start):
            return None
        if stem in PLACES:
            return "place", word, start + 1
        if stem in PARTS and following != "of":
            return "part", word, start + 1
        return self._unknown_noun(start)

    def _name_end(self, start: int) -> int | None:
        """Where the longest known name that starts here ends."""
        if self._word(start) in grammar.DETERMINERS or self._word(start) in grammar.STOPS:
            return None
        key, end = "", None
        for position, stem in enumerate(self.stems[start : start + LONGEST_NAME], start + 1):
            key += stem
            if (key in KNOWN_NAMES or key in self.label_keys) and key not in STAND_INS:
                end = position
        return end

    def _is_other_word_class(self, start: int, end: int) -> bool:
        if self._is_participle(end):
            return True
        if end > start + 1 or self.stems[start] not in SOMETIMES_OBJECTS:
            return False
        is_modal = self.words[start] == "can" and self._word(end) in ("be", "see", "find")
        return is_modal or not (self._follows_determiner(start) and self._ends_phrase(start))

    def _is_participle(self, position: int) -> bool:
        """An adjective in "a wall mounted shelf" and "an old looking chair", though a relation word elsewhere."""
        following = self._word(position + 1)
        is_attributive = following not in grammar.FUNCTION_WORDS and not following.endswith("ly")
        return self._word(position) in ("mounted", "looking") and is_attributive and following not in _ADVERBS

    def _compound(self, start: int, end: int) -> tuple[Kind, str, int]:
        """One noun for "desk lamp", and no object for "computer lab" or "the seat of the chair"."""
        while end - start < LONGEST_NAME and self.stems[end - 1] == self.words[end - 1]:
            longer = self._name_end(end)
            if not longer or self.words[end] in grammar.VERBS or (longer == end + 1 and self._is_verb_like(end)):
                break
            end = longer
        if self._word(end) in ("room", "lab"):
            return "place", self.words[end], end + 1
        if self.stems[end - 1] in SOMETIMES_PARTS and self.words[end : end + 2] in (["of", "the"], ["of", "this"]):
            return "part", self.words[end - 1], end
        return "object", " ".join(self.words[start:end]), end

    def _is_verb_like(self, position: int) -> bool:
        return self.words[position] in ("hanging", "seating") or (
            self.words[position] == "light" and not self._ends_phrase(position)
        )

    def _unknown_noun(self, start: int) -> tuple[Kind, str, int] | None:
        word, stem = self.words[start], self.stems[start]
        if word in grammar.ADJECTIVES or stem in ABSTRACT_NOUNS or stem in PARTS or len(word) < 3:
            return None
        if word in grammar.DEGREE_WORDS:
            return None
        if word.endswith(("ed", "ing", "ly", "est", "most")) or not word.isalpha():
            return None
        if not self._follows_determiner(start):
            return None
        respelt = _respell(stem)
        if respelt in PLACES:
            return "place", word, start + 1
        if respelt in KNOWN_NAMES:
            return "object", respelt + "s" * (stem != word), start + 1
        return None if respelt else ("unknown", word, start + 1)

    def _ends_phrase(self, position: int) -> bool:
        following = self._word(position + 1)
        if following in grammar.FUNCTION_WORDS:
            return not self._is_participle(position + 1)
        return following.endswith(("ing", "ed", "ly")) and following not in ("red", "bed", "colored", "shaped")

    def _follows_determiner(self, position: int) -> bool:
        return self.words[self._modifiers_start(position)] in grammar.DETERMINERS

    def _modifiers_start(self, noun: int) -> int:
        start = noun
        for position in range(noun - 1, max(self.done, noun - LONGEST_MODIFIERS) - 1, -1):
            word = self.words[position]
            if word in grammar.DETERMINERS:
                start = position
                if word not in grammar.NUMBERS:
                    break
            elif word in grammar.POSITION_ADJECTIVES or self._joins_adjectives(position):
                continue  # Part of the phrase only if a determiner or an adjective comes before it.
            elif word in grammar.FUNCTION_WORDS or (start < noun and self.words[start] in grammar.NUMBERS):
                if word in grammar.CONTRASTS:
                    continue
                break
            else:
                start = position
        return start

    def _joins_adjectives(self, position: int) -> bool:
        word = self.words[position]
        if self._is_participle(position):
            return True
        return word == "other" or (word in (",", "and") and self._word(position - 1) in grammar.ADJECTIVES)


_SPELLINGS = sorted(KNOWN_NAMES | PLACES | ABSTRACT_NOUNS | grammar.ADJECTIVES | frozenset(grammar.RELATION_WORDS))


_LONG_RELATION_WORDS = ("between", "underneath", "opposite", "adjacent", "farthest", "furthest", "beneath")


@lru_cache(maxsize=2**14)
def _respell_relation(word: str) -> str:
    """Shorter relation words are one slip away from too many real words."""
    if word in grammar.FUNCTION_WORDS:
        return word
    return next(iter(difflib.get_close_matches(word, _LONG_RELATION_WORDS, n=1, cutoff=0.85)), word)


@lru_cache(maxsize=2**14)
def _respell(word: str) -> str | None:
    """The known word that this one is a typing slip for."""
    if len(word) < 4:
        return None
    similar = [known for known in _SPELLINGS if known[0] == word[0] and abs(len(known) - len(word)) < 3]
    return next(iter(difflib.get_close_matches(word, similar, n=1, cutoff=0.8)), None)
