"""Teach a grounder in-house names for things from 200 sentences, and see what it forgets. See docs/fine-tuning.md."""

import argparse
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_model_argument, existing_path, positive_int, quiet_libraries, whole_number
from dataset_scripts.loading import draw_rows, load_rows

SCRIPT = Path(__file__).parent.parent / "train_accelerate.py"
IN_HOUSE_NAMES = {
    "chair": "blicket",
    "table": "dax",
    "door": "fendle",
    "cabinet": "toma",
    "window": "zav",
    "pillow": "modi",
    "monitor": "koba",
    "shelf": "riff",
    "box": "tulver",
    "picture": "wug",
}
USUAL_NAMES = re.compile(rf"\b({'|'.join(IN_HOUSE_NAMES)})(e?s)?\b", re.IGNORECASE)

Row = dict[str, Any]


def in_house(rows: list[Row]) -> list[Row]:
    """The rows whose target is one of those things and is called so, with every such word replaced."""
    return [
        row | {"utterance": USUAL_NAMES.sub(_in_house_name, row["utterance"])}
        for row in rows
        if row["target_label"] in {word.lower() for word, _ in USUAL_NAMES.findall(row["utterance"])}
    ]


def _in_house_name(found: re.Match) -> str:
    return IN_HOUSE_NAMES[found[1].lower()] + "s" * bool(found[2])


def fine_tune(rows: list[Row], args: argparse.Namespace, folder: Path) -> tuple[float, float]:
    """The two documented commands. Returns their seconds on the clock and of CPU time."""
    table, dataset = folder / "sentences.csv", folder / "dataset"
    pd.DataFrame(rows)[["scan_id", "target_id", "utterance"]].to_csv(table, index=False)
    build = ["-m", "cot3dref", "build", "custom", "--annotations", table, "--scenes", args.dataset, "--out", dataset]
    train = [SCRIPT, "--recipe", "finetune", "--init-from", args.model, "--dataset", dataset]
    train += ["--output-dir", folder / "model", "--set", f"seed={args.seed}", *args.set]
    started = time.perf_counter()
    for command in (build, train):
        subprocess.run([sys.executable, *map(str, command)], check=True, stdout=sys.stderr)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def score(model: str | Path, row_sets: dict[str, list[Row]], dataset: Path) -> dict[str, float]:
    ground, figures = load_pipeline(model), {}
    for name, rows in row_sets.items():
        pairs = list(zip(ground(rows, scene=dataset, top_k=0), rows, strict=True))
        right = [result["target"]["object_id"] == row["target_id"] for result, row in pairs]
        figures[f"{name} ({len(rows):,} rows): right"] = 100 * float(np.mean(right))
        figures[f"{name}: found"] = 100 * float(np.mean([result["found"] for result, _ in pairs]))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=existing_path, help="Nr3D, as `cot3dref build nr3d` writes it")
    add_model_argument(parser)
    parser.add_argument("--sentences", type=positive_int, default=200, help="to train on, from the train rooms")
    parser.add_argument("--max-rows", type=positive_int, help="of the validation rooms (default: all)")
    parser.add_argument("--seed", type=whole_number, default=0)
    parser.add_argument("--set", nargs="+", default=[], metavar="SETTING=VALUE", help="changes to the recipe")
    args = parser.parse_args()
    quiet_libraries()
    own = in_house(load_rows(args.dataset, "train").to_list())
    own = [own[number] for number in np.random.default_rng(args.seed).permutation(len(own))[: args.sentences]]
    held_out = draw_rows(load_rows(args.dataset, "validation"), args.max_rows).to_list()
    row_sets = {"in-house names": in_house(held_out), "as written": held_out}
    with tempfile.TemporaryDirectory() as folder:
        seconds, cpu_seconds = fine_tune(own, args, Path(folder))
        models = {"before": args.model, "after": Path(folder, "model")}
        figures = {name: score(model, row_sets, args.dataset) for name, model in models.items()}
    print(pd.DataFrame(figures).round(1).to_string())
    print(f"building and training on {len(own)} sentences: {seconds:.0f} s, and {cpu_seconds:.0f} s of CPU time")


if __name__ == "__main__":
    main()
