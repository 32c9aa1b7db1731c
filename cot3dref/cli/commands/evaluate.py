"""Score a model on a dataset's split."""

import argparse
import json
from pathlib import Path

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_model_argument, existing_path, folder_or_id, positive_int, quiet_libraries
from cot3dref.cli.device_option import add_device_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dataset", type=folder_or_id, required=True, metavar="DIR_OR_ID")
    add("--scenes", nargs="+", type=existing_path, default=[], help="tables or scans, in place of the dataset's own")
    add_model_argument(parser)
    add("--split", help="by default test or, if the dataset has none, validation")
    seen = parser.add_mutually_exclusive_group().add_argument
    seen("--labels", choices=["true", "predicted"], default="true", help="what a grounder sees (default: true)")
    seen("--detections", type=existing_path, metavar="PATH", help="show it a table of boxes, or a folder of masks")
    add("--classes", type=existing_path, metavar="TSV", help="for ScanNet200 masks: ScanNet's label table")
    summary = "what a localizer sees: its extractor's, from raw points (the default), or the true ones"
    add("--instances", choices=["predicted", "true"], default="predicted", help=summary)
    add("--max-rows", type=positive_int, metavar="N", help="score a fixed random sample")
    add("--predictions", type=Path, metavar="FILE", help="write one JSON line for each row to this new file")
    add("--json", action="store_true")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.evaluation.tasks import Options, evaluate
    from dataset_scripts.loading import available_splits
    from modeling_cot3dref import InputError
    from modeling_cot3dref.storage.files import check_writable

    if args.predictions and (args.predictions.exists() or not args.predictions.parent.is_dir()):
        raise InputError(f"{args.predictions}: --predictions must name a new file in a folder that exists")
    check_writable(args.predictions)
    quiet_libraries()
    split = args.split or ("test" if "test" in available_splits(args.dataset) else "validation")
    options = Options(tuple(args.scenes), args.labels, args.detections, args.classes, args.predictions, args.instances)
    sees, rows, figures = evaluate(
        load_pipeline(args.model, device=args.device), args.dataset, split, args.max_rows, options
    )
    if args.json:
        setting = {"model": args.model, "dataset": args.dataset, "split": split, "model_sees": sees}
        print(json.dumps(setting | {"rows": rows} | figures))
        return
    print(f"{args.model} on {args.dataset}, {split}, with {sees}: {rows:,} rows")
    for group, group_figures in figures.items():
        print(group.replace("_", " "))
        for name, figure in group_figures.items():
            print(f"  {name.replace('_', ' '):<30}{figure['value']:>7.1%}  of {figure['count']:,}")
