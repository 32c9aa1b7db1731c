"""How often each kind of request is made, and in which room."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from dataset_scripts.synthetic.descriptions import Describer
from dataset_scripts.synthetic.everyday import fitting, nearest, unfitting
from dataset_scripts.synthetic.everyday.conditions import Conditions
from dataset_scripts.synthetic.everyday.request import Request, Setting
from dataset_scripts.synthetic.everyday.speaker import Speaker
from dataset_scripts.synthetic.home_facts import HomeFacts, Place
from dataset_scripts.synthetic.language.nouns import own_names

Maker = Callable[[Setting], Request | None]

ATTEMPTS = 14
SENTENCES_PER_ROOM = 30  # Working out a room costs as much as this many sentences, so a few speak of few rooms.
PLACE_SHARE = 0.5
ACROSS_ROOMS_SHARE = 0.15  # of a home's sentences, besides the usual share of nearest and farthest
OWN_NAME_SHARE = 0.17
ORDINARY_SHARE = 0.25


def described(setting: Setting) -> Request | None:
    """As the benchmarks' sentences are: one target among its classmates, by any clue."""
    target = setting.describer.describe_any()
    return Request(target.deciding_clue, setting.room, target, is_brief=False) if target else None


def _several(maker: Callable[..., Request | None]) -> Maker:
    return partial(maker, several=True)


# In percent of all sentences; the rest come with a viewpoint.
MAKERS: dict[Maker, float] = {
    described: 9.5,
    fitting.bare_name: 5,
    fitting.with_relation: 12,
    fitting.with_color: 5.5,
    fitting.the_other_one: 0.8,
    nearest.by_distance: 10,
    fitting.with_trait: 10.5,
    fitting.without_noun: 5.5,
    _several(fitting.bare_name): 4,
    _several(fitting.with_relation): 3.5,
    _several(fitting.with_color): 1.2,
    _several(nearest.by_distance): 1,
    _several(fitting.with_trait): 2.5,
    _several(fitting.without_noun): 1.5,
    unfitting.absent_kind: 3.7,
    unfitting.false_relation: 8.5,
    unfitting.missing_anchor: 3.8,
    unfitting.wrong_color: 4,
}
_VIEW_INDEPENDENT: list[Maker] = [fitting.bare_name, fitting.with_relation, nearest.by_distance, fitting.with_trait]


class Mix:
    """Makes the requests about one scene."""

    def __init__(self, home: HomeFacts, count: int, rng: random.Random) -> None:
        self._home, self._rng = home, rng
        self._settings: dict[str, Setting] = {}
        for name in rng.sample(home.names, len(home.names)):
            if len(self._settings) < max(2, count // SENTENCES_PER_ROOM) and (room := home.room(name)).named:
                describer, whole = Describer(room, rng), home.inventory(home.everywhere)
                self._settings[name] = Setting(home, room, Conditions(room, rng), describer, None, whole, rng)
        self._names = list(self._settings)
        self._is_numbered = any(map(own_names, home.inventory(home.everywhere).scene.labels))

    def __bool__(self) -> bool:
        return bool(self._names)

    def next_request(self) -> tuple[Request, Place | None] | None:
        rng = self._rng
        if len(self._home.names) > 1 and rng.random() < ACROSS_ROOMS_SHARE:
            return self.make(nearest.by_distance)
        own_name = self._is_numbered and rng.random() < OWN_NAME_SHARE
        maker = fitting.with_own_name if own_name else rng.choices(list(MAKERS), list(MAKERS.values()))[0]
        return self.make(maker, names_place=len(self._home.names) > 1 and rng.random() < PLACE_SHARE)

    def make(self, maker: Maker, names_place: bool = False) -> tuple[Request, Place | None] | None:
        """Trying again keeps the kinds that are hard to make from being rare."""
        home = self._home
        for _ in range(ATTEMPTS):
            name = self._rng.choice(self._names)
            setting = self._settings[name]
            place = home.place_for(name, self._rng) if names_place else None
            if place:
                setting = replace(setting, place=place, scope=home.inventory(place.rooms))
            request = maker(setting)
            rooms = place.rooms if place else home.everywhere
            if request and (request.inventory is not setting.room or home.is_confined(request.target, name, rooms)):
                return request, place
        return None

    def from_one_viewpoint(self, attempts: int) -> tuple[tuple[float, float, float], Iterator[Request]]:
        speaker = Speaker(self._settings[self._rng.choice(self._names)])
        return speaker.viewpoint, self._requests_of(speaker, attempts)

    def _requests_of(self, speaker: Speaker, attempts: int) -> Iterator[Request]:
        for _ in range(attempts):
            if self._rng.random() < ORDINARY_SHARE:
                made = self.make(self._rng.choice(_VIEW_INDEPENDENT))
                request = made and made[0]
            else:
                request = next(filter(None, (speaker.request() for _ in range(ATTEMPTS))), None)
            if request:
                yield request
