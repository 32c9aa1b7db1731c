"""A model's card: the one that it came with, or one written from the records of its training run."""

import json
import re
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import EntryNotFoundError

from cot3dref.names import model_folder, without_path
from cot3dref.release.card_texts import USAGE, CardText, card_text
from cot3dref.training.run_folder import RECORD, RESULTS
from dataset_scripts.storage.card import markdown_table
from modeling_cot3dref.storage.atomic_folder import CARD
from modeling_cot3dref.storage.damage import reporting_damage

Rows = list[tuple[str, ...]]
Figures = list[tuple[str, str, int, float]]  # the dataset, what the model saw, the count of rows and the value

VALIDATION_NOTE = """\
The checkpoint was chosen on these same validation rows, so the figures are optimistic, and they are not test results.
`cot3dref evaluate` scores a test split."""
LICENCE = """\
The weights are marked CC BY-NC-SA 4.0, the safe choice: the run does not record where its scans came from, and ScanNet
and KITTI-360 allow non-commercial use only. Whoever trained them on other data may state that data's terms here
instead. The code is under Apache-2.0, and a text encoder keeps its own licence."""


def model_card(model: str | Path, config: Any) -> bytes:
    folder = model_folder(model)
    try:
        own = folder / CARD if folder.is_dir() else Path(hf_hub_download(str(model), CARD))
        return own.read_bytes()
    except (FileNotFoundError, EntryNotFoundError):
        with reporting_damage(folder, f"has a damaged {RECORD} or {RESULTS}"):
            record, results = (_read_if_there(folder / name) for name in (RECORD, RESULTS))
            return _write_card(config, record.get("recipe", {}), results).encode()


def _read_if_there(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _write_card(config: Any, recipe: dict[str, Any], results: dict[str, Any]) -> str:
    text = card_text(config)
    figures = _validation_figures(text, results.get("best_metrics", {}))
    parts: Rows = [(part, f"`{getattr(config, part)}`") for part in text.settings]
    if hasattr(config, "text_model_name"):
        parts.append(("text encoder", _as_text(without_path(config.text_model_name))))
    sections = {
        "Model": markdown_table(["part", "choice"], parts),
        "Results": _results(text, figures),
        "Training data": _training(recipe, results),
        "Limits": text.limits,
        "Licence": LICENCE,
    }
    metadata = yaml.safe_dump(_metadata(text, config.task, figures), sort_keys=False)
    usage = USAGE.format(task=config.task, query=text.query)
    head = [f"---\n{metadata}---", f"# {text.title}", text.summary, usage]
    return "\n\n".join([*head, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


def _validation_figures(text: CardText, metrics: dict[str, float]) -> Figures:
    figures = []
    for key, value in metrics.items():
        dataset, _, name = key.rpartition("/")
        if name in text.seen_by_metric:
            figures.append((dataset, text.seen_by_metric[name], int(metrics[f"{dataset}/rows"]), value))
    return figures


def _metadata(text: CardText, task: str, figures: Figures) -> dict[str, Any]:
    kind = text.measure.lower()
    results = [
        {
            "task": {"type": task},
            "dataset": {"name": dataset, "type": re.sub(r"[^\w.-]", "-", dataset), "split": "validation"},
            "metrics": [{"type": kind, "name": f"{text.measure} with {seen}", "value": round(100 * value, 1)}],
        }
        for dataset, seen, _, value in figures
    ]
    tags = ["3d", *text.tags, "cot3dref"]
    metadata = {"license": "cc-by-nc-sa-4.0", "language": ["en"], "library_name": "transformers", "tags": tags}
    return metadata | ({"model-index": [{"name": text.title, "results": results}]} if results else {})


def _results(text: CardText, figures: Figures) -> str:
    if not figures:
        return "No validation figures came with these weights. `cot3dref evaluate` measures them."
    rows: Rows = [(_as_text(dataset), seen, f"{count:,}", f"{value:.1%}") for dataset, seen, count, value in figures]
    table = markdown_table(["dataset", "the model saw", "rows", text.measure], rows)
    return f"{text.method} {VALIDATION_NOTE}\n\n{table}"


def _training(recipe: dict[str, Any], results: dict[str, Any]) -> str:
    if not recipe or not results:
        return "No record of their training came with these weights."
    rows: Rows = [(_as_text(dataset), f"{count:,}") for dataset, count in results["datasets"].items()]
    run = f"Epochs: {recipe['epochs']}. Steps: {results['step']:,}. Seed: {recipe['seed']}."
    caution = "Each dataset's own card says how it was made, and whether it is real or generated."
    return f"{markdown_table(['dataset', 'train rows'], rows)}\n\n{run} {caution}"


def _as_text(name: str) -> str:
    """A user's name for something, which Markdown must not interpret."""
    return re.sub(r"[^\w ./-]", lambda character: f"&#{ord(character[0])};", name).replace("_", r"\_")
