"""Index a city's raw point cloud once, so that `locate` answers at once."""

import argparse

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_map_arguments, check_new_file, output_file, quiet_libraries, reading_options
from cot3dref.cli.device_option import add_device_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_map_arguments(parser, "`example`, a point cloud or a built dataset")
    parser.add_argument("--out", type=output_file(".index"), required=True, metavar="FILE.index")
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.cli.maps import open_map
    from modeling_cot3dref import LOCALIZATION

    check_new_file(args.out, args.overwrite)
    quiet_libraries()
    index = open_map(
        load_pipeline(args.model, LOCALIZATION, args.device), args.map, args.split, **reading_options(args)
    )
    index.save(args.out)
    print(f"{args.out}: {len(index):,} cells")
