"""Cut a raw scan into labelled objects, as a scene that `ground` reads."""

import argparse
from pathlib import Path

from cot3dref import DEFAULT_SEGMENTER
from cot3dref.cli.arguments import (
    add_cloud_arguments,
    add_model_argument,
    check_new_file,
    existing_path,
    output_file,
    quiet_libraries,
    reading_options,
)
from cot3dref.cli.device_option import add_device_argument
from cot3dref.cli.terminal import printing_notes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scan", type=existing_path, metavar="SCAN", help="a point cloud, a mesh, or a ScanNet scan's folder")
    add_model_argument(parser, DEFAULT_SEGMENTER)
    add("--out", type=output_file(".csv"), metavar="FILE.csv", help="the object table (default: NAME-objects.csv here)")
    add("--points", type=output_file(".npz"), metavar="FILE.npz", help="also write the points with their object ids")
    add_cloud_arguments(parser)
    add("--overwrite", action="store_true", help="replace these files if they exist")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.raw_scans import segment_scan
    from cot3dref.scene_writing import write_points, write_table
    from modeling_cot3dref import InputError
    from modeling_cot3dref.storage.files import check_writable

    out = args.out or Path(f"{args.scan.resolve().stem}-objects.csv")
    for path in filter(None, (out, args.points)):
        check_new_file(path, args.overwrite)
        check_writable(path)
        if path.exists() and path.samefile(args.scan):
            raise InputError(f"{path}: is the scan itself; choose another name")
    quiet_libraries()
    with printing_notes():
        scene = segment_scan(args.scan, args.model, args.device, **reading_options(args))
    if args.points:
        write_points(scene, args.points)
    write_table(scene, out)
    print(f"{out}: {len(scene):,} objects")
