"""What the parser makes of a sentence."""

from dataclasses import dataclass

from dataset_scripts.pseudo_labels.noun_phrases import NounPhrase

TARGET = 0
VIEWER_RELATIONS = ("facing", "seen_from")


@dataclass(frozen=True)
class Link:
    """Thing `subject` stands in `relation` to the things `objects`; or, in another reading, `or_subject` does."""

    subject: int
    relation: str
    objects: tuple[int, ...]
    negated: bool = False
    or_subject: int | None = None


@dataclass(frozen=True)
class SentenceGraph:
    """`things` holds the first mention of each object: the target, then the anchors as the sentence names them.

    The phrase of "between two windows" stands there twice.
    """

    text: str
    things: tuple[NounPhrase, ...]
    links: tuple[Link, ...]

    @property
    def anchors(self) -> range:
        return range(1, len(self.things))

    @property
    def faced(self) -> int | None:
        """The thing that sets left and right: "facing the door"."""
        return next((link.objects[0] for link in self.links if link.relation == "facing"), None)
