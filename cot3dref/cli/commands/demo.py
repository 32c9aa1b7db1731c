"""Try a model in the browser, on example rooms, an example city or your own."""

import argparse
from importlib.util import find_spec

from cot3dref.cli.arguments import model_name, positive_int, quiet_libraries
from cot3dref.cli.device_option import add_device_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    summary = "grounders and localizers to choose among (default for each: the bundled)"
    add("--model", nargs="+", type=model_name, action="extend", default=[], metavar="M", help=summary)
    add("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in, with no login (default: %(default)s)")
    add("--port", type=_port, metavar="N", help="by default, the first free one from 7860")
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from modeling_cot3dref import InputError

    if not find_spec("gradio"):
        raise InputError('the demo needs Gradio: pip install "gradio>=6.34,<7", or install cot3dref[demo]')
    from cot3dref.demo.server import serve

    quiet_libraries()
    serve(args.model, args.host, args.port, args.device)


def _port(text: str) -> int:
    if positive_int(text) > 65535:
        raise argparse.ArgumentTypeError(f"expected a port up to 65535, got {text}")
    return int(text)
