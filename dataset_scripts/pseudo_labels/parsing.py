"""Parse a sentence into its objects and their relations: decide which noun phrases mean the same object."""

from collections.abc import Set
from dataclasses import replace

from dataset_scripts.pseudo_labels.clauses import Clauses, Statement, read_clauses
from dataset_scripts.pseudo_labels.function_words import DEMONSTRATIVES, LARGE, NUMBERS, POSITION_ADJECTIVES, SMALL
from dataset_scripts.pseudo_labels.names import BROADER, LOOSE, meanings, name_fit, name_key, singular
from dataset_scripts.pseudo_labels.noun_phrases import NounPhrase, split_phrases
from dataset_scripts.pseudo_labels.object_words import SOMETIMES_PARTS
from dataset_scripts.pseudo_labels.sentence_graph import TARGET, VIEWER_RELATIONS, Link, SentenceGraph

_VAGUE = ("of", "related", "with")
_WITHIN = (*_VAGUE, "on", "inside")


def parse(text: str, target_label: str, label_keys: Set[str] = frozenset()) -> SentenceGraph:
    """`target_label` is in lower case. `label_keys` adds a scene's labels, by `name_key`, to the known nouns."""
    resolver = _Resolver(read_clauses(split_phrases(text, label_keys)), target_label, label_keys)
    links = resolver.links()
    return SentenceGraph(text, tuple(resolver.things), links)


class _Resolver:
    def __init__(self, clauses: Clauses, target_label: str, label_keys: Set[str]) -> None:
        self.clauses, self.target_label, self.label_keys = clauses, target_label, label_keys
        self.governor = {phrase: statement for statement in clauses.statements for phrase in statement.objects}
        self.target_phrase = self._find_target()
        self.things = [self.target_phrase or NounPhrase("pronoun", target_label)]
        self.thing_of: dict[NounPhrase | None, int | None] = {None: TARGET}
        self.twins: dict[int, int] = {}  # "Between two windows": the first window, and the second.
        self.owners: dict[int, int] = {}  # "A desk with a lamp on it": the desk owns the lamp.
        for phrase in clauses.phrases:
            self.thing_of[phrase] = self._resolve(phrase)

    def _find_target(self) -> NounPhrase | None:
        named = [phrase for phrase in self.clauses.phrases if phrase.kind in ("object", "unknown", "stand_in")]
        first_subject = next((phrase for phrase in named if phrase not in self.governor), None)

        def likelihood(phrase: NounPhrase) -> float:
            fit = LOOSE if phrase.kind == "stand_in" else self._fit_to(phrase, self.target_label)
            statement = self.governor.get(phrase)
            if statement:
                is_foil = statement.relation not in (*_VAGUE, *VIEWER_RELATIONS) and self._is_pronoun(statement.subject)
                return 1 + fit / 2 - phrase.is_other - 2 * is_foil - 0.2 * phrase.is_plural if fit else 0.0
            if not fit:
                return 0.5 * (phrase is first_subject)
            is_group = phrase.is_plural and not self.target_label.endswith("s")
            return 1.8 + fit / 2 + 0.3 * (phrase is first_subject) - 0.5 * is_group - 1.5 * phrase.is_other

        best = max(named, key=likelihood, default=None)
        return best if best and likelihood(best) > 0 else None

    def _is_pronoun(self, phrase: NounPhrase | None) -> bool:
        return phrase is not None and phrase.kind == "pronoun"

    @staticmethod
    def _fit_to(phrase: NounPhrase, name: str) -> float:
        return max(name_fit(phrase.name, name), name_fit(name, phrase.name))

    def _resolve(self, phrase: NounPhrase) -> int | None:
        """The thing that a phrase means, or None if it means no single object."""
        statement = self.governor.get(phrase)
        subject = self.thing_of.get(statement.subject) if statement else None
        if phrase is self.target_phrase:
            return TARGET
        if phrase.kind == "place":
            return None
        if phrase.kind == "part":
            return None if statement else TARGET
        if phrase.kind == "pronoun":
            return self._other_party(subject, phrase) if statement else TARGET
        if phrase in self.clauses.equals:
            return self._resolve_predicate(phrase)
        if phrase.kind == "stand_in":
            return self._resolve_stand_in(phrase, statement)
        if phrase.kind == "unknown" and (statement is None or statement.relation in _VAGUE):
            return None
        if self._means_target(phrase, statement, subject):
            return TARGET
        if statement and statement.relation == "with" and self._is_part(phrase):
            return None
        thing = self._earlier_thing(phrase, statement, subject) or self._add(phrase)
        if statement and statement.relation == "with" and subject is not None:
            self.owners[thing] = subject
        return thing

    def _add(self, phrase: NounPhrase) -> int:
        self.things.append(phrase)
        return len(self.things) - 1

    def _other_party(self, subject: int | None, pronoun: NounPhrase | None = None) -> int | None:
        """What "it" means in "SUBJECT is next to it"."""
        if subject in self.owners:
            return self.owners[subject]
        if subject is None and len(self.things) > 1 and pronoun and pronoun.span < self.things[TARGET].span:
            return len(self.things) - 1  # "Find the desk. On it is a lamp."
        if subject != TARGET:
            return TARGET
        if pronoun is None or pronoun.name == "itself":
            return None
        is_plural = pronoun.name == "them"
        agreeing = [n for n, thing in enumerate(self.things) if n and thing.is_plural == is_plural]
        return (agreeing or [len(self.things) - 1])[-1]

    def _resolve_predicate(self, phrase: NounPhrase) -> int | None:
        subject = self.thing_of.get(self.clauses.equals[phrase])
        if subject is None and phrase.kind == "object":
            return TARGET if self._fit_to(phrase, self.target_label) else self._add(phrase)
        return subject

    def _resolve_stand_in(self, phrase: NounPhrase, statement: Statement | None) -> int | None:
        """The target is "the one"; "the other one" is of its kind; "some items" could be anything."""
        if singular(phrase.name) not in ("one", "other", "another"):
            return None if statement or phrase.is_indefinite or phrase.is_plural else TARGET
        is_foil = statement is not None and statement.relation not in _VAGUE and len(phrase.modifiers) > 0
        if not (is_foil or phrase.is_other):
            return None if statement else TARGET
        name = self.target_label + "s" * (phrase.is_plural and not self.target_label.endswith("s"))
        return self._add(replace(phrase, kind="object", name=name, modifiers=(*phrase.modifiers, "other")))

    def _means_target(self, phrase: NounPhrase, statement: Statement | None, subject: int | None) -> bool:
        """The target again, or a group that it belongs to: "the taller of the two lamps"."""
        target = self.things[TARGET]
        said_fit = self._fit_to(phrase, target.name) if target.kind != "stand_in" else 0.0
        fit = max(said_fit, self._fit_to(phrase, self.target_label) - 0.1 * bool(said_fit))
        if fit < BROADER:  # "This is a pillow. The cushion is green."
            is_placed = statement or any(s.subject is phrase for s in self.clauses.statements)
            return fit > 0 and not is_placed and not phrase.is_indefinite and phrase.span > target.span
        if not DEMONSTRATIVES.isdisjoint(phrase.modifiers) and not (statement and subject == TARGET):
            return True
        if phrase.is_other:
            return False
        if phrase.is_group and phrase.is_plural:
            return True
        if statement and self._is_another_label(phrase):
            return False
        if phrase.is_plural and not target.is_plural:
            if statement and statement.relation == "with" and subject != TARGET:
                return True
            return statement is None or statement.relation in ("of", "related", "middle", "inside", *VIEWER_RELATIONS)
        if statement and statement.or_subject and self.thing_of.get(statement.or_subject) == TARGET:
            subject = TARGET if statement.relation != "with" else subject
        if statement and statement.relation in _WITHIN and phrase.modifiers in ((), ("the",)) and not phrase.is_plural:
            return True  # "It has a poster on the door"
        if statement and subject == TARGET and statement.relation not in ("of", *VIEWER_RELATIONS):
            return False
        if statement:
            return not (phrase.is_indefinite or phrase.is_contrasted or _differ(phrase, target))
        comes_first = phrase.span < target.span
        has_other_party = any(s.subject is phrase and self._points_back(s) for s in self.clauses.statements)
        is_new = phrase.is_indefinite and (has_other_party or phrase in self.clauses.introduced)
        return comes_first or not is_new

    def _is_another_label(self, phrase: NounPhrase) -> bool:
        """The "kitchen cabinet" that the scene has is not the "cabinet" that is the target."""
        key = name_key(phrase.name)
        is_new_name = key not in (name_key(self.target_label), name_key(self.things[TARGET].name))
        return is_new_name and " " in phrase.name and key in self.label_keys

    def _points_back(self, statement: Statement) -> bool:
        return any(
            other.kind == "pronoun" or self._fit_to(other, self.target_label) >= BROADER for other in statement.objects
        )

    def _is_part(self, phrase: NounPhrase) -> bool:
        """As in "it has two doors", unless the sentence goes on to say where they are."""
        placed = any(
            s.subject is phrase and s.relation not in ("on", "inside", *_VAGUE) for s in self.clauses.statements
        )
        owner = self.governor[phrase].subject
        return meanings(phrase.name)[-1] in SOMETIMES_PARTS and not placed and not (owner and "wall" in owner.name)

    def _earlier_thing(self, phrase: NounPhrase, statement: Statement | None, subject: int | None) -> int | None:
        if phrase.is_contrasted:
            return None
        siblings = [self.thing_of.get(other) for other in statement.objects] if statement else []
        for thing in range(len(self.things) - 1, TARGET, -1):
            earlier = self.things[thing]
            is_alike = self._fit_to(phrase, earlier.name) >= BROADER and not _differ(phrase, earlier)
            is_new = phrase.is_indefinite and phrase.modifiers != earlier.modifiers
            if is_alike and not is_new and thing != subject and thing not in siblings:
                return thing
        return None

    def links(self) -> tuple[Link, ...]:
        links = [link for statement in self.clauses.statements if (link := self._link(statement))]
        placed = {frozenset((link.subject, *link.objects)) for link in links if link.relation not in _VAGUE}
        # "With a lamp on it" says where the lamp is; "with" adds nothing to that.
        telling = (
            link
            for link in links
            if link.relation not in _VAGUE or link.negated or frozenset((link.subject, *link.objects)) not in placed
        )
        return tuple(dict.fromkeys(telling))

    def _link(self, statement: Statement) -> Link | None:
        subject, or_subject = self.thing_of[statement.subject], self.thing_of[statement.or_subject]
        if subject is None:
            subject = TARGET if or_subject is None else or_subject
        others = [self.thing_of[phrase] for phrase in statement.objects]
        if statement.relation == "corner" and all(other is None for other in others):
            return Link(subject, "in_corner", (), statement.negated) if subject != TARGET else None
        if not others and (subject in self.owners or statement.subject not in self.governor):
            others = [self._other_party(subject)]
        objects = tuple(dict.fromkeys(other for other in others if other is not None and other != subject))
        if not objects:
            return None
        relation = {"corner": "next_to", "middle": "next_to", "of": "related"}.get(statement.relation)
        has_two_readings = statement.or_subject is not None and or_subject not in (subject, *objects)
        relation = relation or statement.relation
        if len(objects) == 1 and objects != (TARGET,) and _is_between_a_pair(statement):
            relation, objects = "between", (objects[0], self._twin(objects[0]))
        return Link(subject, relation, objects, statement.negated, or_subject if has_two_readings else None)

    def _twin(self, thing: int) -> int:
        if thing not in self.twins:
            self.twins[thing] = self._add(self.things[thing])
        return self.twins[thing]


def _is_between_a_pair(statement: Statement) -> bool:
    """As in "between the windows" and "in the middle of two other chairs"."""
    phrase = statement.objects[0] if len(statement.objects) == 1 else None
    if phrase is None or not phrase.is_plural:
        return False
    counts = NUMBERS.intersection(phrase.modifiers)
    return counts <= {"two", "2"} and (
        statement.relation == "between" or (statement.relation == "middle" and bool(counts))
    )


def _differ(phrase: NounPhrase, earlier: NounPhrase) -> bool:
    """Their adjectives rule out that they are one object."""
    if phrase.colors and earlier.colors and not phrase.colors & earlier.colors:
        return True
    first, second = set(phrase.modifiers), set(earlier.modifiers)
    if (first & LARGE and second & SMALL) or (first & SMALL and second & LARGE):
        return True
    return bool(
        first & POSITION_ADJECTIVES and second & POSITION_ADJECTIVES and not first & second & POSITION_ADJECTIVES
    )
