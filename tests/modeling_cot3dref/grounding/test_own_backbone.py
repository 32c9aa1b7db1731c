"""A backbone of one's own travels with its model."""

import importlib
import json
import os
import subprocess
import sys
from unittest.mock import patch

import pytest
from transformers import pipeline

import cot3dref
from cot3dref import cli
from modeling_cot3dref import InputError
from modeling_cot3dref.grounding.own_backbone import save_backbone
from modeling_cot3dref.modeling_cot3dref import BACKBONES
from tests.support.paths import ROOT

QUERY = {"scene": "example", "text": "the chair closest to the table"}
WITHOUT_THE_PACKAGE = f"""
import sys
sys.modules.update(dict.fromkeys(["cot3dref", "dataset_scripts", "modeling_cot3dref"]))
from transformers import pipeline

pipeline("3d-grounding", model="org/mine", trust_remote_code=True).save_pretrained("again")
print(pipeline("3d-grounding", model="again", trust_remote_code=True)({QUERY})["target"]["score"])
"""
SCRIPT = """
from __future__ import annotations
import functools, os
from modeling_cot3dref import CoT3DRefConfig
from modeling_cot3dref.nn.layers import mlp as small, Attention
from modeling_cot3dref.nn.sparse_unet import *
from cot3dref import load_pipeline

WIDTH = 3
config = load_pipeline
scene = os.getcwd()

@functools.cache
def width(config):
    return WIDTH  # Why three.

class Mine:
    kind = CoT3DRefConfig
    def forward(self, scene):
        return small(width(scene), 1, 1)

if __name__ == "__main__":
    WIDTH = 4
"""


@pytest.fixture(autouse=True)
def private_code_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    with patch.dict(BACKBONES):
        yield
    for name in [name for name in sys.modules if name.startswith("transformers_modules")]:
        del sys.modules[name]


def test_the_documented_backbone_trains_and_is_evaluated_exported_and_run_as_remote_code(
    tiny_dataset, tiny_settings, tmp_path, capsys
):
    page = (ROOT / "docs" / "backbones.md").read_text()
    example = page.split("## The chain head on your own backbone")[1].split("```python\n")[1].split("```")[0]
    (tmp_path / "train_mine.py").write_text(example)
    run, repository = tmp_path / "run", tmp_path / "home" / "hub" / "models--org--mine"
    paths = ["--dataset", str(tiny_dataset), "--output-dir", str(run)]
    with patch.dict(BACKBONES):
        train = importlib.import_module("train_mine").main
        assert train(["--recipe", "relational", *paths, "--set", *tiny_settings, "model.backbone=mine"]) == 0
        score = pytest.approx(cot3dref.load_pipeline(run)(QUERY)["target"]["score"], abs=1e-5)

    with pytest.raises(InputError, match=r"'mine' is code that was saved with it.*trust_remote_code=True"):
        cot3dref.load_pipeline(run)
    assert cot3dref.load_pipeline(run, trust_remote_code=True)(QUERY)["target"]["score"] == score
    ground = pipeline("3d-grounding", model=str(run), trust_remote_code=True)
    assert ground(QUERY)["target"]["score"] == score
    assert len(ground.model(**ground.processor(**QUERY), output_hidden_states=True).hidden_states) == 2

    evaluate = ["evaluate", "--dataset", str(tiny_dataset), "--model", str(run), "--json"]
    assert cli.main(evaluate) == 2
    capsys.readouterr()
    assert cli.main([*evaluate, "--trust-remote-code"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"]["overall"]["count"] == 8
    snapshot = repository / "snapshots" / ("a" * 40)
    assert cli.main(["export", str(snapshot), "--model", str(run), "--trust-remote-code"]) == 0
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(snapshot.name)

    environment = os.environ | {"HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-c", WITHOUT_THE_PACKAGE]
    finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert float(finished.stdout) == score


def test_only_what_the_class_uses_is_saved(tmp_path):
    (tmp_path / "my_script.py").write_text(SCRIPT)
    for flat in ("nn_layers", "configuration_cot3dref"):
        (tmp_path / f"{flat}.py").touch()
    assert save_backbone(importlib.import_module("my_script").Mine, tmp_path) == {"Backbone": "own_backbone.Mine"}
    saved = [line for line in (tmp_path / "own_backbone.py").read_text().splitlines() if line]
    assert saved == [
        "from __future__ import annotations",
        "import functools, os",
        "from .configuration_cot3dref import CoT3DRefConfig",
        "from .nn_layers import mlp as small",
        "from .nn_layers import Attention",
        "from modeling_cot3dref.nn.sparse_unet import *",
        "WIDTH = 3",
        *filter(None, SCRIPT[SCRIPT.index("@functools") : SCRIPT.index("if __name__")].splitlines()),
    ]


def test_a_class_without_a_file_is_left_out_with_a_warning(make_model, tmp_path):
    BACKBONES["typed"] = type("Typed", (BACKBONES["mvt"],), {})
    with pytest.warns(UserWarning, match="the code of Typed was not saved"):
        make_model(backbone="typed")[0].save_pretrained(tmp_path / "model")
    assert "Backbone" not in json.loads((tmp_path / "model" / "config.json").read_text())["auto_map"]
