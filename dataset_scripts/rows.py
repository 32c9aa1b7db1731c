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

    @property
    def target_id(self) -> ObjectId:
        return self.target_ids[0] if self.target_ids else NO_OBJECT

    def to_columns(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "chain"}
        return own | {"target_id": self.target_id, "target_ids": list(self.target_ids)} | self.chain.to_columns()


def describe_columns(integer_ids: bool = True) -> list[tuple[str, pa.DataType, str]]:
    """The name, type and meaning of each column."""
    text, flag, step = pa.string(), pa.bool_(), pa.int32()
    object_id, span = pa.int64() if integer_ids else text, pa.list_(pa.int32())
    relation = pa.struct([("subject", step), ("name", text), ("objects", pa.list_(step))])
    return [
        ("id", text, "The same in every build that holds the row"),
        ("dataset", text, "nr3d, sr3d, scanrefer, custom or generated"),
        ("scan_id", text, "The room"),
        ("utterance", text, "The sentence, as written"),
        ("target_id", object_id, "The object meant; the first, if there are several; -1 if there is none"),
        ("target_ids", pa.list_(object_id), "Every object that fits"),
        ("target_label", text, "Its label in the scene"),
        ("path", pa.list_(text), "Names of the steps: the anchors in order, then the target"),
        ("target_span", span, "Start and end, in characters, of the target's noun; -1 if unknown"),
        ("anchor_ids", pa.list_(object_id), "The best object for each anchor; -1 if the scene has none"),
        ("anchor_candidates", pa.list_(pa.list_(object_id)), "Every object that fits each anchor, best first"),
        ("anchor_source", pa.list_(text), "given, unique, geometry, ambiguous or missing"),
        ("anchor_spans", pa.list_(span), "Start and end, in characters, of each anchor's noun"),
        ("relations", pa.list_(relation), "Step `subject` stands in relation `name` to the steps `objects`"),
        ("other_orders", pa.list_(pa.list_(step)), "Orders of the anchors that are as valid as the stored one"),
        ("chain_source", text, "given, pseudo, generated or none"),
        ("is_easy", flag, "Nr3D, Sr3D: at most one other object has the target's label"),
        ("is_view_dependent", flag, "Nr3D, Sr3D: the sentence has a word such as left or behind"),
        ("is_unique", flag, "ScanRefer: no other described object is in the target's class, of 18"),
        ("correct_guess", flag, "Nr3D, Sr3D: the listener found the target"),
        ("reference_type", text, "Sr3D, generated: the kind of relation"),
        ("augmentation", text, "paraphrase or swap, on train rows made from another row"),
        ("absence", text, "Why nothing fits, if known: nothing is of the `kind`, or none stands in the `relation`"),
        ("unmatched_spans", pa.list_(span), "Words that nothing in the scene fits, such as a missing anchor's noun"),
        ("viewpoint", pa.list_(pa.float64()), "The speaker's x, y and heading, if the sentence comes with them"),
    ]


def rows_to_table(rows: list[Row], integer_ids: bool) -> pa.Table:
    records = [row.to_columns() for row in rows]
    if not integer_ids:
        for record in records:
            record |= {name: _as_text(record[name]) for name in ID_COLUMNS}
    return pa.Table.from_pylist(records, pa.schema([column[:2] for column in describe_columns(integer_ids)]))


def upgrade_rows(table: pa.Table) -> pa.Table:
    """Rows of format 1 have one target each, and none of the later columns."""
    if "target_id" not in table.column_names or "target_ids" in table.column_names:
        return table
    targets = table["target_id"].combine_chunks()
    types = {name: kind for name, kind, _ in describe_columns()}
    added = {
        "target_ids": pa.ListArray.from_arrays(range(len(table) + 1), targets),
        "absence": pa.nulls(len(table), types["absence"]),
        "unmatched_spans": pa.array([[]] * len(table), types["unmatched_spans"]),
        "viewpoint": pa.nulls(len(table), types["viewpoint"]),
    }
    return pa.table({name: table[name] for name in table.column_names} | added)


def _as_text(ids: Any) -> Any:
    return [_as_text(item) for item in ids] if isinstance(ids, list) else str(ids)
