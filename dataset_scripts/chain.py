"""The chain of one sentence: what every source of labels produces, and the dataset columns that store it."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from modeling_cot3dref.scenes.scene import ObjectId

AnchorSource = Literal["given", "unique", "geometry", "ambiguous", "missing"]
Span = tuple[int, int]

NO_OBJECT = -1
NO_SPAN: Span = (-1, -1)


@dataclass(frozen=True)
class Anchor:
    """An object that the sentence mentions on the way to its target.

    Attributes:
        name: The scene's label for it, or the sentence's noun if the scene has no such object.
        span: Start and end, in characters of the sentence, of the noun that names it ("office chair").
        object_id: The best pick, or `NO_OBJECT`.
        candidates: Every object that fits, the best pick first.
        is_loose: The label only resembles the noun, as a floor does "rug".
        noun: The words in `span`.
    """

    name: str
    span: Span
    object_id: ObjectId
    candidates: tuple[ObjectId, ...]
    source: AnchorSource
    is_loose: bool = False
    noun: str = field(default="", compare=False)


@dataclass(frozen=True)
class Relation:
    """Step `subject` stands in relation `name` to the steps `objects`. Steps are positions in the path."""

    subject: int
    name: str
    objects: tuple[int, ...]


@dataclass(frozen=True)
class Chain:
    """Anchors in the order in which to find them; the target is the step after the last anchor.

    Attributes:
        other_orders: Permutations of the anchors' positions that are as valid as the stored order.
        target_noun: The words in `target_span`.
    """

    target_name: str
    target_span: Span = NO_SPAN
    anchors: tuple[Anchor, ...] = ()
    relations: tuple[Relation, ...] = ()
    other_orders: tuple[tuple[int, ...], ...] = ()
    target_noun: str = field(default="", compare=False)

    def with_nouns(self, text: str) -> "Chain":
        """The chain with each step's own words in the sentence `text`."""
        anchors = tuple(replace(anchor, noun=text[slice(*anchor.span)]) for anchor in self.anchors)
        return replace(self, anchors=anchors, target_noun=text[slice(*self.target_span)])

    def to_columns(self) -> dict[str, Any]:
        return {
            "path": [*(anchor.name for anchor in self.anchors), self.target_name],
            "nouns": [*(anchor.noun for anchor in self.anchors), self.target_noun],
            "target_span": list(self.target_span),
            "anchor_ids": [anchor.object_id for anchor in self.anchors],
            "anchor_candidates": [list(anchor.candidates) for anchor in self.anchors],
            "anchor_source": [anchor.source for anchor in self.anchors],
            "anchor_is_loose": [anchor.is_loose for anchor in self.anchors],
            "anchor_spans": [list(anchor.span) for anchor in self.anchors],
            "relations": [
                {"subject": relation.subject, "name": relation.name, "objects": list(relation.objects)}
                for relation in self.relations
            ],
            "other_orders": [list(order) for order in self.other_orders],
        }

    @classmethod
    def from_columns(cls, row: dict[str, Any]) -> "Chain":
        columns = (row[name] for name in ("anchor_spans", "anchor_ids", "anchor_candidates", "anchor_source"))
        loose = row.get("anchor_is_loose") or [False] * len(row["anchor_ids"])  # Earlier releases did not mark them.
        return cls(
            target_name=row["path"][-1],
            target_span=tuple(row["target_span"]),
            anchors=tuple(
                Anchor(name, tuple(span), object_id, tuple(candidates), *marks)
                for name, span, object_id, candidates, *marks in zip(row["path"][:-1], *columns, loose, strict=True)
            ),
            relations=tuple(Relation(r["subject"], r["name"], tuple(r["objects"])) for r in row["relations"]),
            other_orders=tuple(tuple(order) for order in row["other_orders"]),
        ).with_nouns(row.get("utterance", ""))
