import errno
import multiprocessing
import os
from pathlib import Path

import pytest

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.storage.atomic_folder import atomic_folder


def write(path, text, kind="dataset", overwrite=False):
    with atomic_folder(path, kind, overwrite) as folder:
        (folder / "README.md").write_text(text)
        (folder / f"{text}.bin").write_text(text)


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir() if not file.name.startswith(".")}


OLD, NEW = ({"README.md": text, f"{text}.bin": text} for text in ("old", "new"))


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", "old")
    return tmp_path / "out"


def test_our_own_folder_is_replaced_and_nothing_is_left_beside_it(out):
    write(out, "new")
    assert contents(out) == NEW
    assert list(out.parent.iterdir()) == [out]


def test_a_full_disk_leaves_the_old_folder(out):
    with pytest.raises(OSError, match=r"nothing was changed.*out"), atomic_folder(out, "dataset") as folder:
        (folder / "README.md").write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert contents(out) == OLD
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["notes.txt", "README.md", "old.bin"])
def test_what_the_user_added_or_edited_is_only_deleted_on_request(out, name):
    (out / name).write_text("mine")
    with pytest.raises(InputError, match=name):
        write(out, "new")
    assert contents(out) == OLD | {name: "mine"}
    write(out, "new", overwrite=True)
    assert contents(out) == NEW


def test_another_kind_of_folder_a_file_and_the_working_folder_are_refused(out, monkeypatch):
    with pytest.raises(InputError, match="not part of a model"):
        write(out, "new", kind="model")
    with pytest.raises(InputError, match="is a file"):
        write(out / "old.bin", "new", overwrite=True)
    monkeypatch.chdir(out)
    with pytest.raises(InputError, match="working folder"):
        write(out, "new", overwrite=True)
    assert contents(out) == OLD


def test_a_second_writer_is_refused_and_does_not_disturb_the_first(out):
    with atomic_folder(out, "dataset") as folder:
        (folder / "first").write_text("1")
        with pytest.raises(InputError, match="another command"):
            write(out, "new")
    assert contents(out) == {"first": "1"}


def die_at_rename(out, fatal):
    renames, rename = iter(range(9)), Path.rename
    Path.rename = lambda *paths: os._exit(9) if next(renames) == fatal else rename(*paths)
    write(out, "new")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("fatal", [0, 1])
def test_the_next_run_puts_right_a_kill_during_the_swap(out, fatal):
    process = multiprocessing.get_context("fork").Process(target=die_at_rename, args=(out, fatal))
    process.start()
    process.join()
    assert process.exitcode == 9
    with pytest.raises(RuntimeError), atomic_folder(out, "dataset"):
        raise RuntimeError
    assert contents(out) == OLD
    assert list(out.parent.iterdir()) == [out]
