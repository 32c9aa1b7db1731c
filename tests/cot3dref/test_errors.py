import subprocess
import sys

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
