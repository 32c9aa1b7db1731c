"""One sentence as its source gives it, before it has met its scene."""

from dataclasses import dataclass
from typing import Literal

from dataset_scripts.chain import NO_SPAN, Span

Absence = Literal["kind", "relation"]


@dataclass(frozen=True)
class GivenAnchor:
    span: Span
    object_ids: tuple[str, ...]


@dataclass(frozen=True)
class Annotation:
    """
    Attributes:
        place: The file and row, for messages.
        target_label: The source's name for the target, if it has one.
        anchors: The source's own anchors; None if it does not label them.
        anchors_must_exist: An anchor that the scene lacks is the writer's slip, not a gap in the scan.
        relation: How the target stands to all the anchors, if the source says.
        key: The source's own name for the row, if every form of the source has it.
        split: The split that the user chose for the row, if they did.
        filtered: Why the benchmark leaves this row out, if it does.
        train_only: Why the row may not validate or test, if it may not.

    The other fields are the dataset's columns of the same names.
    """

    place: str
    scan_id: str
    target_ids: tuple[str, ...]
    utterance: str
    target_label: str | None = None
    target_span: Span = NO_SPAN
    anchors: tuple[GivenAnchor, ...] | None = None
    anchors_must_exist: bool = False
    relation: str | None = None
    key: str | None = None
    split: str | None = None
    filtered: str | None = None
    train_only: str | None = None
    is_easy: bool | None = None
    is_view_dependent: bool | None = None
    is_unique: bool | None = None
    correct_guess: bool | None = None
    reference_type: str | None = None
    outside_benchmark: str | None = None
    absence: Absence | None = None
    unmatched_spans: tuple[Span, ...] = ()
    viewpoint: tuple[float, float, float] | None = None
    stimulus_id: str | None = None
    assignmentid: str | None = None
    ann_id: str | None = None

    @property
    def target_id(self) -> str:
        """The first target. Only for rows that have one."""
        return self.target_ids[0]
