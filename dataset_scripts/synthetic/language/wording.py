"""Turns a description into a sentence, and notes where each noun stands in it.

A sentence is drafted with `[3]` for the whole phrase of mention 3 and `@3` or `@3s` for its noun; the target is 0.
The nouns go in last, so nothing in a user's label is ever read as a template.
"""

import random
import re
from functools import cache

from dataset_scripts.chain import Span
from dataset_scripts.lexicon.plurals import is_plural, is_uncounted, plural
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.language.phrases import (
    AFTER_INTRODUCTION,
    COLOR_WORDS,
    FRAMES,
    NUMBERS,
    OPENERS,
    PHRASES,
)

Template = tuple["str | list", ...]

_PHRASE = re.compile(r"\[(\d+)\]")
_NOUN = re.compile(r"@(\d+)(s?)")
_AGREEING = re.compile(r"\b(IS|IT|ONE|HAS|DOES|THEY)\b")
_SINGULAR = {"IS": "is", "IT": "it", "ONE": "one", "HAS": "has", "DOES": "does", "THEY": "it"}
_PLURAL = {"IS": "are", "IT": "them", "ONE": "ones", "HAS": "have", "DOES": "do", "THEY": "they"}
# Clues whose anchor may be "a lamp" where the room has several; with the others it is "the lamp".
_ANY_MEMBER = ("next_to", "near", "on", "supporting", "above", "below", "at", "inside")


@cache
def _parse(template: str) -> Template:
    """Text and lists of choices. The list of a comparison begins with None."""
    stack: list[tuple[list, list]] = [([], [])]
    for token in re.split(r"(\{=?|[|/}])", template):
        if token in ("{", "{="):
            stack.append(([None] if token == "{=" else [], []))
        elif token in ("|", "/", "}"):
            choices, parts = stack.pop()
            choices.append(tuple(parts))
            if token == "}":
                stack[-1][1].append(choices)
            else:
                stack.append((choices, []))
        elif token:
            stack[-1][1].append(token)
    return tuple(stack[0][1])


def predicate(clause: str) -> str:
    """`with a lamp` -> `HAS a lamp`; `on the desk` -> `IS on the desk`."""
    first, _, rest = clause.partition(" ")
    return {"with": f"HAS {rest}", "without": f"DOES not have {rest}"}.get(first, f"IS {clause}")


def _agree(text: str, mention: Mention) -> str:
    forms = _PLURAL if mention.is_plural else _SINGULAR
    return _AGREEING.sub(lambda match: forms[match[0]], text)


class Sentence:
    """
    Attributes:
        spans: The place in `text` of the noun of each mention that it names.
        wrong_words: Stand-ins, among the keys of `spans`, for the words that are true of nothing.
    """

    def __init__(self, target: Mention, rng: random.Random) -> None:
        self._rng = rng
        self._mentions = [target, *target.anchors()]
        self._determiners: dict[int, str] = {}
        self._introduced: set[int] = set()
        self.wrong_words: list[Mention] = []
        draft = _PHRASE.sub(self._anchor_phrase, _agree(self._draft(target), target))
        self.spans: dict[Mention, Span] = {}
        self.text = self._punctuate(self._insert_nouns(re.sub(" (?=[,.?])", "", " ".join(draft.split()))))

    def _say(self, template: str, pair: bool = False) -> str:
        return self._expand(_parse(template), pair)

    def _expand(self, template: Template, pair: bool) -> str:
        text = ""
        for part in template:
            if isinstance(part, str):
                text += part
            elif part[0] is None:
                text += self._expand(part[1 if pair else 2], pair)
            else:
                text += self._expand(part[int(self._rng.random() * len(part))], pair)
        return text

    def _literally(self, words: str) -> str:
        """A slot for words that go in with the nouns."""
        self._mentions.append(Mention(words, (), ()))
        return f"@{len(self._mentions) - 1}"

    def _fill(self, text: str, clue: Clue, anchors: list[Mention], subject: Mention) -> str:
        for slot, anchor in zip(("[A]", "[B]"), anchors, strict=False):
            number = self._mentions.index(anchor)
            self._determiners.setdefault(number, self._determiner(clue, anchor, subject))
            text = text.replace(slot, f"[{number}]")
        if clue.word:
            word = self._say(COLOR_WORDS.get(clue.word, clue.word))
            if clue.name == "wrong_color":
                word = self._literally(word)
                self.wrong_words.append(self._mentions[-1])
            text = text.replace("#", word)
        return text.replace("TARGETS", f"@{self._mentions.index(subject)}s")

    def _determiner(self, clue: Clue, anchor: Mention, subject: Mention) -> str:
        if anchor.determiner is not None:
            return anchor.determiner
        if clue.name.startswith("count_"):
            return (
                self._say("{one|only one|just one|a single}") if clue.word == "one" else self._number(anchor.candidates)
            )
        if anchor.statements or anchor.noun in ("wall", "floor", "ground"):
            return "the"
        if subject.candidates and subject.candidates[0] in anchor.rivals:
            return "other" if anchor.as_group or is_plural(anchor.noun) else "another"
        if anchor.as_group:
            if clue.name == "not_supporting":
                return self._say("{|any}")
            counted = len(anchor.candidates) == len(anchor.rivals) and self._rng.random() < 0.25
            return f"the {self._number(anchor.candidates)}" if counted or clue.name == "between_two" else "the"
        if clue.name.removeprefix("not_") in _ANY_MEMBER and not (anchor.is_plural or is_uncounted(anchor.noun)):
            return (
                "a" if self._rng.random() < (0.5 if len(anchor.rivals) > 1 or "supp" in clue.name else 0.15) else "the"
            )
        return "the" if self._rng.random() < 0.95 else ""

    def _number(self, group: tuple[int, ...]) -> str:
        count = len(group)
        return NUMBERS[count] if count < len(NUMBERS) and self._rng.random() < 0.8 else str(count)

    def _modifiers(self, mention: Mention, spoken_frame: bool) -> tuple[list[str], list[str], str]:
        """The words before the noun, the clauses after it, and the viewpoint."""
        before: list[str] = []
        after, frame = [], ""
        pair = len(mention.rivals) == 2
        for clue, anchors in mention.statements:
            phrases = PHRASES[clue.name]
            side = clue.name.removesuffix("most")
            if clue.frame == "resting_on" and side != clue.name and self._rng.random() < 0.7:
                after.append(self._fill(self._say(f"on the {side} {{side|side|end}} of [A]"), clue, anchors, mention))
                continue
            if clue.frame and spoken_frame:
                frame = self._fill(self._say(self._rng.choice(FRAMES[clue.frame])), clue, anchors, mention)
            choice = self._rng.randrange(len(phrases.before) + len(phrases.after))
            if choice < len(phrases.before):
                word = self._fill(self._say(phrases.before[choice], pair), clue, anchors, mention)
                before.insert(len(before) if clue.name.endswith("color") or clue.frame else 0, word)
            else:
                text = self._say(phrases.after[choice - len(phrases.before)], pair)
                # An anchor with clauses of its own reads best at the end.
                for _ in range(3):
                    if not (anchors and anchors[-1].statements) or text.endswith("]"):
                        break
                    text = self._say(self._rng.choice(phrases.after), pair)
                after.append(self._fill(text.strip(), clue, anchors, mention))
            pair = len(clue.possible) == 2 if len(clue.possible) > 1 else pair
        # Whatever followed an anchor's own clause would be read as more about that anchor.
        return before, sorted(after, key=self._runs_on), frame

    def _runs_on(self, clause: str) -> bool:
        return any(self._mentions[int(number)].statements for number in _PHRASE.findall(clause))

    def _attach(self, clauses: list[str]) -> str:
        """Clauses to follow a noun. The "and" keeps a second one from being read as about the first one's anchor."""
        if len(clauses) == 2:
            first, second = clauses
            if self._runs_on(first):
                return f"{first}, the ONE {second}"
            if self._rng.random() < 0.5:
                return f"that {predicate(first)} and {predicate(second)}"
            return f"{first}{self._say('{ and| and|,|, and|, the ONE}')} {second}"
        if clauses and (clauses[0].startswith("the ") or self._rng.random() < (0.6 if "not " in clauses[0] else 0.2)):
            return f"{self._say('{that|that|that|which}')} {predicate(clauses[0])}"
        return "".join(clauses)

    def _anchor_phrase(self, match: re.Match[str]) -> str:
        number = int(match[1])
        mention = self._mentions[number]
        noun = f"@{number}s" if mention.as_group else f"@{number}"
        if number in self._introduced:
            is_last = number == max(self._introduced) and len(self._mentions) == 2
            pronoun = "them" if mention.as_group or is_plural(mention.noun) else "it"
            return pronoun if is_last and self._rng.random() < 0.6 else f"the {noun}"
        self._introduced.add(number)
        before, after, _ = self._modifiers(mention, spoken_frame=False)
        color = self._say(COLOR_WORDS.get(mention.color, mention.color))
        phrase = " ".join([self._determiners[number], *before, color, noun, self._attach(after)]).rstrip()
        return _PHRASE.sub(self._anchor_phrase, _agree(phrase, mention))

    def _draft(self, target: Mention) -> str:
        before, after, frame = self._modifiers(target, spoken_frame=True)
        adjectives = " ".join(before)
        if frame:
            return self._with_frame(target, adjectives, after, frame)
        style = self._rng.random()
        if style < 0.09 and len(target.rivals) > 1 and not target.is_vague and (adjectives or after):
            return self._among_rivals(target, adjectives, after)
        if style < 0.27 and after:
            return self._in_short_sentences(target, adjectives, after)
        if style < 0.33 and after and after[0].endswith("]"):
            return self._anchor_first(target, adjectives, after)
        if style < 0.45 and (adjectives or after):
            return self._as_statement(adjectives, after)
        opener = self._say(OPENERS)
        article = "the" if opener or self._rng.random() < 0.8 else ""
        return f"{opener}{article} {adjectives} @0 {self._attach(after)}"

    def _them(self, target: Mention) -> str:
        counted = self._rng.random() < 0.35 and not target.is_vague
        return f"the {self._number(target.rivals) if counted else ''} @0s"

    def _with_frame(self, target: Mention, adjectives: str, after: list[str], frame: str) -> str:
        names_them = "[THEM]" in frame or "@0s" in frame
        frame = frame.replace("[THEM]", self._them(target))
        if self._rng.random() < 0.18:
            frame = frame.replace("the  @0s", self._say("{them|the @0s}"))
            return f"{self._say(OPENERS)}the {adjectives} @0 {self._attach(after)}{self._say('{||,}')} {frame}"
        pause = "," if self._runs_on(frame) else self._say("{,|,|,|,|,||}")
        if self._rng.random() < 0.18:
            return f"{frame}{pause} {self._as_statement(adjectives, after)}"
        if frame.startswith(("facing", "looking at")) and self._rng.random() < 0.1:
            frame, pause = frame.replace("facing", "face", 1).replace("looking", "look", 1), self._say("{.| and}")
        noun = "ONE" if names_them and self._rng.random() < 0.65 else "@0"
        return f"{frame}{pause} {self._say(AFTER_INTRODUCTION)}the {adjectives} {noun} {self._attach(after)}"

    def _as_statement(self, adjectives: str, after: list[str]) -> str:
        subject = self._say(
            "{the correct @0|the correct @0|the @0|the @0|this @0|the @0 {you want|you need|to choose}}"
        )
        if not after:
            return f"{subject} IS the {adjectives} ONE"
        if adjectives or self._runs_on(after[0]) or self._rng.random() < 0.25:
            return f"{subject} IS the {adjectives} ONE {self._attach(after)}"
        return f"{subject} {' and '.join(map(predicate, after))}"

    def _among_rivals(self, target: Mention, adjectives: str, after: list[str]) -> str:
        number = self._number(target.rivals)
        if adjectives.endswith(("er", "est")) and not after and self._rng.random() < 0.7:
            return f"{self._say(OPENERS)}the {adjectives} of {self._them(target)}"
        introduction = self._say(
            "{{of|of|out of|among} the {N|N|} @0s,|there are N @0s{| in the room| here}{.|,}|"
            "{find|look at|locate|look for} the {N|} @0s{.|,| and}}"
        ).replace("N", number)
        noun = self._say("{ONE|ONE|ONE|@0}")
        return f"{introduction} {self._say(AFTER_INTRODUCTION)}the {adjectives} {noun} {self._attach(after)}"

    def _in_short_sentences(self, target: Mention, adjectives: str, after: list[str]) -> str:
        if is_plural(target.noun) or "est" in adjectives or "most" in adjectives:
            opening = f"{self._say(OPENERS)}the"
        else:
            opening = self._say("{this is a|this is a|there is a|there is a|it is a|a|the|find the|the object is a}")
        clauses = list(after)
        attached = clauses.pop(0) if len(clauses) == 2 and self._rng.random() < 0.5 else ""
        sentences = [f"{opening} {adjectives} @0 {self._attach([attached] if attached else [])}".rstrip()]
        sentences += [f"{self._say('{THEY|THEY|THEY|the @0}')} {predicate(clause)}" for clause in clauses]
        return ". ".join(sentences)

    def _anchor_first(self, target: Mention, adjectives: str, after: list[str]) -> str:
        anchor = after[0][after[0].rindex("[") :]
        if len(after) == 1 and not after[0].startswith(("with", "the ", "not", "NOT")) and self._rng.random() < 0.4:
            article = "the" if is_plural(target.noun) or "est" in adjectives + after[0] else self._say("{a|the}")
            return f"{after[0]}{self._say('{|,|, there}')} IS {article} {adjectives} @0"
        introduction = self._say("{find|locate|look for|first find|go to|look at|start at}")
        rest = f"{self._say(AFTER_INTRODUCTION)}the {adjectives} @0 {self._attach(after)}"
        return f"{introduction} {anchor}{self._say('{.|.|,|, then| and}')} {rest}"

    def _insert_nouns(self, draft: str) -> str:
        pieces = _NOUN.split(re.sub(r"\ba (?=[aeio](?!ne\b))", "an ", draft))
        text = pieces[0]
        in_singular: set[Mention] = set()
        for number, in_plural, following in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
            mention = self._mentions[int(number)]
            noun = plural(mention.noun) if in_plural else mention.noun
            if noun.lower().startswith(("a", "e", "i", "o", "um", "up")) and f" {text}".endswith(" a "):
                text = text[:-1] + "n "
            # The target's own noun says more than that of the group it is one of.
            if mention not in (self.spans if in_plural else in_singular):
                self.spans[mention] = (len(text), len(text) + len(noun))
            if not in_plural:
                in_singular.add(mention)
            text += noun + following
        return text

    def _punctuate(self, text: str) -> str:
        if self._rng.random() < 0.55:
            text = re.sub(r"(?:^|(?<=\. ))[a-z]", lambda match: match[0].upper(), text)
        return text + "." if ". " in text or self._rng.random() < 0.45 else text
