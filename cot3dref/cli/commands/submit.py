"""Write a submission for ScanRefer's online benchmark, from its test file and a detector's objects."""

import argparse
import json

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_model_argument, check_new_file, existing_path, output_file, quiet_libraries
from cot3dref.cli.device_option import add_device_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--annotations", type=existing_path, required=True, metavar="FILE", help="ScanRefer_filtered_test.json")
    add("--detections", type=existing_path, required=True, metavar="PATH", help="a table of boxes or a folder of masks")
    add("--scenes", nargs="+", type=existing_path, default=[], help="for masks: the ScanNet scans that they belong to")
    add("--classes", type=existing_path, metavar="TSV", help="for ScanNet200 masks: ScanNet's label table")
    add_model_argument(parser)
    add("--out", type=output_file(".json"), required=True, metavar="FILE.json")
    add("--overwrite", action="store_true", help="replace --out if it exists")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.evaluation.detections import load_detections
    from cot3dref.evaluation.predictions import Benchmark
    from cot3dref.evaluation.submission import read_questions, scanrefer_submission
    from modeling_cot3dref import GROUNDING, InputError
    from modeling_cot3dref.storage.files import atomic_file

    check_new_file(args.out, args.overwrite)
    if args.out.exists() and any(map(args.out.samefile, (args.annotations, args.detections))):
        raise InputError(f"{args.out}: is one of the inputs; choose another name")
    rows = read_questions(args.annotations)
    detections = load_detections(args.detections, (row["scan_id"] for row in rows), args.scenes, args.classes)
    quiet_libraries()
    with atomic_file(args.out) as draft, draft.open("w") as file:  # Opened first, in case it cannot be written.
        json.dump(
            scanrefer_submission(load_pipeline(args.model, GROUNDING, args.device), Benchmark(rows, detections)), file
        )
    print(f"{args.out}: {len(rows):,} boxes")
