"""The columns of the default config, one row for each sentence."""

from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from dataset_scripts.chain import NO_OBJECT, Chain, Span
from modeling_cot3dref.scenes.scene import ObjectId

ID_COLUMNS = ("target_id", "target_ids", "anchor_ids", "anchor_candidates")


@dataclass(frozen=True)
class Row:
    id: str
    dataset: str
    scan_id: str
    utterance: str
    target_ids: tuple[ObjectId, ...]
    target_label: str
    chain: Chain
    chain_source: str
    is_easy: bool | None = None
    is_view_dependent: bool | None = None
    is_unique: bool | None = None
    correct_guess: bool | None = None
    reference_type: str | None = None
    augmentation: str | None = None
    absence: Literal["kind", "relation"] | None = None
    unmatched_spans: tuple[Span, ...] = ()
    viewpoint: tuple[float, float, float] | None = None
    outside_benchmark: str | None = None
    stimulus_id: str | None = None
    assignmentid: str | None = None
    ann_id: str | None = None

    @property
    def target_id(self) -> ObjectId:
        return self.target_ids[0] if self.target_ids else NO_OBJECT

    def to_columns(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "chain"}
        targets = {"target_id": self.target_id, "target_ids": list(self.target_ids)}
        return own | targets | self.chain.with_nouns(self.utterance).to_columns()


def describe_columns(integer_ids: bool = True) -> list[tuple[str, pa.DataType, str]]:
    """The name, type and meaning of each column."""
    text, flag, step = pa.string(), pa.bool_(), pa.int32()
    object_id, span = pa.int64() if integer_ids else text, pa.list_(pa.int32())
    relation = pa.struct([("subject", step), ("name", text), ("objects", pa.list_(step))])
    return [
        ("id", text, "The same in every build that holds the row"),
        ("dataset", text, "nr3d, sr3d, scanrefer, multi3drefer, beacon3d, everyday, custom or generated"),
        ("scan_id", text, "The room"),
        ("utterance", text, "The sentence, as written"),
        ("target_id", object_id, "The object meant; the first, if there are several; -1 if there is none"),
        ("target_ids", pa.list_(object_id), "Every object that fits"),
        ("target_label", text, "Its label in the scene"),
        ("path", pa.list_(text), "Names of the steps: the anchors in order, then the target"),
        ("nouns", pa.list_(text), "What the sentence calls each step of `path`; empty if unknown"),
        ("target_span", span, "Start and end, in characters, of the target's noun; -1 if unknown"),
        ("anchor_ids", pa.list_(object_id), "The best object for each anchor; -1 if the scene has none"),
        ("anchor_candidates", pa.list_(pa.list_(object_id)), "Every object that fits each anchor, best first"),
        ("anchor_source", pa.list_(text), "given, unique, geometry, ambiguous or missing"),
        ("anchor_is_loose", pa.list_(flag), "The label only resembles the noun, as a floor does a rug"),
        ("anchor_spans", pa.list_(span), "Start and end, in characters, of each anchor's noun"),
        ("relations", pa.list_(relation), "Step `subject` stands in relation `name` to the steps `objects`"),
        ("other_orders", pa.list_(pa.list_(step)), "Orders of the anchors that are as valid as the stored one"),
        ("chain_source", text, "given, pseudo, generated or none"),
        ("is_easy", flag, "Nr3D, Sr3D: at most one other object has the target's label"),
        ("is_view_dependent", flag, "Nr3D, Sr3D: the sentence has a word such as left or behind"),
        ("is_unique", flag, "ScanRefer: no other described object is in the target's class, of 18"),
        ("correct_guess", flag, "Nr3D, Sr3D: the listener found the target"),
        ("reference_type", text, "The kind of relation or sentence; Multi3DRefer's `eval_type`"),
        ("augmentation", text, "paraphrase or swap, on train rows made from another row"),
        ("absence", text, "Why nothing fits, if known: nothing is of the `kind`, or none stands in the `relation`"),
        ("unmatched_spans", pa.list_(span), "Words that nothing in the scene fits, such as a missing anchor's noun"),
        ("viewpoint", pa.list_(pa.float64()), "The speaker's x, y and heading, if the sentence comes with them"),
        ("outside_benchmark", text, "Why Nr3D's filters would drop the row: unnamed_target, unverified or long"),
        ("stimulus_id", text, "Nr3D, Sr3D: as in the source"),
        ("assignmentid", text, "Nr3D: as in the source"),
        ("ann_id", text, "ScanRefer, Multi3DRefer: as in the source; Beacon3D: its `item_id`"),
    ]


def rows_to_table(rows: list[Row], integer_ids: bool) -> pa.Table:
    records = [row.to_columns() for row in rows]
    if not integer_ids:
        for record in records:
            record |= {name: _as_text(record[name]) for name in ID_COLUMNS}
    return pa.Table.from_pylist(records, pa.schema([column[:2] for column in describe_columns(integer_ids)]))


def upgrade_rows(table: pa.Table) -> pa.Table:
    """Add the columns that earlier releases did not write. Their rows have one target each."""
    if "target_id" not in table.column_names:
        return table
    defaults = {
        "target_ids": lambda: [[target_id] for target_id in table["target_id"].to_pylist()],
        "nouns": lambda: [
            _nouns(**row) for row in table.select(["utterance", "anchor_spans", "target_span"]).to_pylist()
        ],
        "unmatched_spans": lambda: [[]] * len(table),
    }
    for position, (name, kind, _) in enumerate(describe_columns(pa.types.is_integer(table["target_id"].type))):
        if name not in table.column_names:
            values = pa.array(defaults[name](), kind) if name in defaults else pa.nulls(len(table), kind)
            table = table.add_column(position, name, values)
    return table.replace_schema_metadata()


def _nouns(utterance: str, anchor_spans: list[Span], target_span: Span) -> list[str]:
    return [utterance[start:end] for start, end in (*anchor_spans, target_span)]


def _as_text(ids: Any) -> Any:
    return [_as_text(item) for item in ids] if isinstance(ids, list) else str(ids)
