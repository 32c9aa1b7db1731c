"""What a dataset folder says about itself: its format version, its files and how it was made."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.scenes.stored import MANIFEST_FILE
from modeling_cot3dref.storage.damage import reporting_damage

FORMAT_VERSION = 2
SPLITS = ("train", "validation", "test")


@dataclass(frozen=True)
class Manifest:
    """
    Attributes:
        name: The source, as `cot3dref build` names it; `generated` for `rooms`.
        chain_source: given, pseudo, generated or none.
        row_files: For each split that has rows, its Parquet file, relative to the folder.
        scene_files: The shards of the `scenes` config; none in a published dataset.
        cell_file: The table that places the scenes of a localization dataset in their cities.
        dropped: How many rows of the source were left out, by reason.
        added: How many train rows each augmentation added.
        relations: How often each name stands in the `relations` column.
        llm_fallbacks: How many rows keep the relation graph's order because the language model gave no valid one.
        options: Settings of the build that the card describes.
    """

    name: str
    chain_source: str
    row_files: dict[str, str] = field(default_factory=dict)
    row_counts: dict[str, int] = field(default_factory=dict)
    scene_files: list[str] = field(default_factory=list)
    scene_count: int = 0
    cell_file: str = ""
    dropped: dict[str, int] = field(default_factory=dict)
    added: dict[str, int] = field(default_factory=dict)
    relations: dict[str, int] = field(default_factory=dict)
    llm_fallbacks: int = 0
    options: dict[str, str | int | bool] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    def counts(self) -> dict[str, int]:
        """The rows of each split, then those added and dropped, under names for people."""
        added = {f"of train, added by {kind}": count for kind, count in self.added.items()}
        dropped = {f"dropped: {reason}": count for reason, count in self.dropped.items()}
        fallbacks = {"ordered by the relation graph, for want of a valid reply": self.llm_fallbacks}
        return self.row_counts | added | dropped | (fallbacks if self.llm_fallbacks else {})

    def save(self, folder: Path) -> None:
        (folder / MANIFEST_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def from_file(cls, path: Path) -> "Manifest":
        with reporting_damage(path, "is damaged; build the dataset again with --overwrite"):
            fields = json.loads(path.read_bytes())
            if fields["format_version"] <= FORMAT_VERSION:
                if unknown := fields["row_files"].keys() - set(SPLITS):
                    raise ValueError(f"no split is named {min(unknown)!r}")
                return TypeAdapter(cls).validate_python(fields)
        raise InputError(
            f"{path}: has dataset format {fields['format_version']}, but this release reads formats up to "
            f"{FORMAT_VERSION}; upgrade cot3dref"
        )
