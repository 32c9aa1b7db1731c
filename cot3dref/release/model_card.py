"""A model's card: the one that it came with, or one written from the records of its training run."""

import json
import re
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from cot3dref.loading import model_folder
from cot3dref.training.run_folder import RECORD, RESULTS
from dataset_scripts.atomic_folder import CARD
from dataset_scripts.card import markdown_table
from modeling_cot3dref import TASK, CoT3DRefConfig

Rows = list[tuple[str, ...]]

INTRODUCTION = """\
Finds the object that an English sentence describes in a 3D room, by the method of *CoT3DRef: Chain-of-Thoughts
Data-Efficient 3D Visual Grounding* (Bakr et al., ICLR 2024).

```python
from transformers import pipeline

ground = pipeline("3d-grounding", model=name, trust_remote_code=True)  # the folder or Hub id
ground({{"scene": "{scene}", "text": "the chair closest to the bookshelf"}})
```"""
VALIDATION_NOTE = """\
Accuracy at choosing the target among all objects of its room, on validation rows. The checkpoint was chosen on these
same rows, so the figures are optimistic, and they are not test results. `cot3dref evaluate` scores a test split."""
READS = {
    "labels": "It reads each object's label, box and colour. It sees no shape or texture, and wrong labels mislead it.",
    "points": "It reads each object's points, so a scene needs a coloured point cloud with instance ids.",
}
LIMITS = """\
It chooses among the objects that it is given, and detects none. It may do much worse on rooms and wording unlike its
training data. A chain can have a wrong anchor although its target is right."""
LICENCE = """\
The weights are marked CC BY-NC-SA 4.0, the safe choice: the run does not record where its rooms came from, and ScanNet,
from which Nr3D, Sr3D and ScanRefer derive, allows non-commercial research only. Whoever trained them on other data may
state that data's terms here instead. The code is under Apache-2.0, and the text encoder keeps its own licence."""


def model_card(model: str | Path, config: CoT3DRefConfig) -> bytes:
    folder = model_folder(model)
    try:
        own = folder / CARD if folder.is_dir() else Path(hf_hub_download(str(model), CARD))
        return own.read_bytes()
    except (FileNotFoundError, EntryNotFoundError):
        record, results = (_read_if_there(folder / name) for name in (RECORD, RESULTS))
        return _write_card(config, record.get("recipe", {}), results).encode()


def without_path(name: str) -> str:
    """A Hub id as it is, and a folder by its own name."""
    return Path(name).name if Path(name).exists() or not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name) else name


def _read_if_there(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _write_card(config: CoT3DRefConfig, recipe: dict[str, Any], results: dict[str, Any]) -> str:
    figures = _validation_figures(config, results.get("best_metrics", {}))
    parts: Rows = [(part, f"`{getattr(config, part)}`") for part in ("object_encoder", "backbone", "chain_head")]
    parts.append(("text encoder", _as_text(without_path(config.text_model_name))))
    limits = [READS[config.object_encoder], LIMITS]
    if not config.found_threshold:
        limits.append("It cannot tell that a target is missing: `found` is always true.")
    sections = {
        "Model": markdown_table(["part", "choice"], parts),
        "Results": _results(figures),
        "Training data": _training(recipe, results),
        "Limits": " ".join(limits),
        "Licence": LICENCE,
    }
    head = [f"---\n{yaml.safe_dump(_metadata(config, figures), sort_keys=False)}---", f"# {_title(config)}"]
    head.append(INTRODUCTION.format(scene="room.csv" if config.object_encoder == "labels" else "room.ply"))
    return "\n\n".join([*head, *(f"## {title}\n\n{text}" for title, text in sections.items())]) + "\n"


def _title(config: CoT3DRefConfig) -> str:
    return f"CoT3DRef, {config.backbone} on {config.object_encoder}"


def _validation_figures(config: CoT3DRefConfig, metrics: dict[str, float]) -> list[tuple[str, str, int, float]]:
    """The dataset, what the model saw, the count of rows and the accuracy."""
    figures = []
    for key, accuracy in metrics.items():
        dataset, _, labels = key.rpartition("/")
        if labels in ("true", "predicted"):
            seen = "points" if config.object_encoder == "points" else f"{labels} labels"
            figures.append((dataset, seen, int(metrics[f"{dataset}/rows"]), accuracy))
    return figures


def _metadata(config: CoT3DRefConfig, figures: list[tuple[str, str, int, float]]) -> dict[str, Any]:
    results = [
        {
            "task": {"type": TASK},
            "dataset": {"name": dataset, "type": re.sub(r"[^\w.-]", "-", dataset), "split": "validation"},
            "metrics": [{"type": "accuracy", "name": f"Accuracy with {seen}", "value": round(100 * accuracy, 1)}],
        }
        for dataset, seen, _, accuracy in figures
    ]
    tags = ["3d", "visual-grounding", "chain-of-thought", "cot3dref"]
    metadata = {"license": "cc-by-nc-sa-4.0", "language": ["en"], "library_name": "transformers", "tags": tags}
    return metadata | ({"model-index": [{"name": _title(config), "results": results}]} if results else {})


def _results(figures: list[tuple[str, str, int, float]]) -> str:
    if not figures:
        return "No validation figures came with these weights. `cot3dref evaluate` measures them."
    rows: Rows = [
        (_as_text(dataset), seen, f"{count:,}", f"{accuracy:.1%}") for dataset, seen, count, accuracy in figures
    ]
    return f"{VALIDATION_NOTE}\n\n{markdown_table(['dataset', 'the model saw', 'rows', 'accuracy'], rows)}"


def _training(recipe: dict[str, Any], results: dict[str, Any]) -> str:
    if not recipe or not results:
        return "No record of their training came with these weights."
    rows: Rows = [(_as_text(dataset), f"{count:,}") for dataset, count in results["datasets"].items()]
    run = f"Epochs: {recipe['epochs']}. Steps: {results['step']:,}. Seed: {recipe['seed']}."
    caution = "Each dataset's own card says whether people wrote its sentences, and where its chains came from."
    return f"{markdown_table(['dataset', 'train rows'], rows)}\n\n{run} {caution}"


def _as_text(name: str) -> str:
    """A user's name for something, which Markdown must not interpret."""
    return re.sub(r"[^\w ./-]", lambda character: f"&#{ord(character[0])};", name).replace("_", r"\_")
