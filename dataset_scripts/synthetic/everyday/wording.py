"""Puts a request into words: mostly a bare noun phrase, sometimes within a command or a question."""

import random
import re

from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.everyday.request import Request
from dataset_scripts.synthetic.everyday.subjects import is_indefinite
from dataset_scripts.synthetic.home_facts import Place
from dataset_scripts.synthetic.language import wrappers
from dataset_scripts.synthetic.language.phrases import PHRASES
from dataset_scripts.synthetic.language.wording import Sentence, predicate

WRAPPED_SHARE = 0.22
FREE_STYLE_SHARE = 0.07
PORTABLE = 0.6


class EverydaySentence(Sentence):
    def __init__(self, request: Request, place: Place | None, rng: random.Random) -> None:
        self._request, self._place = request, place
        super().__init__(request.target, rng)

    def _draft(self, target: Mention) -> str:
        rng, names = self._rng, [clue.name for clue, _ in target.statements]
        if target.utterance:
            start, _, end = re.split(r"[\[\]]", target.utterance)
            return self._in_place(f"{start}@0{end}", may_follow=False)
        if self._request.kind == "other_one":
            return self._in_place(self._the_other_one(target), may_follow=False)
        is_plain = target.form == "name" and target.determiner == "the" and not target.is_plural
        is_plain = is_plain and bool(names) and "faced" not in names and len(target.candidates) < 2
        if not self._request.is_brief or (is_plain and rng.random() < FREE_STYLE_SHARE):
            return self._in_place(super()._draft(target), may_follow=True)
        if target.noun == "what":
            clause = " and ".join(self._modifiers(target, spoken_frame=False)[1])
            return self._in_place(self._say(rng.choice(wrappers.FOR_WHAT)).replace("CLAUSE", clause), may_follow=False)
        if is_plain and rng.random() < 0.04:
            before, after, _ = self._modifiers(target, spoken_frame=False)
            rest = " and ".join(map(predicate, after)) or "IS it"
            return self._in_place(f"which {' '.join(before)} @0 {rest}?", may_follow=False)
        return self._in_place(self._wrap(self._noun_phrase(target), target), may_follow=False)

    def _noun_phrase(self, target: Mention) -> str:
        rng, place = self._rng, self._place
        first = target.statements[0] if len(target.statements) == 1 else None
        around = first and PHRASES[first[0].name].around
        if first and around and target.determiner and target.determiner.startswith("the") and rng.random() < 0.3:
            before, rest = [self._say(around[0])], self._fill(self._say(around[1]), *first, target)
        else:
            before, after, _ = self._modifiers(target, spoken_frame=False)
            rest = after[0] if first and first[0].name == "faced" else self._attach(after)
        where, way = "", rng.random()
        if place and way < 0.25 and self._reads_as_compound(place, target):
            before.append(self._literally(place.before))
        elif place and way < 0.55 and rest and all(clue.is_local for clue, _ in target.statements):
            rest += f" {self._where(place)}"
        elif place and way < 0.85 and not around:
            where = self._where(place)
        else:
            return f"{target.determiner} {' '.join(before)} @0 {rest}"
        self._place = None
        return f"{target.determiner} {' '.join(before)} @0 {where} {rest}"

    def _reads_as_compound(self, place: Place, target: Mention) -> bool:
        """Not "the kitchen kitchen cabinet", nor "the office chair" for any chair of the office."""
        is_label = self._request.inventory.labelled(f"{place.before} {target.noun}") or place.before == "office"
        return bool(place.before) and target.form == "name" and place.before not in target.noun and not is_label

    def _wrap(self, phrase: str, target: Mention) -> str:
        rng = self._rng
        if rng.random() > WRAPPED_SHARE:
            return phrase
        known = target.candidates or target.rivals
        choices: tuple[str, ...] = wrappers.FOR_ANYTHING
        if (target.determiner in ("a", "any", "some") or is_indefinite(target)) and rng.random() < 0.6:
            choices = wrappers.FOR_ANYTHING if target.noun.startswith("every") else wrappers.FOR_INDEFINITE
        elif rng.random() < (0.35 if known and self._request.inventory.lengths[known[0]] < PORTABLE else 0.04):
            choices = wrappers.FOR_SMALL_THINGS
        return self._say(rng.choice(choices)).replace("NP", phrase.strip())

    def _the_other_one(self, target: Mention) -> str:
        ((clue, anchors),) = target.statements
        positive = self._say(PHRASES[clue.name.removeprefix("not_")].after[0])
        template = self._say(self._rng.choice(wrappers.THE_OTHER_ONE))
        clause = self._fill(positive.strip(), clue._replace(name=clue.name.removeprefix("not_")), anchors, target)
        return template.replace("is CLAUSE", predicate(clause)).replace("CLAUSE", clause)

    def _where(self, place: Place) -> str:
        return self._say(place.after).replace("ROOM", self._literally(place.name))

    def _in_place(self, draft: str, may_follow: bool) -> str:
        """Names the room, unless the noun phrase has done so."""
        if self._place is None:
            return draft
        where = self._where(self._place)
        if may_follow and self._rng.random() < 0.3:
            return f"{draft.rstrip()}{self._say('{,|. THEY IS}')} {where}"
        return f"{self._say('{|||||look }')}{where}{self._say('{,|,|,|:|}')} {draft}"

    def _punctuate(self, text: str) -> str:
        """Changes no character's place."""
        rng, way = self._rng, self._rng.random()
        if way < 0.4:
            text = re.sub(r"(?:^|(?<=[.?] ))[a-z]", lambda match: match[0].upper(), text)
        elif way < 0.6 and text.isascii():
            text = text.upper() if way < 0.405 else text.lower()
        if text.endswith("?"):
            return text if rng.random() < 0.7 else text[:-1]
        return text if text.endswith((".", "!")) else text + rng.choices(("", ".", "!"), (68, 30, 2))[0]
