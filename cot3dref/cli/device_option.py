"""`--device`, for every command that runs a model."""

import argparse


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="cpu, cuda, cuda:1 or mps (default: a GPU, if there is one)",
    )
