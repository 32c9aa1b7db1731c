"""What accuracy does not show: pins, viewpoints, homes, unfamiliar labels, and saying what is not there.

python benchmarks/behaviour.py --dataset datasets/nr3d-cot
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from behaviour_cases import Outcomes, Rows, accuracy_of, answers, sample
from behaviour_doubt import false_premises, missing_targets
from behaviour_places import distances, large_scenes, named_rooms, speaker

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_model_argument, quiet_libraries
from cot3dref.evaluation.metrics import share
from cot3dref.evaluation.predictions import open_benchmark
from dataset_scripts.lexicon import held_out_names, means, might_mean
from dataset_scripts.synthetic import closest_pair_cases, generate_room
from modeling_cot3dref import GroundingPipeline, Scene, load_scenes
from modeling_cot3dref.scenes.box_geometry import rightward

CASES_PER_SCAN = 16
# None of the new names is a label in ScanNet.
OTHER_NAMES = {
    "couch": "settee",
    "refrigerator": "fridge",
    "trash can": "wastebasket",
    "bookshelf": "bookcase",
    "nightstand": "bedside table",
    "tv": "television",
    "monitor": "computer screen",
    "sink": "washbasin",
    "picture": "wall art",
    "office chair": "swivel chair",
}


def pinning(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    cases = []
    for scene in scenes:
        of_scene = closest_pair_cases(scene)
        cases += [(scene, of_scene[number]) for number in rng.permutation(len(of_scene))[:CASES_PER_SCAN]]
    targets = np.array([case.target_id for _, case in cases])
    queries = [{"scene": scene, "text": case.text} for scene, case in cases]
    free = ground(queries, top_k=0)
    pinned = [query | {"pins": {1: case.anchor_id}} for query, (_, case) in zip(queries, cases, strict=True)]
    yield "pinned: the X closest to that Y", list(answers(ground, pinned) == targets)
    is_same = np.array([result["target"]["object_id"] for result in free]) == targets
    yield "not pinned: the X closest to that Y", list(is_same)
    yield "not pinned, where that Y is the closest to any X", list(is_same[[case.is_closest_pair for _, case in cases]])


def changed_rooms(ground: GroundingPipeline, rows: Rows, rng: np.random.Generator) -> Outcomes:
    def answers_after(change: Callable[[Scene], Scene], part: Rows = rows) -> np.ndarray:
        changed = {scene: change(scene) for scene in dict.fromkeys(scene for scene, _ in part)}
        return answers(ground, [{"scene": changed[scene], "text": row["utterance"]} for scene, row in part])

    def refitted(scene: Scene, angle: float) -> Scene:
        return replace(scene, boxes=scene.turned(angle).aligned_boxes)

    def moved_and_reordered(scene: Scene) -> Scene:
        return replace(scene, boxes=scene.boxes + np.pad(rng.uniform(-100, 100, 3), (0, 3))).select(
            rng.permutation(len(scene))
        )

    def renamed(scene: Scene) -> Scene:
        return replace(scene, labels=tuple(OTHER_NAMES.get(label, label) for label in scene.labels))

    def numbered(scene: Scene) -> Scene:
        style = ("{}_{}", "{}.{:03}", "{} {}", "{}_a1b2c3{:02x}")[rng.integers(4)]
        return replace(scene, labels=tuple(style.format(label.title(), n) for n, label in enumerate(scene.labels)))

    plain, targets = answers_after(lambda scene: scene), np.array([row["target_id"] for _, row in rows])
    quarter_turned = answers_after(lambda scene: refitted(scene, rng.integers(1, 4) * np.pi / 2))
    yield "answers changed by a quarter turn", list(quarter_turned != plain)
    yield "answers changed by moving and renumbering", list(answers_after(moved_and_reordered) != plain)
    yield "accuracy", list(plain == targets)
    for name, turn in (("with yaws", Scene.turned), ("with boxes refitted to the axes", refitted)):
        turned = answers_after(lambda scene, turn=turn: turn(scene, rng.uniform(0, 2 * np.pi)))  # type: ignore[misc]
        yield f"accuracy at any angle, {name}", list(turned == targets)
    yield "accuracy with numbered labels", list(answers_after(numbered) == targets)
    has_other_name = np.array([row["target_label"] in OTHER_NAMES for _, row in rows])
    part = [row for row, kept in zip(rows, has_other_name, strict=True) if kept]
    yield "accuracy on ten classes", list((plain == targets)[has_other_name])
    yield "the same, labelled by other names", list(answers_after(renamed, part) == targets[has_other_name])


def viewpoints(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """Two objects of a class, 0.5 m apart or more, seen from 2.5 m on either side of the line through them."""
    queries, targets = [], []
    for scene in scenes:
        for label in sorted({label for label in scene.labels if scene.labels.count(label) == 2} - {"wall", "floor"}):
            pair = [position for position, other in enumerate(scene.labels) if other == label]
            for first, second in permutations(scene.boxes[pair, :2]):
                if np.linalg.norm(second - first) >= 0.5:
                    heading = np.arctan2(*(second - first)[::-1]) + np.pi / 2 + rng.uniform(-0.4, 0.4)
                    sight = np.array([np.cos(heading), np.sin(heading)])
                    side = int(rng.integers(2))
                    text = f"the {label} on the {('left', 'right')[side]}"
                    viewpoint = [*((first + second) / 2 - 2.5 * sight), heading]
                    queries.append({"scene": scene, "text": text, "viewpoint": viewpoint})
                    targets.append(scene.object_ids[pair[np.argsort(rightward(scene.boxes[pair], sight))[side]]])
    yield "left or right, with the viewpoint", list(answers(ground, queries) == targets)
    yield "left or right, without", list(answers(ground, [query | {"viewpoint": None} for query in queries]) == targets)


def new_words(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """Synonyms of the lexicon that no generated sentence and no renamed label has."""
    cases = []
    for scene in scenes:
        for word in held_out_names():
            kin = [position for position, label in enumerate(scene.labels) if might_mean(word, label)]
            if len(kin) == 1 and means(word, scene.labels[kin[0]]):
                cases.append(({"scene": scene, "text": f"the {word}"}, kin[0]))
    yield "a held-out synonym: right and found", accuracy_of(ground, sample(cases, rng), must_be_found=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dataset", required=True)
    parser.add_argument("--split", default="test")
    parser.add_argument("--changed-rows", type=int, default=1500, help="the sample of rows whose rooms are changed")
    parser.add_argument("--scenes", nargs="+", default=[], help="more rooms and homes, for the generated questions")
    parser.add_argument("--only", nargs="+", default=[], metavar="CHECK")
    add_model_argument(parser)
    args = parser.parse_args()
    quiet_libraries()
    ground, benchmark = load_pipeline(args.model), open_benchmark(args.dataset, args.split)
    rows = [(benchmark.scenes[row["scan_id"]], row) for row in benchmark.rows if not row["outside_benchmark"]]
    rows = sample(rows, np.random.default_rng(0), args.changed_rows)
    scenes = [benchmark.scenes[scan_id] for scan_id in benchmark.by_scan()]
    generated = [generate_room(900_000_000 + number) for number in range(60)]
    others = {Path(path).name: list(load_scenes(path).values()) for path in args.scenes}
    checks: list[tuple[Callable, Any, str]] = [
        *((check, rows, "") for check in (changed_rooms, missing_targets, large_scenes)),
        *((check, scenes, "") for check in (pinning, viewpoints, new_words, speaker, named_rooms, false_premises)),
        *((distances, rooms, name) for name, rooms in ({"": scenes, "generated rooms": generated} | others).items()),
        *((check, rooms, name) for name, rooms in others.items() for check in (named_rooms, false_premises)),
    ]
    for check, material, source in checks:
        if not args.only or check.__name__ in args.only:
            for name, outcomes in check(ground, material, np.random.default_rng(0)):
                if outcomes:
                    name += f" ({source})" * bool(source)
                    print("{name:<72}{value:>7.1%}  of {count:,}".format(name=name, **share(outcomes)), flush=True)


if __name__ == "__main__":
    main()
