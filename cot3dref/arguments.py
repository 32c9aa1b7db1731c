"""What every command shares: argument types, and one line with exit status 2 for a user's mistake."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from cot3dref import DEFAULT_MODEL

USER_MISTAKE = 2


class ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}\n")


def existing_path(text: str) -> Path:
    path = Path(text)
    if not path.exists():
        raise argparse.ArgumentTypeError(f"{text}: no such file or folder")
    return path


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, got {text!r}")
    return int(text)


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    summary = "a bundled model's name, a folder or a Hub id (default: %(default)s)"
    parser.add_argument("--model", default=DEFAULT_MODEL, metavar="M", help=summary)


def quiet_libraries() -> None:
    """transformers reports every model that it opens or saves."""
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()


def run_reporting_mistakes(command: Callable[[], object]) -> int:
    """Run a command and return its exit status."""
    try:
        command()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except OSError as error:
        return _report(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        from modeling_cot3dref.errors import InputError  # Imports PyTorch, so not at the top.

        if not isinstance(error, InputError):
            raise
        return _report(str(error))
    return 0


def _report(message: str) -> int:
    print(f"cot3dref: {' '.join(message.split())}", file=sys.stderr)
    return USER_MISTAKE
