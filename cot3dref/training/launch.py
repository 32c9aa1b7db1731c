"""The command line of `train_accelerate.py`."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from cot3dref.cli.arguments import existing_path, folder_or_id, model_name, quiet_libraries
from cot3dref.cli.device_option import add_device_argument
from cot3dref.cli.mistakes import ArgumentParser, run_reporting_mistakes


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="train_accelerate.py", description="Train a model. The same command resumes a run.")
    add = parser.add_argument
    add("--recipe", required=True, metavar="NAME_OR_YAML")
    add("--dataset", nargs="+", type=folder_or_id, action="extend", required=True, metavar="DIR_OR_ID")
    add("--scenes", nargs="+", type=existing_path, default=[], help="tables or scans, in place of the datasets' own")
    add("--output-dir", type=Path, required=True, metavar="DIR")
    add("--init-from", type=model_name, metavar="M", help="start from this bundled model, folder or Hub id")
    add("--set", nargs="+", action="extend", default=[], metavar="SETTING=VALUE", help="such as model.chain_head=none")
    add("--validate-on", nargs="+", default=[], metavar="DIR_OR_ID", help="by default, every --dataset")
    add("--text-cache", type=Path, metavar="DIR", help="keep encoded sentences and cells here, for other runs")
    add("--report-to", nargs="+", action="extend", default=[], metavar="TRACKER", help="such as wandb or mlflow")
    add_device_argument(parser)
    args = parser.parse_args(argv)
    return run_reporting_mistakes(lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    from accelerate import PartialState

    from cot3dref.training.recipe import load_recipe
    from cot3dref.training.runs import RunInputs
    from cot3dref.training.tasks import train

    quiet_libraries()
    inputs = RunInputs(
        args.dataset, args.scenes, args.validate_on, args.text_cache, args.init_from, args.report_to, args.device
    )
    if results := train(load_recipe(args.recipe, args.set), inputs, args.output_dir):
        print(json.dumps(results, indent=1))
    PartialState().destroy_process_group()
