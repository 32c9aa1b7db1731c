"""What each kind of lived-in room holds, and where.

An entry is `[CHANCE%] [FEWEST-MOST] LABEL[|LABEL...] @PLACE [(ENTRY, ...)]`. One of the labels is drawn for the entry.
Entries in brackets are placed by each object of the entry that holds them; `layout.py` says what the places mean.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_ENTRY = re.compile(r"(?:(\d+)% )?(?:(\d+)-(\d+) )?([a-z |]+) @([a-z]+)")


@dataclass(frozen=True)
class Entry:
    labels: tuple[str, ...]
    place: str
    chance: float
    fewest: int
    most: int
    children: tuple["Entry", ...]


@dataclass(frozen=True)
class Plan:
    """`side` is the range of each side of the room, in metres. `share` is how often the kind is drawn."""

    share: float
    side: tuple[float, float]
    entries: tuple[Entry, ...]


def _entries(tokens: Iterator[str]) -> tuple[Entry, ...]:
    entries = []
    for token in tokens:
        if token == ")":
            break
        match = _ENTRY.fullmatch(token.rstrip("( "))
        assert match, token
        chance, fewest, most, labels, place = match.groups()
        children = _entries(tokens) if token.endswith("(") else ()
        counts = int(fewest or 1), int(most or 1)
        entries.append(Entry(tuple(labels.split("|")), place, int(chance or 100) / 100, *counts, children))
    return tuple(entries)


def _plan(share: float, shortest: float, longest: float, text: str) -> Plan:
    tokens = re.findall(r"[^\s,()][^,()]*\(?|\)", " ".join(text.split()))
    return Plan(share, (shortest, longest), _entries(iter(tokens)))


_DOORS = "1-2 door @wall (25% doorframe @same, 20% light switch @beside, 35% 1-2 trash can|recycling bin @beside)"
_WINDOWS = "75% 1-3 window @row (25% 1-2 curtain @beside, 12% blinds @same, 25% radiator @under)"
_OPENINGS = f"{_DOORS}, {_WINDOWS}"
_BINS = "70% 1-3 trash can @row (25% recycling bin @beside)"
_PICTURES = "45% 1-4 picture|picture|picture|poster @row, 25% 1-2 picture @wall"
_BOXES = "35% 1-3 box|box|box|storage bin @row (35% box @on)"
_SHELVED = "60% 1-3 books|books|book|box @in, 25% 1-2 box|potted plant|basket @on"
_COMPUTER = "1-2 monitor @back, 60% keyboard @edge, 15% mouse @edge, 30% computer tower @under"
_DESK_TOP = "25% lamp @back, 20% telephone|laptop @on, 30% 1-2 book|books|paper|cup|bottle @on"
_WORKPLACE = f"90% office chair|office chair|chair @front, {_COMPUTER}, {_DESK_TOP}, 20% trash can|backpack|box @under"
_STUDY_DESK = f"""90% chair|office chair @front (10% jacket|backpack @on), 35% monitor|laptop @back, {_DESK_TOP},
    25% wall shelf @above (50% 1-2 books @on), 25% trash can|backpack @under"""
_BEDDING = "1-4 pillow @back, 25% blanket|clothes|towel|backpack @on"
_NIGHTSTANDS = "1-2 nightstand @beside (65% lamp @on, 25% telephone|book|bottle|tissue box @on)"
_BELONGINGS = """35% 1-2 backpack|bag @loose, 30% 1-4 shoes @row, 25% 1-2 suitcase @row, 25% 1-2 clothes @loose,
    25% 1-2 laundry hamper|laundry basket @wall, 12% fan|guitar @wall"""
_SOFA = "60% 1-4 pillow|pillow|cushion @back, 15% blanket|backpack|jacket @on"
_END_TABLES = "50% 1-2 end table|table @beside (55% lamp @on, 15% potted plant @on)"
_COFFEE_TABLE = "coffee table|coffee table|ottoman @ahead (40% 1-2 book|cup|bowl|potted plant @on)"
_WORKTOP = "35% microwave|coffee maker|toaster|kettle|toaster oven @back, 35% 1-2 bottle|bowl|cup|paper towel roll @on"
_UPPER = "75% kitchen cabinets|kitchen cabinet @above"
_TOILET = "85% 1-2 toilet paper @beside, 20% toilet paper|tissue box @on, 45% trash can @beside, 15% rail @above"
_BOARDS = "1-2 whiteboard|whiteboard|blackboard @wall"

PLANS = {
    "bedroom": _plan(
        10, 3.2, 5.4,
        f"""{_OPENINGS}, double bed|double bed|single bed @wall ({_BEDDING}, {_NIGHTSTANDS}, 35% 1-3 picture @above,
        12% bench|ottoman @ahead), 55% desk @wall ({_STUDY_DESK}), 70% 1-2 dresser|cabinet @wall (25% mirror @above,
        40% tv|lamp|box @on), 40% 1-2 wardrobe|closet|closet door @row, 40% 1-2 bookshelf|shelf @wall ({_SHELVED}),
        25% armchair|chair @corner, 25% floor lamp @corner, {_BELONGINGS}, {_PICTURES}, {_BOXES}""",
    ),
    "dorm": _plan(
        6, 3.6, 5.6,
        f"""{_OPENINGS}, 2-2 single bed|single bed|bunk bed @corner (1-2 pillow @back, 30% blanket|clothes @on,
        30% 1-2 storage bin|box|suitcase @under, 25% nightstand @beside), 2-2 desk @wall ({_STUDY_DESK}),
        70% 2-2 wardrobe|dresser|cabinet|closet @row (25% box @on), 35% mini fridge @wall (50% microwave @on),
        30% 1-2 bookshelf|shelf @wall ({_SHELVED}), {_BELONGINGS}, {_BINS}, 25% 1-2 towel @wall, {_PICTURES}""",
    ),
    "hotel room": _plan(
        7, 4.0, 6.2,
        f"""{_DOORS}, window @wall (70% 2-2 curtain @beside, 30% radiator @under), 1-2 double bed @spaced
        (2-4 pillow @back, {_NIGHTSTANDS}, 35% picture|wall lamp @above, 15% towel|blanket @on),
        desk @wall (office chair|chair @front, 65% lamp @back, 35% telephone|coffee maker @on, 30% mirror @above,
        50% 1-2 trash can @under), dresser|cabinet|tv stand @wall (85% tv @on),
        60% 1-2 armchair|sofa chair|couch @corner
        (35% pillow @back, 35% ottoman @ahead, 40% end table|floor lamp @beside), 30% mini fridge @wall
        (50% microwave @on), 40% 1-2 suitcase|backpack @loose, 30% 1-2 floor lamp @corner, {_PICTURES}""",
    ),
    "bathroom": _plan(
        9, 2.0, 3.4,
        f"""door @wall (40% doorframe @same, 25% towel @beside, 25% light switch @beside),
        80% bathtub|bathtub|shower @corner (65% shower curtain @rim, 35% 1-3 bottle|soap dish @on, 25% 1-2 rail @above),
        toilet @wall ({_TOILET}, 25% bathroom cabinet|wall shelf|picture|towel @above),
        bathroom vanity|bathroom vanity|bathroom counter @wall (1-2 sink @sunk, 90% mirror @above,
        50% 1-3 bottle|cup|soap dish|towel|soap dispenser @on), 1-4 towel @row, 45% 1-2 towel @wall,
        35% 1-2 rug @loose, 25% cabinet|shelf @wall (50% 1-3 towel|bottle|toilet paper @in), 30% trash can @corner,
        20% window @wall, 20% scale|laundry hamper @wall, 20% 1-2 picture @row""",
    ),
    "public toilet": _plan(
        4, 3.2, 5.5,
        f"""door @wall, 2-4 bathroom stall @row (toilet @within (70% 1-2 toilet paper @beside),
        70% bathroom stall door @rim, 25% 1-2 rail @within), 2-4 sink @row (65% mirror @above,
        55% soap dispenser @above),
        35% 1-3 urinal @row, 1-2 paper towel dispenser|hand dryer @row (50% trash can @under), {_BINS}""",
    ),
    "kitchen": _plan(
        10, 3.0, 5.4,
        f"""door @wall, kitchen cabinet @wall (sink @sunk, 60% kitchen counter @top, 35% window @above,
        30% dish rack|bottle @on, 40% dishwasher @beside), 85% stove|stove|oven @next (60% range hood|microwave @above,
        30% 1-2 pot|kettle @on), 2-4 kitchen cabinet @next
        ({_UPPER}, {_WORKTOP}, 35% kitchen counter @top), refrigerator @next (35% kitchen cabinet|box @above),
        55% table|dining table|round table @open (2-5 chair @around, 40% 1-3 bowl|cup|plate|bottle @on),
        25% kitchen island|counter @open (2-4 stool @front), {_BINS}, 40% 1-2 window @wall, 30% 1-2 towel @wall,
        30% door @wall, 20% shelf @wall ({_SHELVED})""",
    ),
    "living room": _plan(
        10, 4.0, 6.8,
        f"""{_OPENINGS}, couch @wall ({_SOFA}, 85% {_COFFEE_TABLE}, {_END_TABLES}, 45% 1-3 picture @above),
        40% couch @open ({_SOFA}), 75% tv stand|cabinet @wall (tv @on, 25% 2-2 speaker @beside),
        65% 1-3 armchair|sofa chair|chair @open (35% pillow @back, 20% ottoman @ahead),
        50% 1-3 bookshelf|shelf|cabinet @row ({_SHELVED}), 15% fireplace|piano @wall, 45% 1-2 floor lamp @corner,
        35% 1-3 plant @corner, 30% table|dining table @open (2-4 chair @around), 15% desk @wall ({_STUDY_DESK}),
        {_PICTURES}, 20% 1-3 shoes|box|backpack @row""",
    ),
    "dining room": _plan(
        3, 3.6, 5.5,
        f"""{_OPENINGS}, dining table @middle (4-8 chair @around, 60% 1-4 plate|cup|bowl|bottle @on),
        70% 1-2 cabinet|dresser|shelf @wall (40% lamp|potted plant|bowl @on, 30% mirror|picture @above),
        30% 1-2 chair @row, 40% 1-2 plant|floor lamp @corner, {_PICTURES}, 25% clock @wall, 30% trash can @corner""",
    ),
    "lounge": _plan(
        7, 5.0, 8.5,
        f"""{_OPENINGS}, 70% 1-3 couch @wall (35% 1-3 pillow @back, 55% {_COFFEE_TABLE}, {_END_TABLES}),
        70% 1-2 coffee table|round table @open (2-4 armchair|sofa chair @ring),
        55% 1-3 round table|table @open (2-4 chair @around), 40% 2-4 armchair|chair|ottoman|stool @row,
        {_BINS}, {_PICTURES}, 30% 1-3 plant|floor lamp @corner, 25% wall tv|bulletin board @wall, 20% 1-2 column @open,
        15% 1-2 vending machine|water cooler @row""",
    ),
    "office": _plan(
        10, 3.2, 6.0,
        f"""{_OPENINGS}, 1-3 desk|desk|desk|table @row ({_WORKPLACE}), 35% desk @open ({_WORKPLACE}),
        60% 1-3 file cabinet|file cabinet|cabinet @row (25% printer|box|potted plant|books @on),
        55% 1-3 bookshelf|bookshelf|shelf @row ({_SHELVED}), 55% {_BOARDS}, 45% 1-3 chair|office chair @loose,
        20% round table|table @open (1-3 chair @around), 12% couch @wall, {_BINS}, {_BOXES}, {_PICTURES},
        20% 1-2 cabinets @row, 25% 1-2 backpack @loose""",
    ),
    "computer lab": _plan(
        4, 5.0, 8.0,
        f"""{_OPENINGS}, 50% long table @middle (3-6 office chair|chair @around, 2-5 monitor @back),
        3-6 desk|table @row (office chair|office chair|chair @front, {_COMPUTER}), 50% {_BOARDS}, {_BINS},
        35% 1-2 cabinet|file cabinet @row (50% printer @on), {_BOXES}""",
    ),
    "meeting room": _plan(
        8, 4.0, 7.0,
        f"""{_OPENINGS}, long table|long table|table @middle (4-10 chair|office chair @around,
        30% telephone|laptop|paper @on), 45% 1-4 chair|office chair @row, 85% {_BOARDS},
        45% wall tv|projector screen @wall, 45% 1-2 table|cabinet @wall (25% monitor|box|telephone @on), {_BINS},
        {_PICTURES}, 20% clock @wall, 20% 1-2 plant @corner""",
    ),
    "classroom": _plan(
        5, 5.5, 8.5,
        f"""{_OPENINGS}, {_BOARDS}, 3-6 table|table|desk @grid (1-3 chair @front), 40% podium|desk @open,
        35% 2-5 chair @row, 30% projector screen|bulletin board @wall, 35% 1-2 cabinet|bookshelf @row ({_SHELVED}),
        {_BINS}, 30% clock @wall, 20% 1-3 backpack @loose""",
    ),
    "library": _plan(
        3, 5.0, 8.0,
        f"""{_OPENINGS}, 2-5 bookshelf @row (50% 1-3 books @in), 55% 2-4 bookshelf @grid,
        1-3 table|round table|desk @open (1-4 chair @around, 30% 1-2 book|lamp|monitor @on),
        35% 1-3 armchair @row, 20% cart|stool @loose, {_BINS}, {_PICTURES}""",
    ),
    "laundry room": _plan(
        3, 2.6, 5.0,
        f"""{_DOORS}, 1-4 washing machine @row (30% laundry detergent|laundry basket @on,
        25% cabinets|wall shelf @above),
        1-3 clothes dryer @next (30% clothes dryer|clothes @on), 45% sink @next, 45% table|counter @wall
        (40% 1-2 towel|clothes @on), 55% 1-3 laundry basket|laundry hamper @loose, 25% ironing board @wall,
        30% shelf|cabinet @wall (1-3 bottle|box @in), 30% window @wall, 25% 1-2 chair @row, {_BINS}""",
    ),
    "copy room": _plan(
        4, 2.8, 5.0,
        f"""{_DOORS}, 1-2 copier @wall, 1-3 counter|cabinet|table @row (60% 1-2 printer|paper cutter|paper|box @on,
        55% cabinets|wall shelf @above), 1-3 recycling bin|trash can @row, {_BINS}, {_BOXES},
        40% 1-2 shelf|file cabinet @row ({_SHELVED}), 35% bulletin board|sign @wall, 25% window @wall,
        20% chair @loose""",
    ),
    "storage room": _plan(
        3, 2.4, 4.6,
        f"""door @wall, 2-4 shelf|shelf|cabinet @row (1-3 box|storage bin|crate|bag @in, 35% 1-2 box @on),
        2-4 box @row (45% box @on), 40% 1-3 bucket|suitcase|storage bin @loose, 40% ladder|vacuum cleaner|cart @wall,
        30% 1-3 chair @row, 30% 1-3 coat @row, {_BINS}""",
    ),
    "garage": _plan(
        2, 5.2, 7.5,
        f"""{_DOORS}, 70% car @middle, workbench @wall (1-2 toolbox|box|bottle @on, 40% stool @front,
        40% cabinets|wall shelf @above), 1-3 shelf|cabinet @row (1-3 box|storage bin|bucket @in), 60% 1-2 bicycle @wall,
        50% ladder @wall, {_BOXES}, {_BINS}, 30% 1-2 ball|bucket @loose, 40% window @wall""",
    ),
    "hallway": _plan(
        2, 2.0, 7.0,
        f"""2-5 door @wall (35% doorframe @same, 20% sign|light switch @beside), {_WINDOWS}, {_PICTURES}, {_BINS},
        45% 1-2 bench|table|cabinet @wall (25% mirror @above), 35% 2-4 shoes|chair @row, 30% coat rack|plant @corner,
        30% 1-3 coat @row, 30% fire extinguisher|bulletin board @wall, 25% 1-2 rug @loose""",
    ),
}  # fmt: skip
