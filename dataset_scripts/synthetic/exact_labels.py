"""Cases in which the very label decides: among several tables, "the table near the bed" is not the end table."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product

import numpy as np

from dataset_scripts.chain import Anchor, Chain, Relation
from dataset_scripts.lexicon import might_mean
from dataset_scripts.spatial_relations import CLEAR_LEAD
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE
from modeling_cot3dref.scenes.box_geometry import box_distances
from modeling_cot3dref.scenes.scene import ObjectId, Scene, class_name

FEWEST, MOST = 2, 7
NEAR = 1.5  # metres
KIN_WEIGHT = 6
OPENINGS = ("the", "the", "find the", "choose the", "select the", "pick the")
NEAREST, NEARBY = ("closest to", "closer to", "nearest to"), ("near", "close to", "next to")
FARTHEST = ("farthest from", "far from", "far away from", "furthest from")


def exact_label_cases(scene: Scene, count: int, rng: np.random.Generator) -> Iterator[tuple[str, ObjectId, Chain]]:
    """Up to `count` sentences with their target and chain, mostly where a noun might also mean another label."""
    groups = defaultdict(list)
    for position, label in enumerate(scene.labels):
        if (name := class_name(label)) not in NAMELESS and name not in STRUCTURE:
            groups[name].append(position)
    has_kin = {name: sum(might_mean(name, other) for other in groups) > 1 for name in groups}
    pairs = [
        (name, anchor)
        for name, anchor in product(groups, repeat=2)
        if FEWEST <= len(groups[name]) <= MOST and len(groups[anchor]) == 1
    ]
    weights = np.array([1 + KIN_WEIGHT * (has_kin[name] + has_kin[anchor] / 2) for name, anchor in pairs])
    for number in np.argsort(rng.exponential(size=len(pairs)) / weights)[:count]:
        (name, anchor), is_nearest = pairs[number], rng.random() < 0.5
        gaps = box_distances(scene.aligned_boxes[groups[name]], scene.aligned_boxes[groups[anchor]])
        best, second = np.argsort(gaps if is_nearest else -gaps)[:2]
        if abs(gaps[best] - gaps[second]) < CLEAR_LEAD:
            continue
        words = (NEAREST + NEARBY * int(gaps[best] < NEAR)) if is_nearest else FARTHEST
        opening = f"{rng.choice(OPENINGS)} "
        text = f"{opening}{name} {'that is ' * (rng.random() < 0.8)}{rng.choice(words)} the {anchor}"
        anchor_id = scene.object_ids[groups[anchor][0]]
        step = Anchor(anchor, (len(text) - len(anchor), len(text)), anchor_id, (anchor_id,), "given")
        relation = Relation(1, "closest" if is_nearest else "farthest", (0,))
        chain = Chain(name, (len(opening), len(opening + name)), (step,), (relation,))
        yield text, scene.object_ids[groups[name][best]], chain
