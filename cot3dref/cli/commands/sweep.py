"""Train and score one recipe over chain heads, data fractions and seeds, and draw the result."""

import argparse
from pathlib import Path

from cot3dref.cli.arguments import existing_path, folder_or_id, quiet_libraries
from cot3dref.cli.device_option import add_device_argument

TABLE, FIGURE = "sweep_runs.csv", "sweep_data_efficiency.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--recipe", required=True, metavar="NAME_OR_YAML")
    add("--dataset", type=folder_or_id, required=True, metavar="DIR_OR_ID")
    add("--scenes", nargs="+", type=existing_path, default=[], help="tables or scans, in place of the dataset's own")
    add("--out", type=Path, required=True, metavar="DIR", help="the same command resumes a sweep")
    add("--heads", nargs="+", default=["none", "causal"], help="such as parallel, or causal-no-distractor")
    add("--fractions", nargs="+", type=float, default=[0.1, 0.4, 0.7, 1.0])
    add("--seeds", nargs="+", type=int, default=[0])
    add("--split", default="test")
    add("--labels", choices=["true", "predicted"], default="true", help="what a labels model sees when it is scored")
    add("--set", nargs="+", action="extend", default=[], metavar="SETTING=VALUE")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.experiments.data_efficiency import draw_data_efficiency
    from cot3dref.experiments.sweep import Sweep, run_sweep
    from cot3dref.training.run_folder import RECORD
    from cot3dref.training.runs import RunInputs
    from dataset_scripts.loading import load_rows
    from modeling_cot3dref import InputError
    from modeling_cot3dref.storage.files import write_whole

    if any((args.out / name).exists() for name in (TABLE, FIGURE)) and not any(args.out.glob(f"*/{RECORD}")):
        raise InputError(f"{args.out}: holds a sweep's results without its runs; choose another folder for --out")
    quiet_libraries()
    load_rows(args.dataset, args.split)  # A missing split is reported before any training.
    inputs = RunInputs([args.dataset], args.scenes, text_cache=args.out / "text-cache", device=args.device)
    sweep = Sweep(args.recipe, args.set, inputs, args.heads, args.fractions, args.seeds, args.split, args.labels)
    runs = run_sweep(sweep, args.out)
    if runs.empty:
        return
    write_whole(args.out / TABLE, runs.to_csv(index=False).encode())
    draw_data_efficiency(
        runs, f"{Path(args.recipe).stem} on {Path(args.dataset).name}, {args.split}", args.out / FIGURE
    )
    summary = (100 * runs.set_index(["head", "fraction"])["overall"]).groupby(level=[0, 1], sort=False)
    print(summary.agg(["mean", "std", "count"]).to_string(float_format="%.1f", na_rep="-"))
