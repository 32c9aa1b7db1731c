"""What each kind of generated room holds, and where."""

from dataclasses import dataclass
from typing import Literal

Place = Literal["wall", "open", "on", "head", "inside", "front", "around", "beside", "above"]


@dataclass(frozen=True)
class Item:
    """Between `fewest` and `most` objects of a class. Apart from wall and open, a place refers to the parent item."""

    label: str
    place: Place
    fewest: int = 1
    most: int = 1
    children: tuple["Item", ...] = ()
    paint: str | None = None


@dataclass(frozen=True)
class Plan:
    """Items are placed in order, as far as they fit. `side` is the range of each side of the room, in metres."""

    side: tuple[float, float]
    items: tuple[Item, ...]


_DOOR = Item("door", "wall")
_OPENINGS = (Item("door", "wall", 1, 2), Item("window", "wall", 1, 3))
_CLUTTER = (Item("trash can", "wall", 1, 3), Item("picture", "wall", 0, 3), Item("plant", "wall", 0, 2))
_BOOKSHELVES = Item("bookshelf", "wall", 1, 3, (Item("books", "inside", 0, 3), Item("box", "on", 0, 2)))
_DINING = (Item("chair", "around", 3, 6), Item("cup", "on", 0, 2), Item("bottle", "on", 0, 2))
_WORKPLACE = (
    Item("office chair", "front"),
    Item("monitor", "on", 1, 2),
    Item("keyboard", "on", 0, 1),
    Item("lamp", "on", 0, 1),
    Item("cup", "on", 0, 1),
)
_LAMP = (Item("lamp", "on", 0, 1),)

ROOM_PLANS = {
    "office": Plan(
        (5.0, 7.5),
        (
            *_OPENINGS,
            Item("desk", "wall", 2, 4, _WORKPLACE),
            Item("table", "open", 0, 1, _DINING),
            _BOOKSHELVES,
            Item("file cabinet", "wall", 1, 3, (Item("printer", "on", 0, 1),)),
            Item("whiteboard", "wall", 0, 2),
            *_CLUTTER,
        ),
    ),
    "bedroom": Plan(
        (4.5, 6.0),
        (
            *_OPENINGS,
            Item(
                "bed",
                "wall",
                1,
                2,
                (
                    Item("pillow", "head", 1, 3),
                    Item("nightstand", "beside", 1, 2, _LAMP),
                    Item("picture", "above", 0, 1),
                ),
            ),
            Item("dresser", "wall", 1, 2, (Item("mirror", "above", 0, 1), Item("box", "on", 0, 2))),
            Item("desk", "wall", 0, 1, (Item("chair", "front"), *_LAMP)),
            Item("backpack", "wall", 0, 2),
            *_CLUTTER,
        ),
    ),
    "living room": Plan(
        (5.0, 7.0),
        (
            *_OPENINGS,
            Item(
                "couch",
                "wall",
                1,
                2,
                (
                    Item("pillow", "on", 1, 3),
                    Item("coffee table", "front", 1, 1, (Item("cup", "on", 0, 2),)),
                    Item("end table", "beside", 0, 2, _LAMP),
                    Item("picture", "above", 0, 2),
                ),
            ),
            Item("cabinet", "wall", 1, 1, (Item("tv", "on"),)),
            Item("armchair", "open", 1, 3, (Item("pillow", "on", 0, 1),)),
            _BOOKSHELVES,
            *_CLUTTER,
        ),
    ),
    "kitchen": Plan(
        (4.5, 6.0),
        (
            *_OPENINGS,
            Item("refrigerator", "wall"),
            Item("stove", "wall"),
            Item("sink", "wall"),
            Item("kitchen cabinet", "wall", 2, 4, (Item("microwave", "on", 0, 1), Item("bottle", "on", 0, 2))),
            Item("table", "open", 1, 1, _DINING),
            Item("stool", "wall", 0, 3),
            *_CLUTTER,
        ),
    ),
    "bathroom": Plan(
        (2.8, 4.0),
        (
            _DOOR,
            Item("bathtub", "wall"),
            Item("toilet", "wall"),
            Item("sink", "wall", 1, 2, (Item("mirror", "above"),)),
            Item("shelf", "wall", 0, 1, (Item("bottle", "inside", 1, 3),)),
            Item("towel", "wall", 2, 4),
            Item("trash can", "wall", 1, 2),
        ),
    ),
    "classroom": Plan(
        (6.5, 9.0),
        (
            *_OPENINGS,
            Item("whiteboard", "wall", 1, 2),
            Item("table", "open", 2, 4, (Item("chair", "around", 1, 3), Item("books", "on", 0, 1))),
            Item("cabinet", "wall", 0, 2, (Item("box", "on", 0, 2),)),
            Item("backpack", "wall", 0, 3),
            *_CLUTTER,
        ),
    ),
    "study": Plan(
        (5.5, 7.0),
        (
            _DOOR,
            Item("window", "wall", 2, 2),
            Item("bookshelf", "wall", 1, 1, (Item("box", "on", 2, 2, paint="red"), Item("chair", "front"))),
            Item("bookshelf", "wall", 1, 1, (Item("books", "inside", 2, 2), Item("chair", "front"))),
            Item("desk", "wall", 1, 1, (Item("chair", "front"), Item("monitor", "on"), Item("lamp", "on"))),
            Item(
                "couch",
                "wall",
                1,
                1,
                (
                    Item("pillow", "on", paint="blue"),
                    Item("pillow", "on", paint="yellow"),
                    Item("end table", "beside", 1, 1, (Item("lamp", "on"),)),
                    Item("picture", "above"),
                ),
            ),
            Item("table", "open", 1, 1, (Item("chair", "around", 2, 2), Item("cup", "on"))),
            Item("trash can", "wall", 2, 2),
            Item("picture", "wall"),
            Item("plant", "wall"),
        ),
    ),
}
