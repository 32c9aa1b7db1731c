"""Requests of somebody who stands in the room: in front of me, on my left, the nearest one."""

import numpy as np

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.synthetic.descriptions import Mention
from dataset_scripts.synthetic.everyday import fitting, subjects
from dataset_scripts.synthetic.everyday.conditions import Condition, condition
from dataset_scripts.synthetic.everyday.nearest import clear_leaders
from dataset_scripts.synthetic.everyday.request import Request, Setting
from modeling_cot3dref.scenes.box_geometry import box_distances, rightward

WAYS: dict[str, float] = {"ahead": 13, "faced": 6, "behind_speaker": 13, "speakers_left": 10, "speakers_right": 10}
WAYS |= {"nearest_speaker": 8, "furthest_speaker": 3.5, "beside_speaker": 3, "seen": 13, "side_of": 16}
BEARINGS = {"ahead": 0, "speakers_right": 90, "behind_speaker": 180, "speakers_left": -90}
# Degrees off a direction within which anyone would agree, and beyond which nobody would.
SURELY_WITHIN, SURELY_BEYOND = 40, 70
ARMS_LENGTH = 0.7
UNIQUE_SHARE = 0.15
STANDING_TRIES, TARGET_TRIES = 10, 8


class Speaker:
    """Stands at `viewpoint` in the setting's room. Directions are about that room, and distances about the home."""

    def __init__(self, setting: Setting) -> None:
        self._setting, self._scope = setting, setting.scope
        self.viewpoint = x, y, heading = self._take_a_stand()
        self._view = np.array([np.cos(heading), np.sin(heading)])
        boxes = self._scope.boxes
        offsets = boxes[:, :2] - (x, y)
        self._rightward = rightward(offsets, self._view)
        self._bearings = np.degrees(np.arctan2(self._rightward, offsets @ self._view))
        gaps = np.linalg.norm((np.abs(offsets) - boxes[:, 3:5] / 2).clip(min=0), axis=-1)
        self._distances = np.stack([gaps, np.linalg.norm(offsets, axis=-1)])
        self._is_here = np.array([object_id in setting.room.scene for object_id in self._scope.scene.object_ids])
        self._named = [position for position in self._scope.named if self._is_here[position]]

    def request(self) -> Request | None:
        rng = self._setting.rng
        way = rng.choices(list(WAYS), list(WAYS.values()))[0]
        directed = self._direction(way) if way in (*BEARINGS, "faced", "beside_speaker") else None
        named = [position for position in self._named if not directed or position in directed.sure]
        if way in ("seen", "side_of"):
            named = [position for position in named if abs(self._bearings[position]) < SURELY_BEYOND]
        tried = rng.sample(named, min(len(named), TARGET_TRIES))
        return next(filter(None, (self._request_for(position, way, directed) for position in tried)), None)

    def _request_for(self, position: int, way: str, directed: Condition | None) -> Request | None:
        setting, scope, rng = self._setting, self._scope, self._setting.rng
        form = rng.random()
        trait = subjects.pick_trait(scope.labels[position], rng) if form < 0.08 else None
        target = subjects.by_trait(scope, trait, rng) if trait else subjects.by_name(scope, position, rng)
        if form > 0.85 and way not in ("seen", "side_of"):
            target = subjects.anything(scope, rng)
        if target is None or (len(target.rivals) == 1 and rng.random() > UNIQUE_SHARE):
            return None
        said = directed or (self._side_of(position) if way == "side_of" else self._extreme(way, target))
        singular = not directed or way == "faced" or rng.random() < 0.9
        if said is None or not fitting.narrow(setting, scope, target, [said], singular):
            return None
        if singular and len(target.candidates) > 1 and rng.random() < 0.85:
            return None
        target.candidates = tuple(sorted(target.candidates, key=self._distances[0].__getitem__))
        if not directed or way == "faced":
            subjects.make_definite(target)
            target.determiner = "the"
        fitting.determine(setting, target, singular)
        return Request(said.clue.name, scope, target)

    def _take_a_stand(self) -> tuple[float, float, float]:
        room, rng = self._setting.room, self._setting.rng
        furniture = room.boxes[[position for position in room.things if position in self._setting.conditions.standing]]
        for _ in range(STANDING_TRIES):
            shares = [rng.uniform(-0.45, 0.45), rng.uniform(-0.45, 0.45)]
            if rng.random() < 0.25:
                shares[rng.randrange(2)] = rng.choice((-1, 1)) * rng.uniform(0.45, 0.52)
            spot = room.box[:2] + room.box[3:5] * shares
            if not (np.abs(furniture[:, :2] - spot) < furniture[:, 3:5] / 2).all(-1).any():
                break
        heading = rng.uniform(-np.pi, np.pi)
        if rng.random() < 0.45:
            towards = room.boxes[list(room.labelled(room.labels[rng.choice(room.named)])), :2].mean(0) - spot
            heading = float(np.arctan2(towards[1], towards[0])) + rng.gauss(0, 0.12)
        return round(float(spot[0]), 3), round(float(spot[1]), 3), round(heading, 3)

    def _direction(self, way: str) -> Condition:
        gaps = self._distances[0]
        off = np.abs((self._bearings - BEARINGS.get(way, 0) + 180) % 360 - 180)
        if way == "beside_speaker":
            sure, possible = gaps < ARMS_LENGTH, gaps < 2 * ARMS_LENGTH
        elif way == "faced":
            sure, possible = (off < 15) & (gaps > 0.2), (off < 38) | (gaps < 0.2)
        else:
            # Or else it is the only one on that side at all.
            within, beyond = (SURELY_WITHIN, SURELY_BEYOND) if self._setting.rng.random() < 0.7 else (65, 95)
            sure, possible = (off < within) & (gaps > 0.15), (off < beyond) | (gaps < 0.15)
        return condition(way, (sure & self._is_here, possible & self._is_here))

    def _extreme(self, way: str, target: Mention) -> Condition | None:
        rivals = target.rivals
        if way == "seen":
            side, sign = self._setting.rng.choice((("left", 1), ("right", -1)))
            rivals, way = tuple(rival for rival in rivals if self._is_here[rival]), f"seen_{side}most"
            bearings = self._bearings[list(rivals)]
            if not rivals or np.abs(bearings).max() > 85:
                return None
            # A lead of 0.3 in the second row is 6 degrees.
            measures = sign * np.stack([self._rightward[list(rivals)], bearings / 20])
        else:
            measures = self._distances[:, list(rivals)] * (1 if way == "nearest_speaker" else -1)
        mask = np.zeros(len(self._is_here), dtype=bool)
        mask[list(clear_leaders(rivals, measures, 1))] = True
        return condition(way, (mask & self._is_here, mask))

    def _side_of(self, position: int) -> Condition | None:
        scope, rng = self._scope, self._setting.rng
        gaps = box_distances(scope.boxes, scope.boxes[position])
        in_view = self._is_here & (np.abs(self._bearings) < 60)
        around = [other for other in self._named if in_view[other] and gaps[other] < 1.2 and other != position]
        around = [other for other in around if len(scope.labelled(scope.labels[other])) == 1]
        if not around:
            return None
        centre = rng.choice(around)
        anchor = subjects.by_name(scope, centre, rng)
        name, sign = ("right_of", 1) if self._rightward[position] > self._rightward[centre] else ("left_of", -1)
        scores = spatial.VIEW_RELATIONS[name](scope.boxes, scope.boxes[centre], self._view)
        near = box_distances(scope.boxes, scope.boxes[centre]) < 1.2
        sure = spatial.holds(scores) & near & (sign * (self._bearings - self._bearings[centre]) > 3) & self._is_here
        possible = (sign * (self._rightward - self._rightward[centre]) > 0) & self._is_here
        return condition(name, (sure, possible), [anchor]) if len(anchor.rivals) == 1 else None
