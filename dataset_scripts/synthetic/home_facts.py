"""The rooms and storeys of a scene, the ways to name them, and whether a description points into one room alone."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.inventory import Inventory
from dataset_scripts.synthetic.language import room_words
from dataset_scripts.synthetic.room_facts import RoomFacts
from modeling_cot3dref.scenes.box_geometry import lower_corners
from modeling_cot3dref.scenes.scene import Scene, class_name, normalize_label

LOWEST_STOREY = 1.8
STOREY_SHARE = 0.3
OWN_NAME_SHARE = 0.5

Rooms = frozenset[str]


class Place(NamedTuple):
    """The part of a home that a sentence names.

    Attributes:
        rooms: All the rooms that the words could mean.
        before: What may stand before a noun, if anything: "the kitchen table".
        after: A template for what may follow it, in which `ROOM` stands for `name`.
    """

    rooms: Rooms
    before: str
    after: str
    name: str = ""


class HomeFacts:
    """A scene without `rooms` is a home of one room that has no name."""

    def __init__(self, scene: Scene, knows_room_names: bool = True) -> None:
        self._scene, self._knows_room_names = scene, knows_room_names
        self._room_of = scene.rooms or ("",) * len(scene)
        self._members: dict[str, list[int]] = defaultdict(list)
        for position, room in enumerate(self._room_of):
            self._members[room].append(position)
        self.names = list(self._members)
        self.everywhere = frozenset(self.names)
        self._inventories: dict[Rooms, Inventory] = {}
        self._rooms: dict[str, RoomFacts] = {}
        self._words = {room: _words_for(room) for room in self.names}
        self._storeys = self._find_storeys()
        self.storey_count = max(self._storeys.values()) + 1

    def room(self, name: str) -> RoomFacts:
        if name not in self._rooms:
            self._rooms[name] = RoomFacts(self._part(frozenset({name})))
        return self._rooms[name]

    def inventory(self, rooms: Rooms) -> Inventory:
        if len(rooms) == 1:
            return self.room(*rooms)
        if rooms not in self._inventories:
            self._inventories[rooms] = Inventory(self._part(rooms))
        return self._inventories[rooms]

    def storey_of(self, room: str) -> int:
        return self._storeys[room]

    def place_for(self, room: str, rng: random.Random) -> Place | None:
        """Some words for a part of the home that holds this room."""
        storey = self._storey_place(room, rng) if self.storey_count > 1 and rng.random() < STOREY_SHARE else None
        if storey and (not storey.before or rng.random() < 0.6):
            return storey
        words, own = self._words[room], normalize_label(room)
        if self._knows_room_names and own and own not in words and (not words or rng.random() < OWN_NAME_SHARE):
            rooms = frozenset(other for other in self.names if f" {normalize_label(other)}".endswith(f" {own}"))
            rooms |= {other for other in self.names if class_name(other) == own}
            has_article = class_name(room) == own and "'" not in own
            return Place(rooms, "", "in the ROOM" if has_article else "in ROOM", rng.choice((own, own, own, room)))
        if not words:
            return storey
        word = own if own in words[1:] and self._knows_room_names and rng.random() < 0.3 else rng.choice(words)
        rooms = frozenset(other for other in self.names if word in self._words[other])
        if storey:
            return Place(rooms & storey.rooms, "", "in the ROOM", f"{storey.before} {word}")
        return Place(rooms, word, "{in|in|in|in|in|in|in|in|inside|over in} the ROOM", word)

    def is_confined(self, target: Mention, room: str, rooms: Rooms) -> bool:
        """Whether a description that was made within `room` could be about no other of the `rooms`."""
        if len(rooms) == 1:
            return True
        # "The largest desk" is another one if a larger stands next door.
        compared = (step for step in target.anchors() if not all(clue.is_local for clue, _ in step.statements))
        return all(self._rooms_for(step) & rooms <= {room} for step in (target, *compared))

    def _rooms_for(self, mention: Mention) -> Rooms:
        """The rooms that hold something of its kind, and of the kinds said to be around it."""
        whole = self.inventory(self.everywhere)
        if mention.form == "own name":
            return frozenset({self._room_of[self._scene.labels.index(mention.label)]})
        rooms = frozenset(self._room_of[position] for position in whole.read(mention.noun).possible)
        around = (anchor for clue, anchors in mention.statements if clue.is_local for anchor in anchors)
        return rooms.intersection(*(self._rooms_for(anchor) for anchor in around if anchor.candidates))

    def _part(self, rooms: Rooms) -> Scene:
        if rooms == self.everywhere:
            return self._scene
        return self._scene.select(sorted(position for room in rooms for position in self._members[room]))

    def _find_storeys(self) -> dict[str, int]:
        bottoms = lower_corners(self._scene.aligned_boxes)[:, 2]
        levels = {room: bottoms[members].min() for room, members in self._members.items()}
        rising = sorted(levels, key=levels.__getitem__)
        steps = np.diff([levels[room] for room in rising], prepend=levels[rising[0]]) > LOWEST_STOREY
        return dict(zip(rising, steps.cumsum().tolist(), strict=True))

    def _storey_place(self, room: str, rng: random.Random) -> Place:
        storey, top = self._storeys[room], self.storey_count - 1
        options = [(room_words.UPSTAIRS, range(1, top + 1))] if storey else [(room_words.BOTTOM_STOREY, range(1))]
        own = range(storey, storey + 1)
        if storey == top:
            options.append((room_words.TOP_STOREY, own))
        if top == 1:
            options += [(room_words.SECOND_OF_TWO if storey else room_words.DOWNSTAIRS, own)] * 2
        if (storey, top) == (1, 2):
            options.append((room_words.MIDDLE_STOREY, own))
        words, storeys = rng.choice(options)
        return Place(frozenset(other for other in self.names if self._storeys[other] in storeys), *words)


def _words_for(room: str) -> list[str]:
    kinds = [kind for kind in room_words.ROOM_WORDS if f" {class_name(room)}".endswith(f" {kind}")]
    return room_words.ROOM_WORDS[max(kinds, key=len)].split("|") if kinds else []
