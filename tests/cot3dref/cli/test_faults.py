"""Kill each command, or fill the disk under it: nothing is lost, and the same command then finishes the job.

To cover another command, add it to COMMANDS. For a wider campaign, set COT3DREF_FAULT_ROUNDS to a larger number.
"""

import os
import random
import shutil
import signal
from functools import partial
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
from accelerate import Accelerator

from cot3dref import cli
from cot3dref.training import launch
from modeling_cot3dref import CoT3DRefModel
from tests.support.fault_injection import FULL_DISKS, KILLS, fill_disk, run_forked
from tests.support.paths import SAVED

ROUNDS = int(os.environ.get("COT3DREF_FAULT_ROUNDS", 1))
PROGRAMS = {"cot3dref": cli.main, "train": launch.main}
ROOMS = "cot3dref build rooms --rooms 3 --sentences-per-room 2 --points-per-object 8 --out {out}"
TRAIN = "--recipe relational --dataset {saved}/dataset_v1 --set {tiny} epochs=3 checkpoint_steps=1 model.num_layers=1"
LOCALIZER = (
    "--recipe {saved}/localizer_v1.yaml --dataset {saved}/cities_v1 --set model.text_model_name={saved}/text_model"
)

# The command, and the options with which it wrote what is at {out} beforehand; None if nothing is there.
COMMANDS = {
    "build": (f"{ROOMS} --workers 1", "--seed 1"),
    "export": ("cot3dref export {out} --model {saved}/model_v1", "--model cot3dref-segmenter --bundle"),
    "train": (f"train {TRAIN} --output-dir {{out}}", None),
    "build city": ("cot3dref build city --cities 1 --side 40 --poses-per-cell 1 --workers 1 --out {out}", "--seed 1"),
    "train localizer": (f"train {LOCALIZER} --output-dir {{out}}", None),
}
# What differs between two undisturbed runs.
TIMED = ("tensorboard", "train_results.json")

pytestmark = [
    pytest.mark.skipif(torch.cuda.is_available(), reason="a process that has used a GPU cannot fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def contents(folder):
    """Of every file, hidden ones included."""
    files = {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes() for name, path in files.items() if set(TIMED).isdisjoint(name.parts)}


class Job:
    """A command, with what its folder holds before and after an undisturbed run."""

    def __init__(self, line, earlier_options, root, **places):
        self.folder, self.start = root / "work", root / "start"
        program, *arguments = (part for word in line.split() for part in self._filled(word, places))
        self.command = partial(PROGRAMS[program], arguments)
        self.folder.mkdir()
        if earlier_options:
            assert PROGRAMS[program]([*arguments, *earlier_options.split()]) == 0
        shutil.copytree(self.folder, self.start)
        self.before = contents(self.folder)
        assert self.command() == 0  # In this process, so that the forks find everything imported.
        self.reset()
        self.moments = run_forked(self.command).moments
        self.after = contents(self.folder)
        assert self.after != self.before

    def _filled(self, word, places):
        return places["tiny"] if word == "{tiny}" else [word.format(out=self.folder / "out", saved=SAVED, **places)]

    def reset(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.start, self.folder)

    def survives(self, fault, moment, room):
        """Returns whether the fault stopped the command. One that comes too late, or leaves enough room, does not."""
        self.reset()
        status, messages, _ = run_forked(self.command, fault, moment, room)
        if status and fault in KILLS:
            assert -status in (signal.SIGKILL, signal.SIGXFSZ), messages
        elif status:
            assert (status, len(messages)) == (2, 1), messages
            assert "No space left" in messages[0] or "File too large" in messages[0]
        self._assert_whole(status)
        if status:
            again = run_forked(self.command)
            assert again.status == 0, again.messages
        assert changed(contents(self.folder), self.after) == []
        return status != 0

    def _assert_whole(self, status):
        out = self.folder / "out"
        if self.before:
            # A kill between the two renames of a swap leaves the old folder aside, and the next run puts it back.
            kept = out if out.exists() or status > 0 else self.folder / ".out.writing" / "old"
            found = {"out" / name: content for name, content in contents(kept).items()}
            assert not changed(found, self.before) or not changed(found, self.after)
        for checkpoint in out.rglob("checkpoint.pt"):
            assert torch.load(checkpoint, weights_only=True)["progress"]["step"] > 0
        if (out / "config.json").exists():
            weights = Path("out/model.safetensors")
            assert contents(self.folder)[weights] in (self.before.get(weights), self.after[weights])


def changed(found, expected):
    return sorted(str(name) for name in found | expected if found.get(name) != expected.get(name))


@pytest.fixture(scope="module")
def job(request, tmp_path_factory, tiny_settings):
    return Job(*COMMANDS[request.param], tmp_path_factory.mktemp("faults"), tiny=tiny_settings)


@pytest.mark.parametrize("job", COMMANDS, indirect=True)
@pytest.mark.parametrize("fault", [*KILLS, *FULL_DISKS])
def test_nothing_is_lost_and_the_same_command_finishes(job, fault):
    draw = random.Random(fault.__name__)
    sizes = sorted(map(len, job.after.values()))
    stopped = 0
    for _ in range(20 * ROUNDS):
        moment, room = draw.randrange(job.moments), draw.randrange(draw.choice(sizes) + 1)
        print(f"moment {moment}, room {room}")
        stopped += job.survives(fault, moment, room)
        if stopped == ROUNDS:
            return
    pytest.fail("the fault does not strike")


@pytest.mark.parametrize("job", COMMANDS, indirect=True)
def test_no_room_for_the_largest_file(job):
    """That is the one which pyarrow, safetensors or PyTorch writes, each with errors of its own."""
    assert job.survives(fill_disk, 0, max(map(len, job.after.values())) - 1)


def spoil_loss(is_due):
    def forward(model, real=CoT3DRefModel.forward, **batch):
        output = real(model, **batch)
        if model.training and is_due():
            output.loss = output.loss + torch.inf  # Its gradient stays finite.
        return output

    return patch.object(CoT3DRefModel, "forward", forward)


def spoil_gradient(is_due):
    backward = Accelerator.backward
    return patch.object(Accelerator, "backward", lambda _, loss: backward(_, loss * torch.nan if is_due() else loss))


@pytest.mark.parametrize("job", ["train"], indirect=True)
@pytest.mark.parametrize("spoil", [spoil_loss, spoil_gradient])
def test_a_step_that_is_not_finite_leaves_the_last_good_checkpoint(job, spoil, capsys):
    job.reset()
    steps = count(1)
    with spoil(lambda: next(steps) == 2):
        assert job.command() == 2
    assert "stopped being finite by step 2" in capsys.readouterr().err
    assert torch.load(job.folder / "out" / "checkpoint.pt", weights_only=True)["progress"]["step"] == 1
    assert job.command() == 0
    assert changed(contents(job.folder), job.after) == []
