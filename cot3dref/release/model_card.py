"""A model's card: the one that it came with, or one written from the records of its training run."""

import json
import re
import sys
from importlib.metadata import packages_distributions
from inspect import getfile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from transformers.dynamic_module_utils import get_imports

from cot3dref.names import model_folder, without_path
from cot3dref.release.card_texts import USAGE, CardText, card_text
from cot3dref.release.licences import APACHE, NON_COMMERCIAL, UNKNOWN, Terms, combined_licence, own_card
from cot3dref.training.run_folder import LICENCES, RECORD, RESULTS
from dataset_scripts.storage.card import markdown_table
from modeling_cot3dref import FAMILIES
from modeling_cot3dref.hub.remote_code import save_flattened
from modeling_cot3dref.storage.damage import reporting_damage

Rows = list[tuple[str, ...]]
Figures = list[tuple[str, str, int, float]]  # the dataset, what the model saw, the count of rows and the value

VALIDATION_NOTE = """\
The checkpoint was chosen on these same validation rows, so the figures are optimistic, and they are not test results.
`cot3dref evaluate` scores a test split."""
UNRECORDED = """\
The weights are marked CC BY-NC-SA 4.0, the safe choice: no record says where their scans came from, and ScanNet and
KITTI-360 allow non-commercial use only. Whoever trained them on other data may state that data's terms here instead."""
VERDICTS = {
    APACHE: "The weights are under Apache-2.0, like all that they were trained from and chosen on.",
    NON_COMMERCIAL: "The weights are under CC BY-NC-SA 4.0, since some of their sources allow non-commercial use only.",
    UNKNOWN: "The terms of the weights' sources are unknown or differ. Their owner must state the licence here.",
}
CODE_LICENCE = "The code is under Apache-2.0, and a text encoder keeps its own licence."


def model_card(model: str | Path, config: Any) -> bytes:
    folder = model_folder(model)
    try:
        return own_card(model).read_bytes()
    except FileNotFoundError:
        packages = needed_packages(config)
        with reporting_damage(folder, f"has a damaged {RECORD} or {RESULTS}"):
            record, results = (_read_if_there(folder / name) for name in (RECORD, RESULTS))
            return _write_card(config, packages, record, results).encode()


def needed_packages(config: Any) -> list[str]:
    """What the code that is saved with a model imports, by the names that pip knows."""
    family = FAMILIES[config.model_type]
    with TemporaryDirectory() as folder:
        for entry in (family.model, family.processor):
            save_flattened(Path(getfile(entry)), Path(folder))
        modules = {module for path in Path(folder).iterdir() for module in get_imports(path)}
    distributions = packages_distributions()
    return sorted({distributions.get(module, [module])[0] for module in modules - sys.stdlib_module_names})


def _read_if_there(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _write_card(config: Any, packages: list[str], record: dict[str, Any], results: dict[str, Any]) -> str:
    text, terms = card_text(config), record.get(LICENCES, [])
    figures = _validation_figures(text, results.get("best_metrics", {}))
    parts: Rows = [(part, f"`{getattr(config, part)}`") for part in text.settings]
    if FAMILIES[config.model_type].reads_text:
        parts.append(("text encoder", _as_text(without_path(config.text_model_name))))
    sections = {
        "Model": markdown_table(["part", "choice"], parts),
        "Results": _results(text, figures),
        "Training data": _training(record, results),
        "Limits": text.limits,
        "Licence": f"{_licence(terms)}\n\n{CODE_LICENCE}",
    }
    metadata = yaml.safe_dump(_metadata(text, config.task, combined_licence(terms), figures), sort_keys=False)
    usage = USAGE.format(packages=" ".join(packages), task=config.task, query=text.query)
    head = [f"---\n{metadata}---", f"# {text.title}", text.summary, usage]
    return "\n\n".join([*head, *(f"## {title}\n\n{body}" for title, body in sections.items())]) + "\n"


def _validation_figures(text: CardText, metrics: dict[str, float]) -> Figures:
    figures = []
    for key, value in metrics.items():
        dataset, _, name = key.rpartition("/")
        if name in text.seen_by_metric:
            figures.append((dataset, text.seen_by_metric[name], int(metrics[f"{dataset}/rows"]), value))
    return figures


def _metadata(text: CardText, task: str, licence: str, figures: Figures) -> dict[str, Any]:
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
    metadata = {"license": licence, "language": ["en"], "library_name": "transformers", "tags": tags}
    return metadata | ({"model-index": [{"name": text.title, "results": results}]} if results else {})


def _results(text: CardText, figures: Figures) -> str:
    if not figures:
        return "No validation figures came with these weights. `cot3dref evaluate` measures them."
    rows: Rows = [(_as_text(dataset), seen, f"{count:,}", f"{value:.1%}") for dataset, seen, count, value in figures]
    table = markdown_table(["dataset", "the model saw", "rows", text.measure], rows)
    return f"{text.method} {VALIDATION_NOTE}\n\n{table}"


def _training(record: dict[str, Any], results: dict[str, Any]) -> str:
    if not (recipe := record.get("recipe")) or not results:
        return "No record of their training came with these weights."
    rows: Rows = [(_as_text(dataset), f"{count:,}") for dataset, count in results["datasets"].items()]
    run = f"Epochs: {recipe['epochs']}. Steps: {results['step']:,}. Seed: {recipe['seed']}."
    if start := record.get("init_from"):
        run += f" Started from {_as_text(without_path(start))}."
    caution = "Each dataset's own card says how it was made, and whether it is real or generated."
    return f"{markdown_table(['dataset', 'train rows'], rows)}\n\n{run} {caution}"


def _licence(terms: list[Terms]) -> str:
    if not terms:
        return UNRECORDED
    verdict = VERDICTS.get(combined_licence(terms), "The weights take the licence of their sources.")
    rows: Rows = [(_as_text(source), _as_text(licence)) for source, licence in terms]
    return f"{verdict}\n\n{markdown_table(['data or starting weights', 'terms'], rows)}"


def _as_text(name: str) -> str:
    """A user's name for something, which Markdown must not interpret."""
    return re.sub(r"[^\w ./-]", lambda character: f"&#{ord(character[0])};", name).replace("_", r"\_")
