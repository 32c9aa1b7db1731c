"""Behaviour checks of `found` and `unmatched`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np
from behaviour_cases import Outcomes, Rows, classes_of, clear_classes, sample

from dataset_scripts.lexicon import might_mean
from modeling_cot3dref import GroundingPipeline, Scene
from modeling_cot3dref.scenes.box_geometry import box_distances, footprint_shares, heights_above, pairwise

LANDMARKS = ("bed", "desk", "couch", "sink", "window", "fridge", "bookshelf", "piano", "toilet", "whiteboard", "tv")
PAINTS = {"red": (190, 35, 35), "green": (45, 140, 60), "blue": (40, 70, 180), "yellow": (225, 205, 50)}
PAINTS |= {"black": (25, 25, 25), "white": (240, 240, 240), "purple": (125, 50, 160)}
FAR = 1.5


def missing_targets(ground: GroundingPipeline, rows: Rows, _: np.random.Generator) -> Outcomes:
    keys = dict.fromkeys((scene, row["target_label"]) for scene, row in rows)
    for name, is_removed in (
        ("flagged, with all that the target's label might mean removed", might_mean),
        ("flagged, with only that very label removed", str.__eq__),
        ("flagged, room whole", lambda *_: False),
    ):
        rooms = {
            (scene, label): scene.select([n for n, other in enumerate(scene.labels) if not is_removed(label, other)])
            for scene, label in keys
        }
        queries = [{"scene": rooms[scene, row["target_label"]], "text": row["utterance"]} for scene, row in rows]
        yield name, _flagged(ground, queries)


def _flagged(ground: GroundingPipeline, queries: Sequence[dict[str, Any]]) -> list[bool]:
    return [not result["found"] for result in ground(queries, top_k=0)]


def false_premises(ground: GroundingPipeline, scenes: Sequence[Scene], rng: np.random.Generator) -> Outcomes:
    """A relation is false if every X is 1.5 m or more from every Y. Colours are painted on."""
    false, true, missing, wrong, right, unscored = ([] for _ in range(6))  # type: ignore[var-annotated]
    for scene in scenes:
        boxes, groups = scene.aligned_boxes, clear_classes(scene)
        gaps = pairwise(box_distances, boxes)
        rests_on = (np.abs(pairwise(heights_above, boxes)) < 0.1) & (pairwise(footprint_shares, boxes) > 0.7)
        for (name, group), (anchor, anchors) in permutations(groups.items(), 2):
            between = np.ix_(group, anchors)
            if gaps[between].min() > FAR:
                relation = ("on", "under", "next to", "above", "in", "beside")[rng.integers(6)]
                false.append({"scene": scene, "text": f"the {name} {relation} the {anchor}"})
            elif rests_on[between].any():
                true += [{"scene": scene, "text": f"the {name} on the {anchor}"}] * 3
            elif (
                (gaps[between] > 0) & (gaps[between] < 0.25) & (pairwise(footprint_shares, boxes)[between] == 0)
            ).any():
                true.append({"scene": scene, "text": f"the {name} next to the {anchor}"})
        absent = [word for word in LANDMARKS if not any(might_mean(word, name) for name in classes_of(scene))]
        for name, group in sample(list(groups.items()), rng, max(4, 200 // len(scenes))):
            for anchor in sample(absent, rng, 1):
                relation = ("on", "next to", "near", "by")[rng.integers(4)]
                missing.append(({"scene": scene, "text": f"the {name} {relation} the {anchor}"}, anchor))
            paint, other = sample(list(PAINTS), rng, 2)
            colors = np.full((len(scene), 3), 128.0) if scene.colors is None else scene.colors.copy()
            colors[group] = PAINTS[paint]
            painted = replace(scene, colors=colors)
            wrong.append(({"scene": painted, "text": f"the {other} {name}"}, other))
            right.append({"scene": painted, "text": f"the {paint} {name}"})
            scores = np.where(np.isin(np.arange(len(scene)), group), 0, 0.9)
            unscored.append({"scene": replace(scene, scores=scores), "text": f"the {name}"})

    true = sample(true, rng)
    yield "flagged, with a false relation", _flagged(ground, sample(false, rng))
    yield "flagged, with a true relation", _flagged(ground, true)
    yield "flagged, with a detector's score of 0", _flagged(ground, sample(unscored, rng, 100))
    for name, cases in (("a missing anchor", sample(missing, rng)), ("a wrong colour", sample(wrong, rng, 300))):
        results = ground([query for query, _ in cases], top_k=0)
        reported = zip((word for _, word in cases), (" ".join(r["unmatched"]) for r in results), strict=True)
        yield f"{name} is in unmatched", [word in phrases for word, phrases in reported]
        yield f"flagged, with {name}", [not result["found"] for result in results]
    fitting = ground([*true, *sample(right, rng, 300)], top_k=0)
    yield "something is in unmatched although every word fits", [bool(result["unmatched"]) for result in fitting]
