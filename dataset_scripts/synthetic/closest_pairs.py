"""Cases that show whether a model follows its own chain: pin another anchor, and the answer must move with it."""

from dataclasses import dataclass

import numpy as np

from dataset_scripts.chain import Anchor, Chain, Relation
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE
from dataset_scripts.synthetic.room_facts import RoomFacts
from modeling_cot3dref.scenes.scene import ObjectId, Scene

LEAD = 0.2
FEWEST, MOST = 2, 6


@dataclass(frozen=True)
class ClosestPairCase:
    """`text` is "the X closest to the Y". If the Y is `anchor_id`, the answer is `target_id`.

    Attributes:
        is_closest_pair: Whether no other Y is as close to any X, so that this is also the reading without a pin.
    """

    text: str
    anchor_id: ObjectId
    target_id: ObjectId
    chain: Chain
    is_closest_pair: bool


def closest_pair_cases(scene: Scene) -> list[ClosestPairCase]:
    """For every two classes with 2 to 6 objects each, a case for each Y whose closest X leads by 0.2 m (box distance).

    A class is left out if its name also covers another class of the room, as "chair" does an office chair.
    """
    if not len(scene):
        return []
    room = RoomFacts(scene)
    groups = {label: room.labelled(label) for label in sorted(set(room.labels) - NAMELESS - STRUCTURE)}
    groups = {
        label: group
        for label, group in groups.items()
        if FEWEST <= len(group) <= MOST and room.covered_by(label) == group
    }
    cases = []
    for target_name, targets in groups.items():
        for anchor_name, anchors in groups.items():
            if anchor_name == target_name:
                continue
            text = f"the {target_name} closest to the {anchor_name}"
            target_span, anchor_span = (4, 4 + len(target_name)), (len(text) - len(anchor_name), len(text))
            distances = room.distances[np.ix_(targets, anchors)]
            least, second = np.sort(distances, axis=0)[:2]
            for column in np.flatnonzero(second - least >= LEAD):
                target, anchor = targets[distances[:, column].argmin()], anchors[column]
                anchor_id = scene.object_ids[anchor]
                step = Anchor(scene.labels[anchor], anchor_span, anchor_id, (anchor_id,), "given")
                chain = Chain(scene.labels[target], target_span, (step,), (Relation(1, "closest", (0,)),))
                is_closest = bool((least <= least[column]).sum() == 1)
                cases.append(ClosestPairCase(text, anchor_id, scene.object_ids[target], chain, is_closest))
    return cases
