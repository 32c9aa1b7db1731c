"""A model's code is saved by following `from .module import name`. Any other way to our own code is lost."""

import ast
import importlib
import sys

import pytest

from modeling_cot3dref.hub.remote_code import save_flattened
from tests.support.paths import ROOT

PACKAGE = ROOT / "modeling_cot3dref"
OURS = {"modeling_cot3dref", "dataset_scripts", "cot3dref", "space"}


def lost_imports(source, path):
    lines = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            module = path.parents[node.level - 1] / ((node.module or "").replace(".", "/") + ".py")
            lines += [] if module.is_file() else [ast.unparse(node)]
        elif isinstance(node, ast.Import | ast.ImportFrom):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else [node.module]
            lines += [ast.unparse(node) for module in modules if module.split(".")[0] in OURS]
    return lines


def test_the_models_code_imports_only_its_own_modules_and_relatively():
    lost = {path: lost_imports(path.read_bytes(), path) for path in PACKAGE.rglob("*.py")}
    del lost[PACKAGE / "__init__.py"]  # It is not saved.
    assert PACKAGE / "scenes" / "scene.py" in lost
    assert {path: lines for path, lines in lost.items() if lines} == {}


@pytest.mark.parametrize(
    "line",
    [
        "from . import errors",
        "from .scenes import scene",
        "from ..errors import InputError",
        "from modeling_cot3dref.errors import InputError",
        "import os, modeling_cot3dref.errors",
    ],
)
def test_the_check_notices(line):
    assert lost_imports(f"def f():\n    {line}", PACKAGE / "limits.py") == [line]


def test_no_two_modules_share_a_flat_name():
    names = ["_".join(path.relative_to(PACKAGE).parts) for path in PACKAGE.rglob("*.py")]
    assert len(set(names)) == len(names)


def test_flattened_code_runs_and_holds_only_what_is_imported(tmp_path, monkeypatch):
    sources = {
        "entry.py": "from .parts.deep.first import FIRST\nTOTAL = FIRST + 1",
        "parts/deep/first.py": "from ..second import SECOND\nfrom ...base import (\nBASE)\nFIRST = SECOND + BASE",
        "parts/second.py": "from ..base import BASE\nSECOND = 2 * BASE",
        "parts/unused.py": "",
        "base.py": "BASE = 10",
    }
    for name, source in sources.items():
        (tmp_path / "nested" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "nested" / name).write_text(source)
    save_flattened(tmp_path / "nested" / "entry.py", tmp_path / "flat")
    written = {path.stem for path in (tmp_path / "flat").iterdir()}
    assert written == {"entry", "parts_deep_first", "parts_second", "base"}
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    assert importlib.import_module("flat.entry").TOTAL == 31


def test_no_folder_holds_more_than_twenty_source_files():
    folders = {path.parent for package in OURS for path in (ROOT / package).rglob("*.py")}
    assert [folder for folder in folders if len(list(folder.glob("*.py"))) > 20] == []
