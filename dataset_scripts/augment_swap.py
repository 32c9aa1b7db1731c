"""Target-anchor swap: "the lamp on the desk" also teaches "the desk with a lamp on it"."""

import random
from collections.abc import Sequence

from dataset_scripts.synthetic.descriptions import Describer
from dataset_scripts.synthetic.room_facts import RoomFacts
from dataset_scripts.synthetic.sentences import put_into_words
from modeling_cot3dref.scenes.scene import Scene

from .rows import Row
from .spatial_relations import INVERSES

# The clues that may say the same thing from the anchor's side.
_TURNED_ROUND = {name: (inverse,) for name, inverse in INVERSES.items()} | {
    "closest": ("closest", "next_to", "near"),
    "farthest": ("farthest", "far"),
}


def swap_targets_and_anchors(rows: Sequence[Row], scene: Scene, seed: int = 0) -> list[Row]:
    """New rows, for those with one sure anchor whose inverse relation is true of it and of no other of its class.

    The sentence is written afresh. If the old target's class is repeated, it may get a description of its own.
    """
    room = RoomFacts(scene)
    rng = random.Random(f"{scene.scan_id} {seed}")
    describer = Describer(room, rng)
    swapped = []
    for row in rows:
        anchors, relations = row.chain.anchors, row.chain.relations
        if row.augmentation or len(anchors) != 1 or len(anchors[0].candidates) != 1 or len(relations) != 1:
            continue
        names = _TURNED_ROUND.get(relations[0].name)
        if not names or (relations[0].subject, relations[0].objects) != (1, (0,)):
            continue
        position = scene.index_of(anchors[0].object_id)
        mention = describer.relate(position, names, scene.index_of(row.target_id))
        if mention is None:
            continue
        sentence = put_into_words(scene, mention, rng)
        new = Row(
            id=f"{row.id}-swap",
            dataset=row.dataset,
            scan_id=row.scan_id,
            utterance=sentence.text,
            target_ids=(sentence.target_id,),
            target_label=scene.labels[position],
            chain=sentence.chain,
            chain_source="generated",
            reference_type=sentence.reference_type,
            augmentation="swap",
        )
        swapped.append(new)
    return swapped
