"""No command overwrites a user's folder or file unasked."""

import shutil
from pathlib import Path

import pytest

from cot3dref.cli import build_parser
from tests.cot3dref.cli.test_faults import PROGRAMS, SAVED, contents, pytestmark  # noqa: F401
from tests.support.fault_injection import fill_disk, run_forked

GROUND = "cot3dref ground example chair --model model_v1 --html"
EVALUATE = "cot3dref evaluate --dataset dataset_v1 --model model_v1 --predictions"
TRAIN = "train --recipe run_v1.yaml --dataset dataset_v1 --output-dir"

# A command, and a file of the user's that is in its way.
IN_THE_WAY = [
    ("cot3dref build rooms --rooms 1 --out mine", "mine/README.md"),
    ("cot3dref convert run_v1/checkpoint.pt mine --classes run_v1.yaml --tokenizer text_model", "mine/config.json"),
    ("cot3dref export mine --model model_v1", "mine/config.json"),
    ("cot3dref publish model org/name --model model_v1 --dry-run mine", "mine/README.md"),
    ("cot3dref publish dataset org/name --dataset dataset_v1 --dry-run mine", "mine/README.md"),
    ("cot3dref publish space org/name --model model_v1 --dry-run mine", "mine/app.py"),
    ("cot3dref sweep --recipe run_v1.yaml --dataset dataset_v1 --out mine", "mine/sweep_runs.csv"),
    ("cot3dref sweep --recipe run_v1.yaml --dataset dataset_v1 --out mine", "mine/none-fraction0.1-seed0/config.json"),
    ("cot3dref index example --out mine/map.index", "mine/map.index"),
    ("cot3dref segment run_v1.yaml --model model_v1 --out mine/objects.csv", "mine/objects.csv"),
    ("cot3dref segment run_v1.yaml --model model_v1 --points mine/points.npz", "mine/points.npz"),
    (f"{GROUND} mine/index.html", "mine/index.html"),
    ("cot3dref locate map_v1.index north --model localizer_v1 --html mine/index.html", "mine/index.html"),
    (f"{EVALUATE} mine/rows.jsonl", "mine/rows.jsonl"),
    ("cot3dref submit --annotations run_v1.yaml --detections run_v1.yaml --out mine/pred.json", "mine/pred.json"),
    (f"{TRAIN} mine", "mine/run.json"),
]
WRITE_NO_FILE = {"demo", "score-labeller"}


def run(line):
    program, *arguments = line.split()
    try:
        return PROGRAMS[program](arguments)
    except SystemExit as exit:
        return exit.code


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SAVED, tmp_path / "here"))


def assert_refused(line, message, capsys):
    before = contents(Path())
    capsys.readouterr()
    assert run(line) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert contents(Path()) == before


def test_every_command_is_listed():
    (commands,) = build_parser()._subparsers._group_actions
    assert set(commands.choices) - WRITE_NO_FILE <= {line.split()[1] for line, _ in IN_THE_WAY}


@pytest.mark.parametrize(("line", "name"), IN_THE_WAY)
def test_a_users_file_stays(line, name, capsys):
    Path(name).parent.mkdir(parents=True)
    Path(name).write_text('{"owner": "me"}')
    assert_refused(line, " mine", capsys)


@pytest.mark.parametrize(
    "line",
    [
        "cot3dref export model_v1 --model model_v1 --bundle",
        "cot3dref publish model org/name --model model_v1 --dry-run model_v1",
        "cot3dref publish dataset org/name --dataset dataset_v1 --dry-run dataset_v1",
        "cot3dref publish space org/name --model model_v1 --dry-run model_v1",
    ],
)
def test_a_commands_input_stays_even_with_overwrite(line, capsys):
    assert_refused(f"{line} --overwrite", "holds the input", capsys)


def test_weights_that_were_saved_over_an_export_stay(capsys):
    assert run("cot3dref export out --model model_v1") == 0
    shutil.copyfile("text_model/model.safetensors", "out/model.safetensors")
    assert_refused("cot3dref export out --model model_v1", "model.safetensors", capsys)


def test_another_runs_model_stays_without_its_results(capsys):
    Path("run_v1/checkpoint.pt").rename("run_v1/model.safetensors")
    assert_refused(f"{TRAIN} run_v1 --set seed=1", "another run", capsys)


def test_a_full_disk_leaves_the_earlier_page_and_no_half_of_the_predictions():
    assert run(f"{GROUND} page.html") == 0
    before = contents(Path())
    for line in (f"{GROUND} page.html", f"{EVALUATE} rows.jsonl"):
        status, (message,), _ = run_forked(lambda line=line: run(line), fill_disk, room=100)
        assert status == 2 and f"{line.split()[-1]}: File too large" in message
        assert contents(Path()) == before
        assert run(line) == 0
