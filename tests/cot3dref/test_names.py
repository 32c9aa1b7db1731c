import pytest

import cot3dref
from cot3dref import names
from cot3dref.cli import main
from modeling_cot3dref import InputError


@pytest.mark.parametrize(
    ("name", "published"),
    [("org/model", "org/model"), ("org/model:free", "org/model:free"), ("llama3:8b", "llama3:8b"),
     ("/srv/someone/model", "model"), ("runs/local", "local")],
)  # fmt: skip
def test_a_published_name_holds_no_path(tmp_path, monkeypatch, name, published):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs" / "local").mkdir(parents=True)
    assert names.without_path(name) == published


@pytest.mark.parametrize("name", ["nothing", "my runs/first", "./runs/first", "runs/first/stages", "~/first"])
def test_python_and_the_command_refuse_the_same_names_in_the_same_words(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no such folder") as refusal:
        cot3dref.load_pipeline(name)
    with pytest.raises(SystemExit, match="2"):
        main(["export", "out", "--model", name])
    assert str(refusal.value) in capsys.readouterr().err


def test_a_file_is_not_taken_for_a_model(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    with pytest.raises(InputError, match="is a file"):
        cot3dref.load_pipeline(tmp_path / "config.json")


def test_only_folders_that_hold_a_bundle_are_bundled_models(tmp_path, monkeypatch):
    monkeypatch.setattr(names, "BUNDLES", tmp_path)
    for folder in ("whole", "__pycache__", ".whole.writing/new"):
        (tmp_path / folder).mkdir(parents=True)
    for folder in ("whole", ".whole.writing/new"):
        (tmp_path / folder / "bundle.json").touch()
    assert names.bundle_folders() == {"whole": tmp_path / "whole"}
