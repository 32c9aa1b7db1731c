"""`cot3dref build rooms`: generated sentences, over generated rooms or a user's own."""

import argparse
from typing import TYPE_CHECKING

from cot3dref.cli.arguments import positive_int, whole_number
from cot3dref.cli.build_options import add_scene_arguments, given_scenes

if TYPE_CHECKING:
    from dataset_scripts.storage.manifest import Manifest


def add_rooms_arguments(parser: argparse.ArgumentParser) -> None:
    add_scene_arguments(parser, needs_scenes=False, needs_splits=False)
    add = parser.add_argument
    add("--sentences-per-room", type=positive_int, default=40, metavar="N", help="at most (default: 40)")
    add("--rooms", type=positive_int, metavar="N", help="how many to generate without --scenes (default: 200)")
    add("--everyday", action="store_true", help="ordinary speech, over lived-in rooms, variants of them and homes")
    points = parser.add_mutually_exclusive_group().add_argument
    points("--points-per-object", type=whole_number, metavar="N", help="in generated rooms (default: 256)")
    points("--scanned", action="store_true", help="give generated rooms a scanner's points, to train a segmenter")
    points("--lived-in", action="store_true", help="make generated rooms untidy, with rough boxes and no points")
    parser.set_defaults(build=_build_rooms)


def _build_rooms(args: argparse.Namespace) -> "Manifest":
    from dataset_scripts.generated_datasets import build_generated_rooms, build_over_scenes
    from modeling_cot3dref.errors import InputError

    shared = {"seed": args.seed, "overwrite": args.overwrite, "workers": args.workers, "everyday": args.everyday}
    if not args.scenes:
        if args.splits:
            raise InputError("--splits divides the rooms of --scenes; pass both or neither")
        default_points = 0 if args.everyday or args.lived_in else 256
        points = default_points if args.points_per_object is None else args.points_per_object
        shared |= {"scanned": args.scanned, "lived_in": args.lived_in}
        return build_generated_rooms(args.out, args.rooms or 200, args.sentences_per_room, points, **shared)
    if args.rooms or args.scanned or args.lived_in or args.points_per_object is not None:
        raise InputError(
            "--rooms, --scanned, --lived-in and --points-per-object describe generated rooms, not --scenes"
        )
    shared |= {"splits": args.splits, "skip_missing_scans": args.skip_missing_scans}
    return build_over_scenes(args.out, given_scenes(args), args.sentences_per_room, **shared)
