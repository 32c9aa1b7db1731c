"""Upload a model, a dataset or the Space to the Hugging Face Hub."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from cot3dref.cli.arguments import add_model_argument, existing_path, quiet_libraries


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, dest="kind", metavar="KIND")
    model = kinds.add_parser("model", help="weights, code and card")
    add_model_argument(model)
    dataset = kinds.add_parser("dataset", help="sentences, chains and card")
    dataset.add_argument("--dataset", type=existing_path, required=True, metavar="DIR", help="from `cot3dref build`")
    dataset.add_argument("--with-scenes", action="store_true", help="the rooms too, unless they are ScanNet's")
    space = kinds.add_parser("space", help="the demo, with all that it needs")
    summary = "grounders and localizers to choose among (default for each: the bundled)"
    space.add_argument("--model", nargs="+", action="extend", default=[], metavar="M", help=summary)
    for kind in (model, dataset, space):
        kind.add_argument("repo_id", metavar="ORG/NAME")
        kind.add_argument("--public", action="store_true", help="let everyone see it; by default it is private")
        kind.add_argument("--dry-run", type=Path, metavar="DIR", help="write the files here, and upload nothing")
        kind.add_argument("--overwrite", action="store_true", help="replace DIR even if it holds other files")


def run(args: argparse.Namespace) -> None:
    from cot3dref.release.upload import check_login, check_repo_id, upload
    from modeling_cot3dref.storage.atomic_folder import atomic_folder, check_inputs_are_outside

    quiet_libraries()
    check_repo_id(args.repo_id)
    if args.dry_run:
        inputs = args.model if args.kind == "space" else [getattr(args, args.kind)]
        check_inputs_are_outside(args.dry_run, map(Path, inputs))
        # A kind of its own, so that it cannot replace the dataset or the model that it is made from.
        with atomic_folder(args.dry_run, f"{args.kind} release", args.overwrite) as folder:
            _stage(args, folder)
        print(args.dry_run)
        return
    check_login()
    with TemporaryDirectory() as temporary:
        _stage(args, Path(temporary))
        print(upload(Path(temporary), args.repo_id, args.kind, args.public))


def _stage(args: argparse.Namespace, folder: Path) -> None:
    from cot3dref.release.cards import check_card
    from cot3dref.release.staging import stage_dataset, stage_model, stage_space

    if args.kind == "model":
        stage_model(args.model, folder)
    elif args.kind == "dataset":
        stage_dataset(args.dataset, folder, args.with_scenes)
    else:
        stage_space(args.model, folder)
    source = "the Space" if args.kind == "space" else str(getattr(args, args.kind))
    check_card(folder, args.kind, source, args.public)
