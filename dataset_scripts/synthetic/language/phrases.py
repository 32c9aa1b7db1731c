"""The words for each clue and viewpoint.

`{a|b}` is a choice and may nest. `[A]` and `[B]` are the clue's anchors, `#` is its colour, number or ordinal,
`TARGETS` is the target's noun in the plural, and `{=more/most}` is a comparative for two rivals, else a superlative.
"""

from typing import NamedTuple

NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight")
ORDINALS = ("first", "second", "third", "fourth", "fifth")


class Phrases(NamedTuple):
    """Ways to word a clue `before` the noun and `after` it. Those after it can follow "is", or begin with "with".

    `around` it stand the two halves of "the nearest X to the Y".
    """

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    around: tuple[str, str] | None = None


def _after(*templates: str) -> Phrases:
    return Phrases(after=templates)


def _sided(side: str) -> dict[str, Phrases]:
    on_side = f"{{on|on|on|to}} {{the|the|the|the|your}} {side}{{||| side| side| hand side|-hand side}}"
    return {
        f"{side}most": Phrases(
            (f"{{{side}|{side}|{side}|{side}most|{side}most|{side}-most|{side} most|far {side}|{side} hand}}",),
            (
                *[on_side] * 5,
                f"{{=on the {side}/{{on|on|to|at}} the {{far|far|very|extreme}} {side}{{|| side| end}}}}",
                f"{{=to the {side}{{|| of the other one}}/{{furthest|farthest|all the way}} {{to|on}} the {side}}}",
                f"{{=on the {side} side/{{{{first|1st}} {{from|on}} the|last on the|on the far}} {side}}}",
            ),
        ),
        f"speakers_{side}": _after(
            f"{{on|on|to|to|off to|over on}} {{my|my|my|my|my|your|our}} {side}{{||||| side| hand side}}",
            f"{{on|to}} my {side}",
            f"{{{{|to the |to the |on the }}{side} of {{me|me|me|us|where I am}}|at my {side}}}",
        ),
        f"seen_{side}most": Phrases(
            (f"{{{side}|{side}|{side}most|{side} hand}}",),
            (*[f"{{on|on|to}} the {side}{{|||| side| hand side}}"] * 3, f"{{furthest to|on}} the {side} from here"),
        ),
        f"{side}_half": Phrases((side,), (on_side,) * 3),
        f"nth_from_{side}": _after(
            f"{{|the }}# from {{the|the|the|your}} {side}{{|||| side}}",
            f"the # ONE {{from|from|counting from|starting from}} the {side}",
        ),
        f"{side}_of": _after(
            f"{{||||just |directly |immediately }}{{to the|to the|to the|on the|}} {side} of [A]",
            f"{{on|on|to|at}} the {side} {{side|side|hand side}} of [A]",
        ),
    }


_NOT = "{not|not|not|NOT}"
_ROOM = "{the|the|the|this} room"

PHRASES: dict[str, Phrases] = {
    "closest": _after(
        "{closest|closest|closest|closest|nearest|the closest|{=closer/closest}|{=closer/nearest}} to [A]",
        "{closest to|closest to|closest to|nearest|{=nearer to/nearest to}|{=closer to/the nearest to}} [A]",
        "{located |placed |sitting |positioned |}{closest|closest|{=closer/closest}} to [A]",
    ),
    "farthest": _after(
        "{farthest|furthest|furthest|the farthest|the furthest}{|| away} from [A]",
        "{{=farther/farthest}|{=further/furthest}|furthest|farthest|{=more/most} distant}{|| away} from [A]",
    ),
    "far": _after("{far|far away|away|away|a long way|across the room} from [A]"),
    "nth_closest": _after(
        "{|the }# {closest to|closest to|nearest to|from|from} [A]", "the # ONE {from|away from} [A]"
    ),
    "next_to": _after(
        "{||||right |directly |sitting |located }next to [A]",
        "{next to|next to|beside|beside|by|by|adjacent to|right by|right beside|alongside} [A]",
        "{next to|near|close to|by|very close to} [A]",
        "{with [A] {next to|beside|by|near} IT|next to [A]|next to [A]}",
    ),
    "near": _after("{near|near|near|close to|by|near to|located near|over by} [A]"),
    "at": _after("{at|at|at|sitting at|pulled up to|pushed up to|by|placed at} [A]"),
    "on": _after("{|||sitting |resting |placed |located }{on|on|on|on top of} [A]", "{on|on|on|on top of|atop} [A]"),
    "supporting": _after(
        "with [A] {on IT|on IT|on IT|on top|on top of IT|sitting on IT|resting on IT}",
        "with [A] on {IT|top}",
        "{with|with|with|with|holding|supporting} [A]",
    ),
    "above": _after(
        "{||||directly |right |just |located |up }{above|above|above|over} [A]",
        "{above|over} [A]",
        "{with [A] {under|below|beneath|underneath} IT|above [A]}",
    ),
    "below": _after(
        "{||||directly |right |just |located }{under|under|below|beneath|underneath} [A]",
        "{under|under|below|underneath} [A]",
        "{with [A] {above|above|over} IT|under [A]}",
    ),
    "inside": _after("{in|in|in|inside|inside of|within|kept in} [A]"),
    "between": _after("{between|between|between|in between|sitting between|in the middle of} [A] and [B]"),
    "between_two": _after("{between|between|in between|in the middle of} [A]"),
    "not_next_to": _after(f"{_NOT} {{next to|next to|beside|by|right next to}} [A]", "without [A] {next to|beside} IT"),
    "not_near": _after(f"{{{_NOT} near|{_NOT} close to|{_NOT} by|away from|nowhere near}} [A]"),
    "not_on": _after(f"{_NOT} {{on|on|on top of|sitting on}} [A]"),
    "not_supporting": _after("without [A]{| on IT| on IT| on top}"),
    "not_above": _after(f"{_NOT} {{above|over}} [A]", "{without [A] {under|below} IT|not above [A]}"),
    "not_below": _after(
        f"{_NOT} {{under|below|beneath|underneath}} [A]", "{without [A] {above|over} IT|not under [A]}"
    ),
    "count_on": _after("with [A]{| on IT| on IT| on top}"),
    "count_around": _after("with [A]{|| around IT| at IT| next to IT}"),
    "same_wall": _after(
        "{on|on|on|along|against} the same wall as [A]", "{on the same side of the room as|on the wall with} [A]"
    ),
    "opposite_wall": _after(
        "on the {wall {opposite|opposite of|across from}|opposite {wall|side of the room} {from|of}} [A]"
    ),
    "across": _after("{||directly |straight }{across from|across from|opposite|opposite of|opposite to} [A]"),
    "in_front_of": _after(
        "{||||directly |right |just |sitting }in front of [A]", "{in front of [A]|in front of [A]|with [A] behind IT}"
    ),
    "behind": _after("{|||directly |right |just }{behind|behind|behind|in back of} [A]", "with [A] in front of IT"),
    "largest": Phrases(("{large|big|{=larger/largest}|{=larger/largest}|{=bigger/biggest}|largest}",)),
    "smallest": Phrases(("{small|small|little|{=smaller/smallest}|{=smaller/smallest}|{=smaller/tiniest}|smallest}",)),
    "tallest": Phrases(("{tall|{=taller/tallest}|{=taller/tallest}|tallest}",)),
    "shortest": Phrases(("{short|low|{=shorter/shortest}|{=shorter/shortest}|shortest}",)),
    "longest": Phrases(("{long|long|{=longer/longest}|{=longer/longest}|longest}",)),
    "widest": Phrases(("{wide|{=wider/widest}|widest}",)),
    "narrowest": Phrases(("{narrow|skinny|{=narrower/narrowest}|{=thinner/thinnest}}",)),
    "oblong": Phrases(("{rectangular|rectangular|long|oblong|rectangle}",)),
    "highest": Phrases(
        ("{top|{=upper/topmost}|{=higher/highest}|{=upper/uppermost}|highest}",) * 2,
        ("{on top|on the top|at the top|{=higher/highest}{| up| up| off the ground}|closest to the ceiling|up high}",),
    ),
    "lowest": Phrases(
        ("{bottom|bottom|{=lower/lowest}|{=lower/lowest}|lowest}",) * 2,
        ("{on the bottom|at the bottom|{=lower/lowest}{| down}|{=closer/closest} to the {ground|floor}|down low}",),
    ),
    "upper": Phrases(("{upper|top}",) * 2, ("{on top|up high|at the top|in the top row}",)),
    "lower": Phrases(("{lower|bottom}",) * 2, ("{on the bottom|down low|at the bottom|in the bottom row}",)),
    "on_floor": _after("{|||sitting |down |lying }on [A]"),
    "not_on_floor": _after(f"{{{_NOT} on|off|up off|{_NOT} touching}} [A]"),
    "color": Phrases(("#{||||||| colored}",)),
    "lightest": Phrases(("{light|light colored|{=lighter/lightest}{| colored}|{=brighter/brightest}}",)),
    "darkest": Phrases(("{dark|dark colored|{=darker/darkest}{|| colored}}",)),
    "in_corner": Phrases(
        ("corner",),
        (f"{{in|in|in|at|tucked in|sitting in|back in}} {{the|the|the|a}} corner{{|| of {_ROOM}}}",) * 9,
    ),
    "not_in_corner": _after(f"{{{_NOT} in {{the|a}}|away from the}} corner"),
    "most_cornered": _after(f"{{closest to|{{=closer/nearest}} to|nearest|near}} the corner{{|| of {_ROOM}}}"),
    "in_middle": _after(f"{{in|in|in|at|out in|near}} the {{middle|middle|center|centre}} of {_ROOM}"),
    "most_central": _after(f"{{closest to|{{=closer/nearest}} to|more towards}} the {{middle|center}} of {_ROOM}"),
    "against_wall": _after("{against|against|against|up against|along|touching|next to|by|pushed against} [A]"),
    "on_wall": _after("{on|on|hanging on|mounted on|up on|attached to} [A]"),
    "not_against_wall": _after(f"{{{_NOT} against|{_NOT} touching|away from|{_NOT} by|{_NOT} next to}} [A]"),
    "alone": Phrases(
        ("{lone|single|solitary|isolated}",),
        (
            "{||all |sitting |off }{by itself|by itself|alone|on its own}",
            "{by itself|standing alone|alone}",
            "{away from|apart from|separate from|not with|not next to} the {others|other TARGETS|rest}",
        ),
    ),
    "grouped": _after("{next to|beside|together with|close to} {another one|the others}", "{in the group|not alone}"),
    "middle": Phrases(
        ("{middle|middle|middle|center|central}",),
        (
            "in the {middle|middle|middle|center}",
            "{in the {middle|center} of the {row|group|others}|{between|in between} the other {ones|TARGETS}}",
        ),
    ),
    "at_end": _after("{at|on} the end{| of the row}"),
    "nearest": Phrases(
        after=(
            "{closest to|closest to|closest to|nearest to|nearest to|nearest|{=closer to/closest to}} [A]",
            "{closest to|nearest|the closest to|the nearest to|{=nearer to/nearest to}|standing closest to} [A]",
        ),
        around=("{closest|nearest}", "{to|to|to|from} [A]"),
    ),
    "close_by": _after("{by|by|near|near|close to|next to} [A]"),
    "furthest": Phrases(
        after=("{farthest|furthest|farthest|furthest|the farthest|{=farther/furthest}}{||| away} from [A]",),
        around=("{farthest|furthest|farthest|furthest|most distant}", "from [A]"),
    ),
    "second_nearest": Phrases(
        after=("{|the }{second|second|2nd} {closest|nearest} to [A]",),
        around=("{second|second|2nd} {closest|nearest}", "to [A]"),
    ),
    "ahead": _after(
        "{|||right |directly |just }in front of {me|me|me|me|us|you}",
        "{in front of me|in front of me|ahead of me|ahead of me|ahead|straight ahead|up ahead|before me}",
    ),
    "faced": _after("{I am|I'm|that I am|that I'm|we are} {facing|facing|looking at|looking at|turned towards}"),
    "behind_speaker": _after(
        "{||||right |directly |just }behind {me|me|me|me|us|you}", "{behind me|behind me|at my back}"
    ),
    "beside_speaker": _after("{next to|next to|beside|right next to|near|by|close to} {me|me|me|me|us|where I am}"),
    "nearest_speaker": Phrases(
        after=("{closest to|closest to|nearest to|nearest|{=closer to/closest to}} {me|me|me|me|us|you|where I am}",),
        around=("{closest|nearest}", "{||to me|to me|from here}"),
    ),
    "furthest_speaker": Phrases(
        after=("{farthest|furthest|{=farther/furthest}}{|| away} from {me|me|me|me|me|us|here|where I stand}",),
        around=("{farthest|furthest}", "{|from me|from me|from here}"),
    ),
    **_sided("left"),
    **_sided("right"),
}

PHRASES["wrong_color"] = PHRASES["color"]

_WHEN = "{||||when |when |when |if |while |if you are |when you are |as you are |if you're }"
_FACING = "{facing|facing|facing|facing|looking at|looking at|standing facing|looking towards|standing in front of}"
_YOU_FACE = "{if|when|as} you {face|face|look at|look toward|stand in front of}"
_FROM_MIDDLE = "{standing in|standing in|from} the {middle|middle|center} of the room{|,| and}"

# An empty frame leaves the viewpoint unsaid, where it is the one that a listener assumes.
FRAMES: dict[str, tuple[str, ...]] = {
    "them": (
        *[""] * 5,
        *[f"{_WHEN}{_FACING} [THEM]"] * 5,
        f"{_YOU_FACE} [THEM]",
        f"{{{_WHEN}facing the {{wall with the|row of|group of}} TARGETS|{_FROM_MIDDLE} facing [THEM]}}",
    ),
    "its_front": ("", "", "", "", f"{_WHEN}{_FACING} [A]", f"{{{_YOU_FACE}|{{facing|looking at}} the front of}} [A]"),
    "facing": (
        *[f"{_WHEN}{_FACING} [A]"] * 6,
        f"{_YOU_FACE} [A]",
        f"{{|when }}{_FROM_MIDDLE} {{facing|looking at}} [A]",
        f"{{{_WHEN}{{facing|looking at}} the wall with [A]|with [A] {{in front of|ahead of}} you}}",
    ),
    "resting_on": ("{facing|looking at|when facing} [A]",),
    "bed_foot": (
        f"{_WHEN}standing at the {{foot|foot|foot|end}} of [A]",
        "{from|from|looking from|viewed from|if you stand at} the {foot|foot|end} of [A]",
        f"{_WHEN}{{facing|looking at}} [A] from the {{foot|end}}",
    ),
    "lying": (f"{_WHEN}{{lying|laying|sitting up}} {{in|on}} [A]", "if you were {lying|laying|sleeping} {in|on} [A]"),
    "sitting": (f"{_WHEN}{{sitting|seated}} on [A]", "if you {were sitting|sit|sat down} on [A]"),
    "back_to": (
        "{with|with|standing with|if you stand with} your back {to|to|against|towards} [A]",
        f"{{with [A] {{behind you|at your back}}|{_WHEN}facing away from [A]}}",
    ),
    "entering": (
        "{when|as|if} you {walk in|enter|come in|walk into the room|enter the room} {through|from} [A]",
        "{when |}{entering|walking in|coming in|looking in|looking into the room} {from|through} [A]",
        "{standing {in|at}|from|as you walk in} [A]",
        "{{when|as} you {enter|walk in|enter the room|walk into the room}|{when|upon} entering{| the room}}",
    ),
    "from": (
        f"{_WHEN}{{facing|looking at}} [THEM] from [A]",
        "{standing {at|by|next to}|from} [A]{|,| and} {looking at|facing} [THEM]",
    ),
}

COLOR_WORDS = {"gray": "{gray|grey}", "beige": "{beige|tan|tan|light brown|cream}"}

OPENERS = (
    "{|||||||||||||choose |choose |choose |select |pick |find |it is |it's |its |it is |it's |this is |"
    "{you want|please select|look for|locate|go to|you are looking for|i want|we need|please choose|i am|"
    "the answer is|you need to find|show me} }"
)
AFTER_INTRODUCTION = "{||||it is |it's |it's |its |choose |choose |pick |select |you want |find |this is }"
