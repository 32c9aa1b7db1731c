"""Turn a checkpoint of the paper's authors (MVT, with or without the chain) into a model folder."""

import argparse
from pathlib import Path

from cot3dref.cli.arguments import existing_path, quiet_libraries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoint", type=existing_path, metavar="CHECKPOINT")
    add("out", type=Path, metavar="DIR")
    add("--classes", type=existing_path, required=True, metavar="TSV", help="scannetv2-labels.combined.tsv")
    add("--scenes", nargs="+", type=existing_path, default=[], help="the train scans, to measure their mean colour")
    add("--tokenizer", default="google-bert/bert-base-uncased", help="a folder or Hub id (default: %(default)s)")
    add("--overwrite", action="store_true", help="replace DIR even if it holds other files")


def run(args: argparse.Namespace) -> None:
    from cot3dref.conversion.model_folder import convert_checkpoint

    quiet_libraries()
    convert_checkpoint(args.checkpoint, args.out, args.classes, args.scenes, args.tokenizer, args.overwrite)
    print(args.out)
