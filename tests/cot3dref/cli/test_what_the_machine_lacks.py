"""`--device` on every command that runs a model, and packages that are extras."""

import sys

import pytest

import cot3dref
from cot3dref.cli import main
from tests.support.other_device import OtherDevice
from tests.support.paths import SAVED

DATASET = SAVED / "dataset_v1"


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scan.npz").touch()
    (tmp_path / "rows.csv").write_text("scan_id,target_id,utterance\na,0,the desk\n")
    (tmp_path / "rooms.csv").write_text("scan_id,object_id,label,cx,cy,cz,sx,sy,sz\na,0,desk,0,0,0.5,1,1,1\n")


@pytest.mark.parametrize(
    "command",
    [
        ["ground", "example", "the desk"],
        ["segment", "scan.npz"],
        ["locate", "example", "north of a pole"],
        ["index", "example", "--out", "map.index"],
        ["evaluate", "--dataset", DATASET],
        ["demo"],
        ["sweep", "--recipe", "relational", "--dataset", DATASET, "--split", "train", "--out", "sweep"],
        ["build", "custom", "--annotations", "rows.csv", "--scenes", "rooms.csv", "--llm", ".", "--out", "built"],
    ],
    ids=lambda command: command[0],
)
def test_a_device_that_is_not_there_is_named(capsys, command):
    assert main([*map(str, command), "--device", "cuda:99"]) == 2
    assert "the device cuda:99 is not available" in capsys.readouterr().err


def test_the_model_runs_on_the_device_that_is_named(capsys):
    waits = []
    for name in ("cpu", "mps:0"):
        with OtherDevice() as device:
            assert main(["ground", "example", "the desk", "--device", name]) == 0
        waits.append(device.waits)
    assert waits[0] == 0 < waits[1] - 1  # Checking the device takes one.


def test_a_precision_that_no_model_has_is_refused():
    with pytest.raises(cot3dref.InputError, match="dtype must be float32, float16 or bfloat16, not 'int8'"):
        cot3dref.load_pipeline(dtype="int8")


def test_a_sweep_without_plotly_names_the_extra_before_it_trains(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "plotly.graph_objects", None)
    monkeypatch.delitem(sys.modules, "cot3dref.experiments.data_efficiency", raising=False)
    assert main(["sweep", "--recipe", "relational", "--dataset", str(DATASET), "--out", "sweep"]) == 2
    assert "cot3dref[plots]" in capsys.readouterr().err
    assert not (tmp_path / "sweep").exists()
