"""The dataset card: the files that `load_dataset` reads, the columns, the method, the licence and the credit."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from dataset_scripts.rows import describe_columns
from dataset_scripts.storage.card_sources import CHAIN_METHODS, RELATION_MEANINGS, SOURCES, SourceText
from dataset_scripts.storage.manifest import Manifest
from modeling_cot3dref.storage.atomic_folder import CARD

QUALITY_FILE = Path(__file__).parents[1] / "pseudo_labels" / "quality.json"
QUALITY_REFERENCES = {"scanrefer": "ScanEnts3D's anchors, ScanRefer val", "sr3d": "Sr3D's exact anchors, test"}

SCENES_CONFIG = """\
`load_dataset(name, "scenes", split="train")` has one row for each of the {count:,} scans: `object_ids` (of the
rows' type), `labels`, `predicted_labels`, `boxes` (centre and size; metres, z up), `colors`, `yaws`, `scores` and
`rooms`. Scans that came with points also
have `points_xyz` (little-endian float32), `points_rgb` (uint8) and `point_objects` (int32 positions
in `object_ids`, -1 for none), as bytes for `numpy.frombuffer`."""
NO_SCENES_CONFIG = "This copy holds no scenes. Pass `--scenes` with your own object table or scans."


def write_card(folder: Path, manifest: Manifest) -> None:
    sections = {
        "Columns": column_table(describe_columns()),
        **({"Relations": _relations(manifest)} if manifest.relations else {}),
        "Scenes": SCENES_CONFIG.format(count=manifest.scene_count) if manifest.scene_files else NO_SCENES_CONFIG,
        "Method": _method(manifest),
    }
    save_card(folder, manifest, SOURCES[manifest.name], ["visual-grounding", "chain-of-thought"], sections)


def save_card(folder: Path, manifest: Manifest, source: SourceText, tags: list[str], sections: dict[str, str]) -> None:
    """Write `README.md`. It holds none of the user's sentences, labels or paths."""
    sections = {"Rows": _counts(manifest)} | sections | {"Licence and credit": source.terms}
    usage = "```python\nfrom datasets import load_dataset\n\nrows = load_dataset(name)  # the folder or Hub id\n```"
    parts = [
        f"---\n{yaml.safe_dump(_metadata(manifest, source, tags), sort_keys=False)}---",
        f"# {source.title}",
        source.summary,
        usage,
    ]
    parts += [f"## {title}\n\n{text}" for title, text in sections.items()]
    (folder / CARD).write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def markdown_table(header: list[str], rows: Sequence[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def column_table(columns: Sequence[tuple[str, Any, str]]) -> str:
    return markdown_table(["column", "meaning"], [(f"`{name}`", text) for name, _, text in columns])


def built_with(manifest: Manifest) -> str:
    return f"Built with:\n\n```json\n{json.dumps({'format_version': manifest.format_version} | manifest.options)}\n```"


def _metadata(manifest: Manifest, source: SourceText, tags: list[str]) -> dict[str, Any]:
    files = [{"split": split, "path": path} for split, path in manifest.row_files.items()]
    configs = [{"config_name": "default", "default": True, "data_files": files}]
    if manifest.scene_files:
        configs.append({"config_name": "scenes", "data_files": [{"split": "train", "path": manifest.scene_files}]})
    if manifest.cell_file:
        configs.append({"config_name": "cells", "data_files": [{"split": "train", "path": manifest.cell_file}]})
    return {
        "pretty_name": source.title,
        "license": source.license,
        "language": ["en"],
        "tags": ["3d", *tags, "cot3dref"],
        "configs": configs,
    }


def _counts(manifest: Manifest) -> str:
    return markdown_table(["", "rows"], [(what, f"{count:,}") for what, count in manifest.counts().items()])


def _relations(manifest: Manifest) -> str:
    rows = []
    for name, count in manifest.relations.items():
        plain = name.removeprefix("not_")
        meaning = RELATION_MEANINGS.get(plain, f"is {plain.replace('_', ' ')} the object")
        rows.append((f"`{name}`", f"{count:,}", meaning if name == plain else f"the sentence denies `{plain}`"))
    return markdown_table(["name", "count", "the subject..."], rows)


def _method(manifest: Manifest) -> str:
    parts = [SOURCES[manifest.name].selection, CHAIN_METHODS[manifest.chain_source]]
    if manifest.chain_source == "pseudo":
        parts.append(_label_quality(manifest))
    return "\n\n".join([*parts, built_with(manifest)])


def _label_quality(manifest: Manifest) -> str:
    """From the saved output of `cot3dref score-labeller --json`."""
    quality = json.loads(QUALITY_FILE.read_bytes())
    rows = []
    for name, title in QUALITY_REFERENCES.items():
        subsets = quality[name]["placers"][manifest.options.get("placer", "joint")].values()
        figures = (f"{subset[measure]:.1f}%" for subset in subsets for measure in ("precision", "recall"))
        rows.append((title, f"{quality[name]['rows']:,}", *figures))
    header = ["against", "rows", "precision", "recall", "precision, class not unique", "recall, class not unique"]
    return (
        "The labeller's anchors were measured with the default order on the two benchmarks that name their own; "
        "other sentences and rooms may do better or worse. A pick is right if it is one of the row's given anchors, "
        f"and a given anchor is found if it holds a pick.\n\n{markdown_table(header, rows)}"
    )
