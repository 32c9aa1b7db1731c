"""Write a model as a self-contained folder, which opens with transformers alone."""

import argparse
from pathlib import Path

from cot3dref.cli.arguments import add_model_argument, quiet_libraries
from cot3dref.names import model_folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=Path, metavar="DIR")
    add_model_argument(parser)
    parser.add_argument("--bundle", action="store_true", help="write the package's own compact format instead")
    parser.add_argument("--overwrite", action="store_true", help="replace DIR even if it holds other files")


def run(args: argparse.Namespace) -> None:
    from cot3dref.loading import load_model
    from cot3dref.release.bundles import write_bundle
    from cot3dref.release.folders import save_model
    from cot3dref.release.model_card import model_card
    from modeling_cot3dref.storage.atomic_folder import CARD, atomic_folder, check_inputs_are_outside

    quiet_libraries()
    check_inputs_are_outside(args.out, [model_folder(args.model)])
    with atomic_folder(args.out, "model", args.overwrite) as folder:
        model, processor = load_model(args.model)
        (write_bundle if args.bundle else save_model)(model, processor, folder)
        (folder / CARD).write_bytes(model_card(args.model, model.config))
    print(args.out)
