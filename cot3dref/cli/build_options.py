"""The options that the sources of `cot3dref build` share."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from cot3dref.cli.arguments import add_reading_arguments, existing_path, positive_int, reading_options, whole_number

if TYPE_CHECKING:
    from modeling_cot3dref.scenes.scene import Scene

MOST_DEFAULT_WORKERS = 8  # Each one may hold a text encoder.


def add_scene_arguments(parser: argparse.ArgumentParser, needs_scenes: bool, needs_splits: bool) -> None:
    add = parser.add_argument
    add(
        "--scenes",
        nargs="+",
        type=existing_path,
        required=needs_scenes,
        help="object tables, scans or folders of scans",
    )
    add("--splits", type=existing_path, required=needs_splits, help="folder with [scannetv2_]train.txt and val.txt")
    add_reading_arguments(parser)
    add("--skip-missing-scans", action="store_true", help="leave out scans that --scenes or --splits lacks")
    add_output_arguments(parser)
    add_work_arguments(parser)


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace --out even if it holds other files")


def add_work_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    workers = min(os.cpu_count() or 1, MOST_DEFAULT_WORKERS)
    add("--workers", type=positive_int, default=workers, help="processes (default: %(default)s)")
    add("--seed", type=whole_number, default=0, help="of everything that is drawn at random (default: 0)")


def given_scenes(args: argparse.Namespace) -> "Mapping[str, Scene]":
    from modeling_cot3dref.scene_loading import load_scenes

    return load_scenes(args.scenes, **reading_options(args))
