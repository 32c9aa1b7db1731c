"""Write a model as a self-contained folder, which opens with transformers alone."""

import argparse
from pathlib import Path

from cot3dref.cli.arguments import add_model_argument, quiet_libraries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="DIR")
    add_model_argument(parser)
    parser.add_argument("--bundle", action="store_true", help="write the package's own compact format instead")
    parser.add_argument("--overwrite", action="store_true", help="replace DIR even if it holds other files")


def run(args: argparse.Namespace) -> None:
    from cot3dref.release.export import export_model

    quiet_libraries()
    export_model(args.model, args.out, args.overwrite, args.bundle)
    print(args.out)
