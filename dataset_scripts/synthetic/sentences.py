"""Sentences with exact chains over any room."""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, permutations

from dataset_scripts.chain import Anchor, Chain, Relation
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.descriptions import RELATION_OF, Describer, Mention
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE
from dataset_scripts.synthetic.language.wording import Sentence
from dataset_scripts.synthetic.room_facts import MOST_RIVALS, RoomFacts
from modeling_cot3dref.scenes.scene import ObjectId, Scene

# A room is given up after this many attempts in a row that bring no new sentence.
PATIENCE = 200
ATTEMPTS = 4
_RELATION_NAMES = RELATION_OF | {
    "between_two": "between",
    "on_floor": "on",
    "not_on_floor": "not_on",
    "on_wall": "next_to",
    "against_wall": "next_to",
    "not_against_wall": "not_next_to",
}


@dataclass(frozen=True)
class GeneratedSentence:
    """`reference_type` names the clue that settles which object is meant, or is "unique" if the noun does."""

    text: str
    target_id: ObjectId
    chain: Chain
    reference_type: str


def generate_sentences(scene: Scene, count: int, seed: int = 0) -> list[GeneratedSentence]:
    """`count` different sentences, each with one right answer; fewer only if the room has too little to say.

    They depend on the scene, its `scan_id` and the seed alone, and a smaller count gives the first of them.
    """
    if not len(scene):
        return []
    room, rng = RoomFacts(scene), random.Random(f"{scene.scan_id} {seed}")
    weights = list(accumulate(_target_weights(room)))
    describer = Describer(room, rng)
    sentences: dict[str, GeneratedSentence] = {}
    failures = 0
    while len(sentences) < count and failures < PATIENCE and weights[-1]:
        failures += 1
        position = rng.choices(range(len(scene)), cum_weights=weights)[0]
        # Trying again keeps the objects that are hard to describe from being rare.
        target = next(filter(None, (describer.describe(position) for _ in range(ATTEMPTS))), None)
        if target is None:
            continue
        sentence = put_into_words(scene, target, rng)
        if sentence.text not in sentences:
            sentences[sentence.text] = sentence
            failures = 0
    return list(sentences.values())


def put_into_words(scene: Scene, target: Mention, rng: random.Random) -> GeneratedSentence:
    sentence = Sentence(target, rng)
    target_id = scene.object_ids[target.candidates[0]]
    return GeneratedSentence(sentence.text, target_id, _chain(scene, target, sentence), _reference_type(target))


def _target_weights(room: RoomFacts) -> list[float]:
    """Mostly objects with one to five classmates, which is what the benchmarks ask about."""
    counts = Counter(room.labels)
    weights = {
        label: 0.02 if count == 1 else 1.0 if count <= 6 else 2 / count
        for label, count in counts.items()
        if label not in NAMELESS and label not in STRUCTURE and count <= MOST_RIVALS
    }
    return [weights.get(label, 0.0) for label in room.labels]


def _reference_type(target: Mention) -> str:
    if len(target.rivals) == 1:
        return "unique"
    return min((clue for clue, _ in target.statements), key=lambda clue: len(clue.possible)).name


def _relation_name(clue: Clue) -> str:
    return "viewpoint" if clue.frame not in ("", "its_front") else _RELATION_NAMES.get(clue.name, clue.name)


def _chain(scene: Scene, target: Mention, sentence: Sentence) -> Chain:
    # "As you walk in" implies a door without naming it.
    steps = [anchor for anchor in target.anchors() if anchor in sentence.spans]
    anchors = []
    for step in steps:
        ids = tuple(scene.object_ids[candidate] for candidate in step.candidates)
        anchors.append(Anchor(scene.labels[step.candidates[0]], sentence.spans[step], ids[0], ids, "given"))
    relations = tuple(
        Relation(subject, _relation_name(clue), tuple(map(steps.index, objects)))
        for subject, step in enumerate([*steps, target])
        for clue, objects in step.statements
        if objects and objects[0] in steps
    )
    needs = [(first, r.subject) for r in relations if r.subject < len(steps) for first in r.objects]
    orders = [
        order
        for order in permutations(range(len(steps)))
        if all(order.index(first) < order.index(then) for first, then in needs)
    ]
    name = scene.labels[target.candidates[0]]
    return Chain(name, sentence.spans[target], tuple(anchors), relations, tuple(orders[1:]))
