"""Training on other devices and systems, with other trackers, and on two machines."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from accelerate import Accelerator, tracking
from safetensors.torch import load_file

from cot3dref.training.launch import main
from tests.support.other_device import DEVICE, OtherDevice

STOPPING_ONCE = """
import sys, torch
from cot3dref.training.launch import main
from cot3dref.training.loop import TrainLoop

step, steps = TrainLoop._step, []
def stop_once(loop, loader):
    assert loop.accelerator.num_processes == 2 and loop.accelerator.is_local_main_process
    steps.append(loop.progress.step)
    if steps[-1] == 2 and steps.count(2) == 1:
        raise KeyboardInterrupt
    step(loop, loader)
    torch.save(loop.model.state_dict(), "weights.pt")
TrainLoop._step = stop_once
assert [main(), main()] == [130, 0]
assert steps[steps.index(2) + 1] == 2, "the run must resume on both machines"
"""


@pytest.fixture
def arguments(tiny_dataset, tiny_cities, tiny_settings, tiny_localizer_settings):
    runs = {
        "relational": (tiny_dataset, tiny_settings),
        "localizer": (tiny_cities, tiny_localizer_settings),
    }

    def make(recipe, folder, *settings):
        dataset, own = runs[recipe]
        return ["--recipe", recipe, "--dataset", str(dataset), "--output-dir", str(folder), "--set", *own, *settings]

    return make


@pytest.mark.parametrize("recipe", ["relational", "localizer"])
def test_training_on_another_device(arguments, tmp_path, recipe):
    with OtherDevice(), patch.object(Accelerator, "device", DEVICE):
        assert main(arguments(recipe, tmp_path, "data.fraction=0.5")) == 0
    assert all(weight.isfinite().all() for weight in load_file(tmp_path / "model.safetensors").values())


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it reads Linux's list of mapped files")
def test_no_file_is_deleted_while_it_is_mapped(arguments, tmp_path):
    """Windows refuses to."""
    unlink, deleted = Path.unlink, []

    def unlink_unless_mapped(path, missing_ok=False):
        if str(path) in Path("/proc/self/maps").read_text():
            raise PermissionError(13, "Access is denied", str(path))
        deleted.append(path.suffix)
        unlink(path, missing_ok)

    with patch.object(Path, "unlink", unlink_unless_mapped):
        assert main(arguments("localizer", tmp_path)) == 0
    assert deleted.count(".index") == 2


def test_each_stage_is_one_run_of_the_tracker_that_is_asked_for(arguments, tmp_path, monkeypatch):
    runs = []

    class Recorder(tracking.GeneralTracker):
        name, requires_logging_directory, tracker = "wandb", False, None

        def __init__(self, project):
            super().__init__()
            runs.append({"project": project})

        def store_init_configuration(self, values):
            runs[-1] |= values

        def log(self, values, step):
            runs[-1] |= values

        def finish(self):
            runs[-1]["finished"] = True

    monkeypatch.setitem(tracking.LOGGER_TYPE_TO_CLASS, "wandb", Recorder)
    monkeypatch.setattr(tracking, "_available_trackers", [tracking.LoggerType.WANDB])
    assert main(["--report-to", "wandb", "tensorboard", *arguments("localizer", tmp_path)]) == 0
    assert [run["task"] for run in runs] == ["segmentation", "localization", "localization"]
    assert all(run["finished"] and run["loss/total"] > 0 and "validation/score" in run for run in runs)
    assert len(list((tmp_path / "tensorboard").iterdir())) == 1


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--report-to=wnadb", "no tracker is named 'wnadb'"),
        ("--report-to=aim", "pip install aim"),
        ("--device=cuda:99", "the device cuda:99 is not available; this machine has cpu"),
    ],
)
def test_what_the_machine_lacks_is_refused_before_training(arguments, tmp_path, monkeypatch, capsys, option, message):
    monkeypatch.setattr(tracking, "_available_trackers", [])
    assert main([option, *arguments("relational", tmp_path / "run")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("recipe", ["relational", "localizer"])
def test_two_machines_that_share_no_folder_resume_and_train_to_equal_weights(arguments, tmp_path, recipe):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    launcher += ["--num_machines=2", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
    training = [
        "--device=cpu",
        "--text-cache=cache",
        *arguments(recipe, "run", "epochs=2", "checkpoint_steps=1"),
    ]
    (tmp_path / "train.py").write_text(STOPPING_ONCE)
    machines, processes = [tmp_path / "first", tmp_path / "second"], []
    for rank, machine in enumerate(machines):
        machine.mkdir()
        environment = os.environ | {"HF_HOME": str(machine / "home"), "OMP_NUM_THREADS": "1"}
        command = [*launcher, f"--machine_rank={rank}", tmp_path / "train.py", *training]
        with (machine / "log").open("w") as log:
            processes.append(subprocess.Popen(command, cwd=machine, env=environment, stdout=log, stderr=log))
    try:
        statuses = [process.wait(timeout=180) for process in processes]
    finally:
        for process in processes:
            process.terminate()
    assert statuses == [0, 0], [(machine / "log").read_text() for machine in machines]
    first, second = (torch.load(machine / "weights.pt", weights_only=True) for machine in machines)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    assert [(machine / "run" / "config.json").exists() for machine in machines] == [True, False]
    assert all(any((machine / "cache").iterdir()) for machine in machines)
