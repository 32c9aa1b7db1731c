"""Generate cities, train the three stages, and score them on another city. The same command resumes.

See docs/localization.md. Every figure is on generated data.
"""

import argparse
import sys
import time
from pathlib import Path

import torch

from cot3dref import load_pipeline
from cot3dref.cli.arguments import quiet_libraries
from cot3dref.cli.mistakes import run_reporting_mistakes
from cot3dref.evaluation.tasks import Options, Report, evaluate
from cot3dref.training.recipe import load_recipe
from cot3dref.training.runs import RunInputs
from cot3dref.training.tasks import train
from dataset_scripts.cities.building import build_generated_cities
from dataset_scripts.storage.card import markdown_table

COLUMNS = ("top1_5m", "top1_10m", "top1_15m", "top5_5m", "top10_5m", "top10_15m")


def run(out: Path, dataset: Path | None, settings: list[str]) -> None:
    started = time.perf_counter()

    def note(what: str) -> None:
        print(f"{what}: {(time.perf_counter() - started) / 60:.1f} minutes from the start", flush=True)

    def score(model: Path, **options: str) -> Report:
        return evaluate(load_pipeline(model), str(cities), "test", None, Options(**options))  # type: ignore[arg-type]

    cities, extractor = dataset or out / "cities", out / "model" / "stages" / "extractor"
    if not dataset and not cities.exists():
        build_generated_cities(cities, workers=torch.get_num_threads())
    note("Built")
    inputs = RunInputs([str(cities)], text_cache=out / "cache")
    train(load_recipe("localizer", settings), inputs, out / "model")
    note("Trained")
    whole, instances = score(out / "model"), score(extractor).figures["instances"]
    note("Scored")
    ablation = [*settings, f"extractor={extractor}", "model.relative_positions=false"]
    train(load_recipe("localizer", ablation), inputs, out / "without-relative-positions")
    without_positions, given = (
        score(out / "without-relative-positions").figures,
        score(out / "model", instances="true").figures,
    )
    note("Trained and scored the comparisons")

    rows = {
        "raw points": whole.figures["reranked"],
        "without re-ranking": whole.figures["without_reranking"],
        "cell centres only": whole.figures["cell_centres"],
        "without relative positions": without_positions["reranked"],
        "without either": without_positions["without_reranking"],
        "true instances": given["reranked"],
        "true instances, without re-ranking": given["without_reranking"],
        "chance": whole.figures["chance"],
    }
    print(f"\n{whole.rows:,} descriptions, {whole.model_sees}\n")
    table = [(name, *(f"{figures[column]['value']:.3f}" for column in COLUMNS)) for name, figures in rows.items()]
    print(markdown_table(["", *COLUMNS], table))
    for title, figures in ("Retrieval", whole.figures["retrieval"]), ("Extractor", instances):
        print(f"\n{title}: " + ", ".join(f"{name} {figure['value']:.3f}" for name, figure in figures.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, metavar="DIR")
    parser.add_argument("--dataset", type=Path, metavar="DIR", help="cities that are already built")
    parser.add_argument("--set", nargs="+", default=[], metavar="SETTING=VALUE", help="changes to the recipe")
    args = parser.parse_args()
    quiet_libraries()
    return run_reporting_mistakes(lambda: run(args.out, args.dataset, args.set))


if __name__ == "__main__":
    sys.exit(main())
