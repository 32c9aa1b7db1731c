"""The `--html` option of the commands that draw their answer."""

import argparse
from pathlib import Path

from cot3dref.cli.arguments import output_file

PAGE_MARK = b'new Viewer(document.getElementById("viewer"))'


def add_html_argument(parser: argparse.ArgumentParser, drawn: str) -> None:
    summary = f"also draw {drawn}, as one offline page"
    parser.add_argument("--html", type=output_file(".html", ".htm"), metavar="OUT", help=summary)


def check_replaceable(page: Path | None) -> None:
    from modeling_cot3dref.storage.files import check_writable

    check_writable(page)
    if page and page.exists() and PAGE_MARK not in page.read_bytes():
        raise FileExistsError(f"{page}: exists, and is not a page that cot3dref drew; choose another name")
