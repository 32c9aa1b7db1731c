"""A user's mistake as one line on standard error, and exit status 2."""

import argparse
import sys
from collections.abc import Callable
from typing import NoReturn

from cot3dref import InputError

USER_MISTAKE = 2
EXTRAS = {"plotly": "plots"}


class ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USER_MISTAKE, f"{self.prog}: {message}\n")


def run_reporting_mistakes(command: Callable[[], object]) -> int:
    """Run a command and return its exit status."""
    from modeling_cot3dref.storage.full_disk import reporting_full_disk  # This imports PyTorch.

    InputError.on_command_line = True
    try:
        with reporting_full_disk():
            command()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except OSError as error:
        return _report(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
    except InputError as error:
        return _report(str(error))
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]) not in EXTRAS:
            raise
        return _report(f'this needs {package}: pip install "cot3dref[{EXTRAS[package]}]"')
    finally:
        InputError.on_command_line = False
    return 0


def _report(message: str) -> int:
    print(f"cot3dref: {' '.join(message.split())}", file=sys.stderr)
    return USER_MISTAKE
