"""Find the position that some hints describe in a city's raw point cloud."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from cot3dref import load_pipeline
from cot3dref.cli.arguments import add_map_arguments, quiet_libraries, reading_options
from cot3dref.cli.device_option import add_device_argument
from cot3dref.cli.html_option import add_html_argument, check_replaceable
from cot3dref.cli.terminal import print_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_map_arguments(parser, "`example`, a saved index, a point cloud or a built dataset")
    add = parser.add_argument
    add("text", metavar="TEXT", help='such as "The pose is north of a gray building. The pose is west of a pole."')
    add("--json", action="store_true")
    add_html_argument(parser, "the position on the map")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from cot3dref.cli.maps import open_map
    from cot3dref.viewer.map_data import answer_data, map_data
    from cot3dref.viewer.map_page import map_page
    from modeling_cot3dref import LOCALIZATION
    from modeling_cot3dref.storage.files import write_whole

    check_replaceable(args.html)
    quiet_libraries()
    locate = load_pipeline(args.model, LOCALIZATION, args.device)
    locate.processor(args.text)  # A faulty description is refused before a map takes minutes.
    index = open_map(locate, args.map, args.split, **reading_options(args))
    if args.html:
        answer = answer_data(locate, index, args.text)
        write_whole(args.html, map_page(map_data(locate, index), answer))
        result = answer["result"]
    else:
        result = locate({"map": index, "text": args.text})
    print_lines([json.dumps(result)] if args.json else _lines(result, has_cities=len(set(index.cities)) > 1))


def _lines(result: dict[str, Any], has_cities: bool) -> Iterator[str]:
    def place(found: dict[str, Any]) -> str:
        x, y = found["position"]
        return f"x {x:.1f}, y {y:.1f}" + f" in {found['city']}" * has_cities + f" ({found['score']:.0%})"

    yield place(result)
    width = max(len(hint["text"]) for hint in result["hints"])
    for hint in result["hints"]:
        match = f"{hint['label']} at {hint['box'][0]:.1f}, {hint['box'][1]:.1f}" if hint["box"] else "nothing found"
        yield f"  {hint['text']:<{width}}  {match}"
    if others := [place(other) for other in result["alternatives"] if other["score"] >= 0.01]:
        yield f"  or: {'; '.join(others)}"
