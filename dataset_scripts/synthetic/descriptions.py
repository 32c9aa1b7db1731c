"""Chooses what to say: clues that leave one object, and for each anchor of a repeated class, clues that leave it."""

import random
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from dataset_scripts import spatial_relations as spatial
from dataset_scripts.lexicon.plurals import is_plural
from dataset_scripts.synthetic.clues import anchored, own, viewed
from dataset_scripts.synthetic.clues.clue import Clue
from dataset_scripts.synthetic.inventory import Group
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES
from dataset_scripts.synthetic.language.nouns import NAMELESS, STRUCTURE
from dataset_scripts.synthetic.room_facts import MOST_RIVALS, Reference, RoomFacts

Finder = Callable[[RoomFacts, Group], Iterator[Clue]]
Finders = tuple[list[Finder], list[float]]
"""With the running sums of their weights."""

# How often each finder is tried: for the target, for an anchor, and for a remark that is true but not needed.
# Those that seldom apply are tried more, so that the outcome is about as mixed as people's sentences are.
FINDERS: dict[Finder, tuple[float, float, float]] = {
    anchored.closest: (10, 5, 0),
    anchored.farthest: (2.5, 1.2, 0),
    anchored.in_order_of_distance: (1.5, 0, 0),
    anchored.beside: (10, 5, 5),
    anchored.stacked: (20, 14, 8),
    anchored.negated: (3.5, 0.5, 0),
    anchored.counted: (7, 5, 1),
    anchored.between: (4, 1, 2),
    anchored.by_wall: (3, 0.5, 0.7),
    viewed.facing_them: (22, 4, 0),
    viewed.facing_anchor: (11, 0, 0),
    viewed.around_anchor: (7, 1.5, 2.5),
    own.size: (10, 6, 0),
    own.height: (16, 2, 0),
    own.color: (20, 10, 6),
    own.place: (10, 4, 2),
    own.company: (20, 2, 0),
}
FOR_TARGET, FOR_ANCHOR, FOR_REMARK = (
    (list(FINDERS), list(accumulate(weights))) for weights in zip(*FINDERS.values(), strict=True)
)
RELATING_FINDERS = (
    anchored.stacked,
    anchored.beside,
    viewed.around_anchor,
    anchored.closest,
    anchored.farthest,
)
# Clues that count or compare the rivals: a further clue about the same object would change what they count.
COUNTING = ("nth_", "middle", "at_end", "alone", "grouped")
SAME_TOPIC = {"in_corner": "most_cornered", "in_middle": "most_central"}
# Clues that are a spatial relation under another name.
RELATION_OF = {"at": "next_to", "count_around": "next_to", "count_on": "supporting"}
# Clues that are about the nearest member of the anchor's class.
NEAREST_MEMBER = frozenset({"closest", "against_wall", "on_wall", "on_floor"})

MOST_ANCHORS = 4
DEEPEST = 2
ATTEMPTS = 4
TRIES = 6
SECOND_CLUE_SHARE = 0.5
REMARK_SHARE = 0.2
ANCHOR_COLOR_SHARE = 0.2
WHOLE_CLASS_SHARE = 0.3  # "Closest to the windows" rather than "closest to the window".


@dataclass(eq=False)
class Mention:
    """An object that the sentence names.

    Attributes:
        candidates: The objects that the words stand for, the best first. There may be none.
        rivals: Every object that the noun alone could mean.
        statements: What is said about it: clues, each with the mentions of its anchors.
        color: A colour word that is true of the candidates, and that the sentence could do without.
        as_group: Whether it is spoken of in the plural.
        form: What `noun` is: a class's name, a numbered label, the words for a trait, or a word such as "thing".
        label: The name of its step in the chain, where that is not the label of the first candidate.
        determiner: What stands before it, unless the wording is free to choose.
        is_vague: Whether people would differ on how many rivals there are.
        utterance: A whole sentence that asks for it, with `noun` in [brackets].
    """

    noun: str
    candidates: Group
    rivals: Group
    statements: list[tuple[Clue, list["Mention"]]] = field(default_factory=list)
    color: str = ""
    as_group: bool = False
    form: Literal["name", "own name", "trait", "anything"] = "name"
    label: str = ""
    determiner: str | None = None
    is_vague: bool = False
    utterance: str = ""

    @property
    def is_plural(self) -> bool:
        return self.as_group or (self.form == "name" and is_plural(self.noun))

    @property
    def deciding_clue(self) -> str:
        if len(self.rivals) == 1:
            return "unique"
        return min((clue for clue, _ in self.statements), key=lambda clue: len(clue.possible)).name

    def anchors(self) -> list["Mention"]:
        """All the mentions that lead to this one, each after those that lead to it."""
        steps = (step for _, anchors in self.statements for anchor in anchors for step in (*anchor.anchors(), anchor))
        return list(dict.fromkeys(steps))


class Describer:
    """Describes the objects of one room."""

    def __init__(self, room: RoomFacts, rng: random.Random) -> None:
        self._room, self._rng = room, rng
        self._found: dict[tuple[Finder, Group], list[Clue]] = {}
        # Mostly objects with one to five classmates, which is what the benchmarks ask about.
        counts = [len(room.labelled(room.labels[position])) for position in room.named]
        self._weights = [0.02 if n == 1 else 1.0 if n <= 6 else 2 / n * (n <= MOST_RIVALS) for n in counts]

    def describe_any(self) -> Mention | None:
        """Trying again keeps the objects that are hard to describe from being rare."""
        if not any(self._weights):
            return None
        position = self._rng.choices(self._room.named, self._weights)[0]
        return next(filter(None, (self.describe(position) for _ in range(ATTEMPTS))), None)

    def describe(self, target: int) -> Mention | None:
        """A description that fits the target and none of its rivals, or None if this attempt found none."""
        mention = self._single_out(target, (target,))
        if mention is None:
            return None
        if not mention.statements or self._rng.random() < REMARK_SHARE:
            self._remark(mention)
        if len(mention.rivals) == 1:
            self._remark(mention)
        return self._if_sayable(mention)

    def tell_apart(self, target: Mention, finders: Finders) -> Mention | None:
        """Gives the mention one clue of these finders that leaves its first candidate alone."""
        mention = self._tell_apart(target, target.candidates[:1], finders)
        return mention and self._if_sayable(mention)

    def relate(self, target: int, names: Collection[str], anchor: int) -> Mention | None:
        """A description of the target by one of the named clues about this anchor, if that leaves no rival."""
        noun = self._room.labels[target]
        if noun in NAMELESS or noun in STRUCTURE:
            return None
        rivals = self._room.covered_by(noun)
        for clue in (clue for finder in RELATING_FINDERS for clue in self._clues_of(finder, rivals)):
            mention = Mention(noun, (target,), rivals)
            fits = clue.name in names and clue.possible == (target,) and anchor in clue.anchors[0].members
            # The closest of one is no description.
            fits = fits and (len(rivals) > 1 or not clue.name.endswith("est"))
            if fits and self._state(mention, clue, (target,)) and mention.anchors()[-1].candidates[0] == anchor:
                return self._if_sayable(mention)
        return None

    def _if_sayable(self, mention: Mention) -> Mention | None:
        anchors = mention.anchors()
        named = [step.candidates[0] for step in (*anchors, mention)]
        frames = sum(bool(clue.frame) for step in (*anchors, mention) for clue, _ in step.statements)
        return mention if len(set(named)) == len(named) and len(anchors) <= MOST_ANCHORS and frames <= 1 else None

    def _single_out(self, position: int, path: Group) -> Mention | None:
        """`path` holds the objects from the target down to this one."""
        noun = self._rng.choice(self._room.nouns_for(position))
        reading = self._room.read(noun)
        mention = Mention(noun, (position,), reading.rivals, is_vague=reading.sure != reading.rivals)
        if len(mention.rivals) > MOST_RIVALS:
            return None
        return self._tell_apart(mention, path, FOR_TARGET if len(path) == 1 else FOR_ANCHOR)

    def _tell_apart(self, mention: Mention, path: Group, finders: Finders) -> Mention | None:
        position, rivals, is_target = path[-1], mention.rivals, len(path) == 1
        if len(rivals) == 1:
            return mention
        for _ in range(TRIES if is_target else 2 * TRIES):
            may_narrow = finders is FOR_TARGET and len(rivals) > 2 and self._rng.random() < SECOND_CLUE_SHARE
            first = self._choose(finders, position, rivals, 4 if may_narrow else 1)
            if first is None:
                continue
            clues = [first] if len(first.possible) == 1 else self._complete(first, position)
            if mention.is_vague and any(clue.name.startswith(COUNTING) for clue in clues):
                continue
            if clues and all(self._state(mention, clue, path) for clue in clues):
                return mention
            mention.statements.clear()
        return None

    def _complete(self, first: Clue, position: int) -> list[Clue]:
        """`first` and a clue that picks the object from those that it leaves."""
        for _ in range(TRIES):
            second = self._choose(FOR_TARGET, position, first.possible, 1)
            if second is None or second.name == first.name or (first.frame and second.frame):
                continue
            if first.sure == first.possible or not second.name.startswith(COUNTING):
                return [first, second]
        return []

    def _clues(self, finders: Finders, rivals: Group) -> list[Clue]:
        return self._clues_of(self._rng.choices(finders[0], cum_weights=finders[1])[0], rivals)

    def _clues_of(self, finder: Finder, rivals: Group) -> list[Clue]:
        if (finder, rivals) not in self._found:
            self._found[finder, rivals] = list(finder(self._room, rivals))
        return self._found[finder, rivals]

    def _pick(self, clues: list[Clue]) -> Clue | None:
        """Clues of little weight are often passed over even when there is no better one."""
        weights = [clue.weight for clue in clues]
        return self._rng.choices(clues, weights)[0] if self._rng.random() < sum(weights) else None

    def _choose(self, finders: Finders, position: int, rivals: Group, most_left: int) -> Clue | None:
        most_left = min(most_left, len(rivals) - 1)
        clues = self._clues(finders, rivals)
        return self._pick([clue for clue in clues if len(clue.possible) <= most_left and position in clue.sure])

    def _remark(self, mention: Mention) -> None:
        """Adds something true that is not needed, as people do."""
        said = [clue for clue, _ in mention.statements]
        if len(said) > 1 or any(clue.name.startswith(COUNTING) for clue in said):
            return
        for _ in range(TRIES):
            clue = self._pick([c for c in self._clues(FOR_REMARK, mention.rivals) if mention.candidates[0] in c.sure])
            if clue is None or clue.name.endswith("est") or clue.name.startswith("most_"):
                continue
            topic = SAME_TOPIC.get(clue.name)
            if any(old.name in (clue.name, topic) or (clue.anchors and clue.anchors == old.anchors) for old in said):
                continue
            if self._state(mention, clue, mention.candidates):
                if self._rng.random() < 0.5:
                    mention.statements.reverse()
                return

    def _state(self, mention: Mention, clue: Clue, path: Group) -> bool:
        """Adds the clue to the mention, unless one of its anchors cannot be named."""
        earlier = {
            reference: anchor
            for old, anchors in mention.statements
            for reference, anchor in zip(old.anchors, anchors, strict=True)
            if len(reference.members) == 1
        }
        anchors = []
        for reference in clue.anchors:
            anchor = earlier.get(reference) or self._name(reference, clue, path)
            if anchor is None or anchor.candidates[0] in path:
                return False
            anchors.append(anchor)
        mention.statements.append((clue, anchors))
        return True

    def _name(self, reference: Reference, clue: Clue, path: Group) -> Mention | None:
        room, rng = self._room, self._rng
        if reference.described:
            position = reference.members[0]
            return self._single_out(position, (*path, position)) if len(path) <= DEEPEST else None
        candidates = self._bearing_out(clue, reference.members, path[-1])
        label = room.labels[candidates[0]]
        fitting = [noun for noun in room.nouns_for(candidates[0]) if room.covered_by(noun) == reference.members]
        is_structure = label in ("wall", "floor")
        if not (fitting or is_structure):
            return None
        mention = Mention(rng.choice(fitting or [label]), candidates, reference.members)
        if is_structure:
            return mention
        if clue.name == "closest" and rng.random() < WHOLE_CLASS_SHARE:
            mention.candidates = tuple(dict.fromkeys((*candidates, *reference.members)))
        if not set(mention.candidates) <= set(room.read(mention.noun).sure):
            return None
        mention.as_group = len(mention.candidates) > 1
        if rng.random() < ANCHOR_COLOR_SHARE and not mention.noun.startswith(COLOR_NAMES):
            scores = room.color_scores[list(mention.candidates)].min(0)
            mention.color = COLOR_NAMES[scores.argmax()] if spatial.holds(scores.max()) else ""
        return mention

    def _bearing_out(self, clue: Clue, members: Group, subject: int) -> Group:
        """The members of the anchor's class that make the clue true of the subject, the nearest first."""
        if len(members) == 1:
            return members
        distances = self._room.distances[subject]
        members = tuple(sorted(members, key=distances.__getitem__))
        relation = RELATION_OF.get(clue.name, clue.name)
        if relation in NEAREST_MEMBER:
            return tuple(member for member in members if distances[member] <= distances[members[0]] + 0.1)
        if relation in spatial.BINARY_RELATIONS and relation != "far":
            scores = self._room.scores(relation)[0][subject]
            return tuple(member for member in members if spatial.holds(scores[member]))
        return members
