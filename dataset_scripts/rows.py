"""The columns of the default config, one row for each sentence."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from dataset_scripts.chain import Chain
from modeling_cot3dref.scenes.scene import ObjectId


@dataclass(frozen=True)
class Row:
    id: str
    dataset: str
    scan_id: str
    utterance: str
    target_id: ObjectId
    target_label: str
    chain: Chain
    chain_source: str
    is_easy: bool | None = None
    is_view_dependent: bool | None = None
    is_unique: bool | None = None
    correct_guess: bool | None = None
    reference_type: str | None = None
    augmentation: str | None = None

    def to_columns(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "chain"} | self.chain.to_columns()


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
        ("target_id", object_id, "The object meant"),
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
    ]


def rows_to_table(rows: list[Row], integer_ids: bool) -> pa.Table:
    records = [row.to_columns() for row in rows]
    if not integer_ids:
        for record in records:
            record |= {name: _as_text(record[name]) for name in ("target_id", "anchor_ids", "anchor_candidates")}
    return pa.Table.from_pylist(records, pa.schema([column[:2] for column in describe_columns(integer_ids)]))


def _as_text(ids: Any) -> Any:
    return [_as_text(item) for item in ids] if isinstance(ids, list) else str(ids)
