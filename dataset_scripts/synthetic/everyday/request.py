"""What one sentence is to say, and what its maker has to work with."""

import random
from dataclasses import dataclass
from typing import Literal

from dataset_scripts.synthetic.descriptions import Describer, Mention
from dataset_scripts.synthetic.everyday.conditions import Conditions
from dataset_scripts.synthetic.home_facts import HomeFacts, Place
from dataset_scripts.synthetic.inventory import Inventory
from dataset_scripts.synthetic.room_facts import RoomFacts


@dataclass
class Request:
    """
    Attributes:
        kind: The sentence's `reference_type`.
        inventory: What the positions of the mentions count in.
        is_brief: Whether it is a plain noun phrase, unless the speaker wraps it in more.
    """

    kind: str
    inventory: Inventory
    target: Mention
    absence: Literal["kind", "relation"] | None = None
    is_brief: bool = True


@dataclass
class Setting:
    """
    Attributes:
        room: The room that the speaker thinks of; `conditions` and `describer` are about it.
        place: The part of the home that the sentence names, if any.
        scope: Everything in that part, or else in the home.
    """

    home: HomeFacts
    room: RoomFacts
    conditions: Conditions
    describer: Describer
    place: Place | None
    scope: Inventory
    rng: random.Random

    @property
    def whole(self) -> Inventory:
        return self.home.inventory(self.home.everywhere)
