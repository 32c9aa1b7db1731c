"""Behaviour checks of plain geometry, the speaker's place, rooms and large scenes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from behaviour_cases import Case, Outcomes, Rows, accuracy_of, classes_of, clear_classes, sample

from dataset_scripts.lexicon import might_mean
from dataset_scripts.synthetic.rooms.homes import join_rooms
from modeling_cot3dref import GroundingPipeline, Scene
from modeling_cot3dref.scenes.box_geometry import box_distances, centre_distances, lower_corners, rightward
from modeling_cot3dref.scenes.scene import class_name

LEAD = 0.3
NEAREST, FARTHEST = ("closest to", "nearest to", "nearest"), ("farthest from", "furthest from", "furthest away from")
SIDES = {"in front of me": (1, 0), "behind me": (-1, 0), "on my right": (0, 1), "to my left": (0, -1)}
# A scan is of one of these kinds if it has that furniture and no other kind's.
ROOM_FURNITURE = {
    "bathroom": {"toilet", "bathtub", "shower"},
    "kitchen": {"stove", "kitchen cabinet", "kitchen cabinets", "kitchen counter"},
    "bedroom": {"bed"},
    "living room": {"couch"},
    "office": {"monitor"},
}
HOMES = 60


def _leader(*distances: np.ndarray) -> int | None:
    """The candidate that has the least of every measure, by `LEAD`."""
    leaders = {int(values.argmin()) if np.diff(np.sort(values))[0] >= LEAD else None for values in distances}
    return leaders.pop() if len(leaders) == 1 else None


def distances(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """The anchor is the only one of its kind, and the answer leads both by its box's gap and by its centre."""
    for sign, words in ((1, NEAREST), (-1, FARTHEST)):
        cases: list[Case] = []
        for scene in scenes:
            boxes = scene.aligned_boxes
            for (name, group), (anchor, anchors) in product(clear_classes(scene).items(), repeat=2):
                if len(group) > 1 and len(anchors) == 1:
                    both = (
                        sign * measure(boxes[group], boxes[anchors]) for measure in (box_distances, centre_distances)
                    )
                    if (best := _leader(*both)) is not None:
                        text = f"the {name} {words[rng.integers(3)]} the {anchor}"
                        cases.append(({"scene": scene, "text": text}, group[best]))
        yield f"the X {words[0]} the Y", accuracy_of(ground, sample(cases, rng, 1000))


def speaker(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """One object of the class lies within 35 degrees of the side asked for, and no other within 80."""
    sides: list[Case] = []
    nearest: list[Case] = []
    for scene, _ in product(scenes, range(2)):
        pose = [*rng.uniform(scene.boxes[:, :2].min(0), scene.boxes[:, :2].max(0)), rng.uniform(0, 2 * np.pi)]
        heading, query = np.array([np.cos(pose[2]), np.sin(pose[2])]), {"scene": scene, "viewpoint": pose}
        for name, group in clear_classes(scene).items():
            offsets = scene.boxes[group, :2] - pose[:2]
            reach = np.linalg.norm(offsets, axis=1)
            if len(group) < 2 or reach.min() < 0.4:
                continue
            for words, side in SIDES.items():
                cosines = np.stack([offsets @ heading, rightward(offsets, heading)], axis=1) @ side / reach
                if cosines.max() > np.cos(np.radians(35)) and (cosines > np.cos(np.radians(80))).sum() == 1:
                    sides.append((query | {"text": f"the {name} {words}"}, group[cosines.argmax()]))
            gaps = np.linalg.norm((np.abs(offsets) - scene.aligned_boxes[group, 3:5] / 2).clip(min=0), axis=1)
            if (best := _leader(reach, gaps)) is not None:
                nearest.append((query | {"text": f"the {name} closest to me"}, group[best]))
    yield "in front of me, behind me, on my right, to my left", accuracy_of(ground, sample(sides, rng))
    yield "closest to me", accuracy_of(ground, sample(nearest, rng))


def named_rooms(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """The room asked for has one X, and another room has one too. Single rooms are first joined into homes."""
    homes = [scene for scene in scenes if scene.rooms] or _homes(scenes, rng)
    cases: list[Case] = []
    for home in homes:
        rooms, groups = np.array([class_name(room) for room in home.rooms or ()]), classes_of(home)
        for name, group in groups.items():
            kin = [position for other in groups if might_mean(name, other) for position in groups[other]]
            for position in group if len(set(rooms[group])) > 1 else ():
                if (rooms[kin] == rooms[position]).sum() == 1:
                    cases.append(({"scene": home, "text": f"the {name} in the {rooms[position]}"}, position))
    cases, unnamed = sample(cases, rng), {home: replace(home, rooms=None) for home in homes}
    yield "the X in the ROOM, with a room column", accuracy_of(ground, cases)
    yield "the same, without", accuracy_of(ground, [(q | {"scene": unnamed[q["scene"]]}, at) for q, at in cases])


def _homes(scenes: Sequence[Scene], rng: np.random.Generator) -> list[Scene]:
    by_kind = defaultdict(list)
    for scene in scenes:
        kinds = [kind for kind, furniture in ROOM_FURNITURE.items() if not furniture.isdisjoint(scene.labels)]
        if len(kinds) == 1:
            by_kind[kinds[0]].append(scene)
    plans = (sample(list(by_kind), rng, 4) for _ in range(HOMES * (len(by_kind) > 1)))
    return [join_rooms([sample(by_kind[kind], rng, 1)[0] for kind in plan], rng, names=plan) for plan in plans]


def large_scenes(ground: GroundingPipeline, rows: Rows, rng: np.random.Generator) -> Outcomes:
    """Other rooms lose what the target's label might mean, or the sentence would have several answers."""
    rows = rows[:600]
    scenes = list(dict.fromkeys(scene for scene, _ in rows))

    def accuracy_in(change: Callable[[Scene, str], Scene]) -> list[bool]:
        keys = [(scene, row["target_label"]) for scene, row in rows]
        changed = {key: change(*key) for key in dict.fromkeys(keys)}
        queries = [{"scene": changed[key], "text": row["utterance"]} for key, (_, row) in zip(keys, rows, strict=True)]
        targets = [scene.index_of(row["target_id"]) for scene, row in rows]
        return accuracy_of(ground, list(zip(queries, targets, strict=True)))

    def others(scene: Scene, label: str, count: int) -> list[Scene]:
        rooms = sample([other for other in scenes if other is not scene], rng, count)
        return [room.select([n for n, its in enumerate(room.labels) if not might_mean(label, its)]) for room in rooms]

    def upstairs(scene: Scene, label: str) -> Scene:
        below = others(scene, label, 1)[0]
        shift = [
            *(scene.boxes.mean(0) - below.boxes.mean(0))[:2],
            lower_corners(scene.boxes)[:, 2].min() - 3.2,
            0,
            0,
            0,
        ]
        return replace(join_rooms([scene, below], rng), boxes=np.vstack([scene.boxes, below.boxes + shift]))

    def with_stray(scene: Scene, _: str) -> Scene:
        stray = Scene((0,), ("object",), np.array([[100, 20, 0.2, 0.4, 0.4, 0.4]]))
        return replace(join_rooms([scene, stray], rng), boxes=np.vstack([scene.boxes, stray.boxes]))

    yield "accuracy in the room alone", accuracy_in(lambda scene, _: scene)
    yield "among 9 other rooms", accuracy_in(lambda scene, label: join_rooms([scene, *others(scene, label, 9)], rng))
    yield "upstairs from another room", accuracy_in(upstairs)
    yield "with a stray box 100 m off", accuracy_in(with_stray)
