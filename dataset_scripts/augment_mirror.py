"""Sentences for a room seen in a mirror: left becomes right, and the answer stays the same object."""

import re
from dataclasses import replace

from .chain import Chain
from .edited_sentence import EditedSentence

_OPPOSITES = {
    "left": "right",
    "right": "left",
    "clockwise": "counterclockwise",
    "counterclockwise": "clockwise",
    "anticlockwise": "clockwise",
}
_HANDED = re.compile(
    r"\b(?:(?P<turn>(?:counter|anti)?[- ]?\bclockwise|(?:counter|anti)clockwise)"
    r"|(?P<side>left|right)(?=(?:most|hand|handed|side|wards?)?\b))",
    re.IGNORECASE,
)
# Words that a mirror changes in ways that no swap of words follows, and misspellings that would be left unswapped.
_UNMIRRORABLE = re.compile(
    r"\b(?:(?:north|south)?(?:east|west)(?:ern|most|wards?)?|o'? ?clock|[lr]hs|starboard"
    r"|rigth|rihgt|rigt|righ|rght|riight|rite|ight|letf|lfet|lef|lft|leff?te|leftt"
    r"|(?!upright|bright|fright|outright|cleft)[a-z]+(?:left|right)|(?:left|right)(?!most|hand|side|ward|over)[a-z]+)\b",
    re.IGNORECASE,
)
_PLACES = (
    r"next|beside|besides|by|near|against|above|over|under|underneath|below|beneath|behind|between|across|opposite"
    r"|in|inside|into|outside|infront|on|ontop|atop|at|up|along|alongside|adjacent|before|after|off|past|around"
    r"|there|here|where|when|as|with|to|from|towards?"
)
_BEFORE_PLACE = re.compile(rf"\s+(?:{_PLACES})\b")
_AFTER_SIDE_CUE = re.compile(
    r"\b(?:the|your|my|its|it's|their|his|her|our|far|farthest|furthest|very|most|extreme|top|bottom|upper|lower"
    r"|back|front|rear|middle|center|centre|immediate|on|to|from|at|turn|stage|facing)[\s-]+$"
)
_BEFORE_SIDE_CUE = re.compile(r"most|hand|side|ward|[\s-]+(?:most|hand|side|of|corner|end)\b")
# "The right one is next to the bed" may well mean the correct one.
_MAYBE_CORRECT = re.compile(r"\s+(?:answer|choice|option|object|item)\b|\s+\w+(?: \w+)? (?:is|are|has|will|would)\b")
_NOT_A_SIDE = re.compile(
    r"\bright[\s-]+angle|\ball right\b|(?<!the )(?<!your )\bleft (?:open|ajar|out|over|alone|behind)\b"
)
_LEFT_AS_VERB = re.compile(r"\b(?:been|was|were|someone|somebody|has|have)\s+$")
_SWAPPED_RELATIONS = {"left_of": "right_of", "right_of": "left_of"}


class MirroredSentence(EditedSentence):
    def map_chain(self, chain: Chain) -> Chain:
        relations = tuple(replace(r, name=_SWAPPED_RELATIONS.get(r.name, r.name)) for r in chain.relations)
        return replace(self.map_spans(chain), relations=relations)


def mirror_sentence(text: str) -> MirroredSentence | None:
    """The sentence for the mirrored room, or None if it holds a word that may or may not name a side."""
    if _UNMIRRORABLE.search(text) or _NOT_A_SIDE.search(text.lower()):
        return None
    pieces, growths, done = [], [], 0
    for match in _HANDED.finditer(text):
        word = match[0].lstrip("- ")
        is_side = match["turn"] or _names_a_side(
            word.lower(), text[: match.start()].lower(), text[match.end() :].lower()
        )
        if is_side is None:
            return None
        if is_side:
            opposite = _OPPOSITES[re.sub("[- ]", "", word.lower())]
            cased = opposite.upper() if word.isupper() else opposite.capitalize() if word[0].isupper() else opposite
            pieces += [text[done : match.end() - len(word)], cased]
            growths.append((match.end(), len(cased) - len(word)))
            done = match.end()
    return MirroredSentence("".join(pieces) + text[done:], tuple(growths))


def _names_a_side(word: str, before: str, after: str) -> bool | None:
    """None where it is doubtful."""
    if _BEFORE_SIDE_CUE.match(after):
        return True
    if word == "left":
        return None if _LEFT_AS_VERB.search(before) else True
    cue = _AFTER_SIDE_CUE.search(before)
    if _BEFORE_PLACE.match(after):
        if not cue:
            return None if re.match(r"\s+(?:to|from|when|as|with)\b", after) else False
        # "At the top right next to the lamp" reads both ways; "on the right next to the lamp" does not.
        return True if cue[0].split()[0] in ("the", "your", "my", "its", "their", "his", "her", "our", "far") else None
    starts_clause = re.search(r"(?:^|[.,;!?]\s*)\W*(?:the\s+)?$", before)
    return None if starts_clause and _MAYBE_CORRECT.match(after) else True
