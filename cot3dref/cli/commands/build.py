"""Build a Hugging Face dataset of rooms with chains of anchors, or of cities with described positions."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cot3dref.cli.arguments import existing_path, positive_int
from cot3dref.cli.build_options import add_output_arguments, add_scene_arguments, add_work_arguments, given_scenes
from cot3dref.cli.build_rooms import add_rooms_arguments
from cot3dref.cli.llm_options import add_llm_arguments, llm_orderer
from cot3dref.names import without_path

if TYPE_CHECKING:
    from dataset_scripts.row_making import RowMaker
    from dataset_scripts.storage.manifest import Manifest

ANNOTATED_SOURCES = {
    "nr3d": "from the CSV files of Nr3D, or ScanEnts3D's copy with anchors",
    "sr3d": "from the CSV files of Sr3D or Sr3D+",
    "scanrefer": "from the JSON files of ScanRefer or ScanEnts3D, or a zip of them",
    "multi3drefer": "from Multi3DRefer's JSON files",
    "beacon3d": "from Beacon3D's grounding JSON, as a test set",
    "everyday": "from the package's own freely worded sentences over ScanNet's rooms",
    "custom": "from your own table of scan_id, target_id, utterance",
}
DEFAULT_ANCHORS = {"sr3d": "given", "everyday": "given", "custom": None}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sources = parser.add_subparsers(required=True, dest="source", metavar="SOURCE")
    for name, summary in ANNOTATED_SOURCES.items():
        _add_annotated_arguments(sources.add_parser(name, help=summary), name)
    game = sources.add_parser("game", help="from the package's own freely worded sentences over generated rooms")
    add_output_arguments(game)
    game.set_defaults(build=_build_game)
    add_rooms_arguments(sources.add_parser("rooms", help="generate sentences, over generated rooms or your own"))
    _add_city_arguments(sources.add_parser("city", help="generate cities with described positions, for localization"))
    _add_kitti360pose_arguments(sources.add_parser("kitti360pose", help="from KITTI360Pose's cells and poses"))


def run(args: argparse.Namespace) -> None:
    from modeling_cot3dref.storage.atomic_folder import check_inputs_are_outside, check_replaceable

    given = vars(args).get
    inputs = (*given("annotations", ()), *(given("scenes") or ()), *map(given, ("splits", "classes", "root")))
    check_inputs_are_outside(args.out, inputs)
    check_replaceable(args.out, "dataset", args.overwrite)
    manifest = args.build(args)
    print(f"{args.out}: {manifest.scene_count:,} scans")
    for what, count in manifest.counts().items():
        print(f"{count:>10,}  {what}")


def _add_annotated_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    add = parser.add_argument
    if name != "everyday":
        add("--annotations", nargs="+", type=existing_path, required=True, metavar="FILE")
    add_scene_arguments(parser, needs_scenes=True, needs_splits=name not in ("custom", "beacon3d"))
    add(
        "--anchors",
        choices=["pseudo", "given", "none"],
        default=DEFAULT_ANCHORS.get(name, "pseudo"),
        help="the pseudo-labeller's, the source's own, or none (default: "
        + ("given if the table names any, else pseudo)" if name == "custom" else "%(default)s)"),
    )
    placers = ["joint", "algorithm1", "nearest"]
    add("--placer", "--localizer", choices=placers, default="joint", help="algorithm1 is the paper's (default: joint)")
    add_llm_arguments(parser)
    add("--augment", nargs="+", choices=["paraphrase", "swap"], default=[], help="add train rows made from the others")
    add("--paraphrase-model", metavar="MODEL", help="a sequence-to-sequence model's folder or Hub id")
    if name == "scanrefer":
        add(
            "--classes",
            type=existing_path,
            help="ScanNet's label table, for is_unique (default: in or beside --splits)",
        )
    if name == "nr3d":
        summary = "keep long sentences and those that do not name the target's class, except in test"
        add("--all-sentences", action="store_true", help=summary)
    parser.set_defaults(build=_build_annotated, all_sentences=False)


def _add_city_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--cities", type=positive_int, metavar="N", help="besides two held out (default: 10)")
    add("--side", type=positive_int, metavar="METRES", help="of each city (default: 280)")
    add("--poses-per-cell", type=positive_int, metavar="N", help="in the train cities (default: 4)")
    add_output_arguments(parser)
    add_work_arguments(parser)
    parser.set_defaults(build=_build_cities)


def _add_kitti360pose_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--root", type=existing_path, required=True, metavar="DIR", help="holds cells/ and poses/")
    add_output_arguments(parser)
    parser.set_defaults(build=_build_kitti360pose)


def _build_game(args: argparse.Namespace) -> "Manifest":
    from dataset_scripts.annotated_datasets import build_annotated
    from dataset_scripts.row_making import RowMaker
    from dataset_scripts.sources.everyday import GAME_FILE, game_rooms

    return build_annotated("game", [GAME_FILE], game_rooms(), args.out, RowMaker("given"), overwrite=args.overwrite)


def _build_annotated(args: argparse.Namespace) -> "Manifest":
    from dataset_scripts.annotated_datasets import build_annotated
    from dataset_scripts.sources.custom import read_custom
    from dataset_scripts.sources.everyday import EVERYDAY_FILES

    if args.anchors is None:
        is_given = any(row.anchors is not None for path in args.annotations for row in read_custom(path))
        args.anchors = "given" if is_given else "pseudo"
    maker = _row_maker(args)
    return build_annotated(
        args.source,
        EVERYDAY_FILES if args.source == "everyday" else args.annotations,
        given_scenes(args),
        args.out,
        maker,
        splits=args.splits,
        classes=_label_table(args) if args.source == "scanrefer" else None,
        skip_missing_scans=args.skip_missing_scans,
        all_sentences=args.all_sentences,
        overwrite=args.overwrite,
        workers=1 if args.llm and not args.llm_url else args.workers,  # Each worker would load its own copy.
    )


def _row_maker(args: argparse.Namespace) -> "RowMaker":
    from dataset_scripts.augment_paraphrase import DEFAULT_MODEL, Seq2SeqRewriter, paraphrase_rows
    from dataset_scripts.augment_swap import swap_targets_and_anchors
    from dataset_scripts.pseudo_labels import PseudoLabeller
    from dataset_scripts.pseudo_labels.ordering import order_by_graph
    from dataset_scripts.row_making import Augmenter, RowMaker
    from modeling_cot3dref.errors import InputError

    settings = {"placer": args.placer} if args.anchors == "pseudo" else {}
    if llm := llm_orderer(args):
        if args.anchors != "pseudo":
            raise InputError("--llm orders the pseudo-labeller's anchors, so it needs --anchors pseudo")
        settings |= {"llm": without_path(args.llm)}
    augmenters: list[Augmenter] = []
    if "swap" in args.augment:
        augmenters.append(partial(swap_targets_and_anchors, seed=args.seed))
        settings |= {"seed": args.seed}
    if "paraphrase" in args.augment:
        rewriter = Seq2SeqRewriter(args.paraphrase_model or DEFAULT_MODEL, seed=args.seed)
        augmenters.append(partial(paraphrase_rows, rewriter=rewriter))
        settings |= {"seed": args.seed, "paraphrase_model": without_path(rewriter.model)}
    return RowMaker(args.anchors, PseudoLabeller(args.placer, llm or order_by_graph), augmenters, settings)


def _label_table(args: argparse.Namespace) -> Path | None:
    from dataset_scripts.sources.scannet_labels import LABEL_TABLE, find_label_table

    table = args.classes or find_label_table([args.splits])
    if not table:
        print(f"is_unique stays empty: pass --classes {LABEL_TABLE} to fill it", file=sys.stderr)
    return table


def _build_cities(args: argparse.Namespace) -> "Manifest":
    from dataset_scripts.cities.building import build_generated_cities

    sizes = {name: size for name in ("cities", "side", "poses_per_cell") if (size := getattr(args, name))}
    return build_generated_cities(args.out, **sizes, seed=args.seed, overwrite=args.overwrite, workers=args.workers)


def _build_kitti360pose(args: argparse.Namespace) -> "Manifest":
    from dataset_scripts.cities.building import build_kitti360pose

    return build_kitti360pose(args.root, args.out, args.overwrite)
