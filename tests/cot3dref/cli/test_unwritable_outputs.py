"""An output that cannot be written is refused before the work, by the name that the user gave."""

import pytest

from cot3dref import cli
from cot3dref.training import launch

LONG = "n" * 245  # With a suffix, this fits a file system's limit, and its hidden draft does not.


@pytest.fixture(autouse=True)
def no_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("cot3dref.loading.read_bundle", lambda _: pytest.fail("the work began"))
    (tmp_path / "file").touch()
    (tmp_path / "folder.index").mkdir()


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("index example --overwrite --out", "folder.index"),
        ("index example --out", f"{LONG}.index"),
        ("locate example north --html", f"{LONG}.html"),
        ("ground example desk --html", f"{LONG}.html"),
        ("segment file --out", f"{LONG}.csv"),
        ("evaluate --dataset folder.index --predictions", f"{LONG}.jsonl"),
        ("export", "file/model"),
        ("export", f"{LONG}-model"),
        ("publish model org/name --dry-run", "file/model"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_command(capsys, command, output):
    assert cli.main([*command.split(), output]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"cot3dref: {output}: ")


def test_training(tiny_dataset, tiny_settings, capsys):
    paths = ["--dataset", str(tiny_dataset), "--output-dir", "file/runs/first"]
    assert launch.main(["--recipe", "relational", *paths, "--set", *tiny_settings]) == 2
    assert capsys.readouterr().err.splitlines()[-1].startswith("cot3dref: file/runs/first: ")
