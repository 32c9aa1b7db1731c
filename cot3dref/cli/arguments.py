"""The argument types and options that commands share."""

import argparse
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from cot3dref import DEFAULT_LOCALIZER, DEFAULT_MODEL
from cot3dref.names import bundle_folders, is_folder_or_id, unknown_name


def existing_path(text: str) -> Path:
    path = Path(text)
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text}: no such file or folder")
    return path


def folder_or_id(text: str, bundled: Sequence[str] = ()) -> str:
    if not (text in bundled or is_folder_or_id(text)):
        raise argparse.ArgumentTypeError(unknown_name(text, bundled))
    return text


def model_name(text: str) -> str:
    return folder_or_id(text, list(bundle_folders()))


def example_or_path(text: str) -> str | Path:
    return text if text == "example" else existing_path(text)


def output_file(*suffixes: str) -> Callable[[str], Path]:
    """The suffix keeps a slip of the hand from overwriting an input."""

    def parse(text: str) -> Path:
        path = Path(text)
        if path.suffix.lower() not in suffixes:
            raise argparse.ArgumentTypeError(f"{text}: expected a name that ends in {suffixes[0]}")
        existing_path(str(path.parent))
        return path

    return parse


def check_new_file(path: Path, overwrite: bool) -> None:
    from modeling_cot3dref.storage.files import check_writable

    if path.exists() and not overwrite:
        raise FileExistsError(f"{path}: exists; choose another name, or pass --overwrite")
    check_writable(path)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, got {text!r}")
    return int(text)


def add_model_argument(parser: argparse.ArgumentParser, default: str = DEFAULT_MODEL) -> None:
    summary = "a bundled model's name, a folder or a Hub id (default: %(default)s)"
    parser.add_argument("--model", type=model_name, default=default, metavar="M", help=summary)
    if default == DEFAULT_MODEL:
        parser.add_argument("--trust-remote-code", action="store_true", help="run the backbone that was saved with M")


def add_cloud_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--up", metavar="AXIS", help="z (the default; y for GLB and OBJ), y, x, or for example --up=-z")
    add("--units", help="m (the default), cm, mm, in or ft")
    add("--left-handed", action="store_true", help="the axes are left-handed, as in Unity (with --up=y) and Unreal")
    add("--point-columns", type=positive_int, metavar="N", help="numbers for each point of a .bin file")


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add_cloud_arguments(parser)
    summary = "a table's own headings, such as label=Category,room=Zone"
    parser.add_argument("--columns", action="append", metavar="NAME=HEADING", help=summary)


def add_detection_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    summary = "of numbered classes, in order: bed,table,sofa; a file with one a line; sunrgbd, scannet, s3dis or kitti"
    add("--classes", dest="class_names", type=_classes, metavar="NAMES", help=summary)
    add("--min-score", type=float, metavar="S", help="leave out boxes that score less (mmdetection3d's default: 0.3)")


def _classes(text: str) -> str | Path:
    return Path(text) if os.path.isfile(text) else existing_path(text) if text.endswith(".txt") else text


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `load_scenes` that the user gave."""
    from modeling_cot3dref.scene_loading import READING_OPTIONS

    given = vars(args) | {"classes": getattr(args, "class_names", None)}  # `build --classes` is another option.
    return {name: given[name] for name in READING_OPTIONS if given.get(name) is not None and given[name] is not False}


def add_map_arguments(parser: argparse.ArgumentParser, summary: str) -> None:
    parser.add_argument("map", type=example_or_path, metavar="MAP", help=summary)
    parser.add_argument("--split", help="whose cells are the map, if MAP is a dataset (default: test)")
    add_model_argument(parser, DEFAULT_LOCALIZER)
    add_cloud_arguments(parser)


def quiet_libraries() -> None:
    """transformers reports every model that it opens or saves."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
