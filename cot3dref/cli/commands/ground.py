"""Find the object that a sentence describes, and the chain of anchors that leads to it."""

import argparse
import json
from typing import Any

from cot3dref import load_pipeline
from cot3dref.cli.answer_lines import answer_lines
from cot3dref.cli.arguments import (
    add_detection_arguments,
    add_model_argument,
    add_reading_arguments,
    example_or_path,
    existing_path,
    model_name,
    quiet_libraries,
    reading_options,
)
from cot3dref.cli.device_option import add_device_argument
from cot3dref.cli.html_option import add_html_argument, check_replaceable
from cot3dref.cli.terminal import print_lines, printing_notes
from cot3dref.names import without_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "scene",
        type=example_or_path,
        metavar="SCENE",
        help="`example`, an object table, another tool's boxes, a ScanNet scan, a point cloud or a mesh",
    )
    add("text", metavar="TEXT").required = False  # With nargs="?", it could not come after an option.
    add("--queries", type=existing_path, metavar="FILE", help='in place of TEXT: lines of {"scan_id", "text"}')
    add("--scan-id", metavar="ID", help="which scan, if SCENE has several")
    add("--table", type=existing_path, metavar="FILE", help="the boxes, or just the labels, of a point cloud's objects")
    add_model_argument(parser)
    add(
        "--segmenter",
        type=model_name,
        metavar="M",
        help="the model that cuts SCENE, a point cloud, into objects (default: the bundled one, if it has none)",
    )
    add("--pin", type=_pin, action="append", default=[], metavar="STEP=OBJECT_ID", help="fix a step, counted from 1")
    add("--viewpoint", type=float, nargs=3, metavar=("X", "Y", "HEADING"), help="the speaker's, in metres and radians")
    add_reading_arguments(parser)
    add_detection_arguments(parser)
    add("--json", action="store_true", help="print one JSON result a line")
    add_html_argument(parser, "the chain in its room")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from modeling_cot3dref import InputError
    from modeling_cot3dref.storage.files import check_writable

    if (args.text is None) == (args.queries is None):
        raise InputError("give either a sentence or --queries")
    if args.queries and args.pin:
        raise InputError('--pin goes with one sentence; a line of --queries may have "pins": {"1": 17}')
    if args.queries and args.html:
        raise InputError("--html draws one sentence, so it does not go with --queries")
    if args.segmenter and (args.table or args.scene == "example"):
        raise InputError("--segmenter finds the objects of a raw point cloud, so it goes without `example` or --table")
    check_replaceable(args.html)
    check_writable(args.html)
    quiet_libraries()
    with printing_notes():
        results = _ground(args)
    for result in results:
        print_lines([json.dumps(result)] if args.json else answer_lines(result))


def _ground(args: argparse.Namespace) -> list[dict[str, Any]]:
    from cot3dref.cli.queries import read_queries
    from cot3dref.raw_scans import open_scenes, segment_scan
    from modeling_cot3dref import GROUNDING, load_scene, load_scenes
    from modeling_cot3dref.storage.files import write_whole

    if args.segmenter:
        scenes = load_scenes(segment_scan(args.scene, args.segmenter, args.device, **reading_options(args)))
    else:
        scenes = open_scenes(
            [args.scene, args.table] if args.table else args.scene, args.device, **reading_options(args)
        )
    shared = {"scene": scenes, "scan_id": args.scan_id, "viewpoint": args.viewpoint}
    if args.queries:
        return read_queries(args.queries, shared).ground(load_pipeline(args.model, GROUNDING, args.device))
    query = shared | {"scene": load_scene(scenes, args.scan_id), "text": args.text, "pins": dict(args.pin)}
    answer = load_pipeline(args.model, GROUNDING, args.device)(query)
    if args.html:
        page = answer.to_html(model=without_path(str(args.model)), pins=query["pins"], viewpoint=args.viewpoint)
        write_whole(args.html, page.encode())
    return [answer]


def _pin(text: str) -> tuple[int, str]:
    step, _, object_id = text.partition("=")
    if not step.isdecimal() or not object_id:
        raise argparse.ArgumentTypeError(f"expected STEP=OBJECT_ID, such as 1=17; got {text!r}")
    return int(step), object_id
