"""The `cot3dref` command. Each module in `commands` is one subcommand.

They import PyTorch only inside `run`, so that `--help` and a mistyped path answer at once.
"""

import argparse
import atexit
import gc
import importlib
import pkgutil
from collections.abc import Sequence

from cot3dref.cli import commands
from cot3dref.cli.mistakes import ArgumentParser, run_reporting_mistakes

ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def build_parser() -> argparse.ArgumentParser:
    parser = ArgumentParser(prog="cot3dref", description="Find a described object in a 3D room, or position in a city.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}")
        subparser = subparsers.add_parser(
            module.name.replace("_", "-"), help=command.__doc__, description=command.__doc__
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def collect_garbage_rarely() -> None:
    """Searching the objects of PyTorch and transformers for cycles takes a second at the start, and one at the end."""
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main(argv: Sequence[str] | None = None) -> int:
    collect_garbage_rarely()
    args = build_parser().parse_args(argv)
    return run_reporting_mistakes(lambda: _run(args))


def _run(args: argparse.Namespace) -> None:
    if getattr(args, "trust_remote_code", False) and args.model:
        from cot3dref.loading import register_backbone_of

        register_backbone_of(args.model)
    args.run(args)
