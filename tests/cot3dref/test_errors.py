import subprocess
import sys

import pytest

from cot3dref import InputError
from cot3dref.cli.mistakes import run_reporting_mistakes

CATCHING = """
import sys
from cot3dref import InputError
from cot3dref.cli import build_parser

build_parser()
assert not {"torch", "transformers", "numpy"} & sys.modules.keys()
import modeling_cot3dref

assert InputError is modeling_cot3dref.InputError is modeling_cot3dref.errors.InputError
assert "cot3dref" in sys.modules["transformers"].CONFIG_MAPPING
"""


def test_the_error_imports_without_pytorch_and_is_the_one_that_the_models_raise():
    finished = subprocess.run([sys.executable, "-c", CATCHING], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize(
    ("written", "in_python"),
    [
        ("choose one with --scan-id, such as 'a'", "choose one with `scan_id`, such as 'a'"),
        ("pass --units in, or --units if not", 'pass units="in", or `units` if not'),
        ("pass --up=-z", 'pass up="-z"'),
        ("with --columns cx=A,cy=B and so on", "with columns={'cx': 'A', 'cy': 'B'} and so on"),
        ("as in --columns 'label=Kind, old'", "as in columns={'label': 'Kind, old'}"),
        ("as in --classes bed,sofa, or --classes", "as in classes=['bed', 'sofa'], or `classes`"),
        ("a--b.csv: run `cot3dref ground --segmenter M`", "a--b.csv: run `cot3dref ground --segmenter M`"),
    ],
)
def test_python_gets_arguments_and_the_command_line_flags(capsys, written, in_python):
    def fail():
        raise InputError(f"in a list: {InputError(written)}")

    assert run_reporting_mistakes(fail) == 2
    assert capsys.readouterr().err == f"cot3dref: in a list: {written}\n"
    assert str(InputError(written)) == in_python
