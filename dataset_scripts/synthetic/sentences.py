"""Sentences with exact chains over any room or home."""

import random
from dataclasses import dataclass, replace
from itertools import permutations
from typing import Literal

from dataset_scripts.chain import NO_OBJECT, Anchor, Chain, Relation, Span
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.descriptions import RELATION_OF, Mention
from dataset_scripts.synthetic.everyday.mix import Mix, described
from dataset_scripts.synthetic.everyday.request import Request
from dataset_scripts.synthetic.everyday.wording import EverydaySentence
from dataset_scripts.synthetic.home_facts import HomeFacts, Place
from dataset_scripts.synthetic.language.typing_errors import mistype
from dataset_scripts.synthetic.language.wording import Sentence
from modeling_cot3dref.scenes.scene import ObjectId, Scene

Viewpoint = tuple[float, float, float]

# A scene is given up after this many attempts in a row that bring no new sentence.
PATIENCE = 60
TYPING_ERROR_SHARE = 0.065
VIEWPOINT_SHARE = 0.1
SENTENCES_PER_VIEWPOINT = 8
_RELATION_NAMES = RELATION_OF | {
    "between_two": "between",
    "on_floor": "on",
    "not_on_floor": "not_on",
    "on_wall": "next_to",
    "against_wall": "next_to",
    "not_against_wall": "not_next_to",
    "nearest": "closest",
    "close_by": "closest",
    "furthest": "farthest",
    "second_nearest": "nth_closest",
}


@dataclass(frozen=True)
class GeneratedSentence:
    """The fields mean what the columns of a dataset do.

    Attributes:
        reference_type: The clue that settles which object is meant, or "unique" if the noun does. An everyday
            sentence has its family before that: `plain/on`, `several/color`, `absent/false_inside`.
    """

    text: str
    target_ids: tuple[ObjectId, ...]
    chain: Chain
    reference_type: str
    absence: Literal["kind", "relation"] | None = None
    unmatched_spans: tuple[Span, ...] = ()
    viewpoint: Viewpoint | None = None

    @property
    def target_id(self) -> ObjectId:
        return self.target_ids[0] if self.target_ids else NO_OBJECT


def generate_sentences(
    scene: Scene, count: int, seed: int = 0, *, everyday: bool = False, knows_room_names: bool = True
) -> list[GeneratedSentence]:
    """`count` different sentences; fewer only if the scene has too little to say. The arguments alone decide them.

    Args:
        everyday: Whether to speak as people do at home, of one object, several or none. Those with a viewpoint come
            last, eight to each. Otherwise every sentence has one right answer.
        knows_room_names: Whether a listener has `scene.rooms`. If not, "bedroom 2" is only ever "the bedroom".
    """
    if not len(scene):
        return []
    home, rng = HomeFacts(scene, knows_room_names), random.Random(f"{scene.scan_id} {seed}")
    mix = Mix(home, count, rng)
    if not mix:
        return []
    # A viewpoint has no height, so it would not say on which storey the speaker is.
    has_speaker = everyday and home.storey_count == 1
    groups = int(count * VIEWPOINT_SHARE / SENTENCES_PER_VIEWPOINT + rng.random()) if has_speaker else 0
    groups = min(groups, count // SENTENCES_PER_VIEWPOINT)
    viewed = [sentence for _ in range(groups) for sentence in _from_one_viewpoint(mix, rng)]
    sentences: dict[str, GeneratedSentence] = {}
    failures = 0
    while len(sentences) + len(viewed) < count and failures < PATIENCE:
        failures += 1
        made = mix.next_request() if everyday else mix.make(described)
        if made is None:
            continue
        request, place = made
        sentence = (
            _say(request, place, rng) if everyday else put_into_words(request.inventory.scene, request.target, rng)
        )
        if sentence.text not in sentences:
            sentences[sentence.text] = sentence
            failures = 0
    return [*sentences.values(), *viewed]


def put_into_words(scene: Scene, target: Mention, rng: random.Random) -> GeneratedSentence:
    sentence = Sentence(target, rng)
    return GeneratedSentence(sentence.text, _ids(scene, target), _chain(scene, target, sentence), target.deciding_clue)


def _from_one_viewpoint(mix: Mix, rng: random.Random) -> list[GeneratedSentence]:
    """A whole group, or none."""
    viewpoint, requests = mix.from_one_viewpoint(attempts=3 * SENTENCES_PER_VIEWPOINT)
    sentences: dict[str, GeneratedSentence] = {}
    for request in requests:
        sentence = _say(request, None, rng)
        sentences[sentence.text] = replace(sentence, viewpoint=viewpoint, reference_type=f"viewpoint/{request.kind}")
        if len(sentences) == SENTENCES_PER_VIEWPOINT:
            return list(sentences.values())
    return []


def _say(request: Request, place: Place | None, rng: random.Random) -> GeneratedSentence:
    scene, target = request.inventory.scene, request.target
    sentence = EverydaySentence(request, place, rng)
    unmatched = [*sentence.wrong_words, *(anchor for anchor in target.anchors() if not anchor.candidates)]
    spans = sorted(sentence.spans[mention] for mention in ([target] if request.absence == "kind" else unmatched))
    text, chain = sentence.text, _chain(scene, target, sentence)
    if rng.random() < TYPING_ERROR_SHARE:
        typed = mistype(text, rng)
        text, chain, spans = typed.text, typed.map_spans(chain), list(map(typed.map_span, spans))
    kind = f"{_family(request)}/{request.kind}{'+room' if place else ''}"
    return GeneratedSentence(text, _ids(scene, target), chain, kind, request.absence, tuple(spans))


def _family(request: Request) -> str:
    if request.absence:
        return "absent"
    if request.kind in ("missing_anchor", "wrong_color"):
        return "unmatched"
    if len(request.target.candidates) > 1:
        return "several"
    if not request.is_brief:
        return "described"
    if request.kind in ("nearest", "furthest", "second_nearest"):
        return "distance"
    return "unnamed" if request.kind == "kind" or request.target.form in ("trait", "anything") else "plain"


def _ids(scene: Scene, mention: Mention) -> tuple[ObjectId, ...]:
    return tuple(scene.object_ids[candidate] for candidate in mention.candidates)


def _name(scene: Scene, mention: Mention) -> str:
    return mention.label or scene.labels[mention.candidates[0]]


def _relation_name(clue: Clue) -> str:
    return "viewpoint" if clue.frame not in ("", "its_front") else _RELATION_NAMES.get(clue.name, clue.name)


def _chain(scene: Scene, target: Mention, sentence: Sentence) -> Chain:
    # "As you walk in" implies a door without naming it.
    steps = [anchor for anchor in target.anchors() if anchor in sentence.spans]
    anchors = []
    for step in steps:
        ids, name, span = _ids(scene, step), _name(scene, step), sentence.spans[step]
        anchors.append(
            Anchor(name, span, ids[0], ids, "given") if ids else Anchor(name, span, NO_OBJECT, (), "missing")
        )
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
    return Chain(_name(scene, target), sentence.spans[target], tuple(anchors), relations, tuple(orders[1:]))
