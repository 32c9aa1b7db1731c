"""Which runs count as the same run, and so resume."""

import pytest

from cot3dref.training.run_folder import CHECKPOINT, RunFolder
from modeling_cot3dref import InputError

RECORD = {"recipe": {"epochs": 2, "data": {"fraction": 1.0}}, "train_files": [["a"]], "processes": 1}


def stopped_run(path, record):
    folder = RunFolder(path)
    folder.claim(record)
    folder.release()
    (path / CHECKPOINT).touch()
    return folder


def test_settings_that_a_later_release_adds_do_not_make_another_run(tmp_path):
    folder = stopped_run(tmp_path, RECORD)
    folder.check(RECORD | {"recipe": {"epochs": 2, "data": {"fraction": 1.0, "added": 3}, "also": {"new": 0}}})
    with pytest.raises(InputError, match=r"recipe\.epochs = 2 where this one has 3"):
        folder.check(RECORD | {"recipe": RECORD["recipe"] | {"epochs": 3}})


@pytest.mark.parametrize(("before", "now"), [(None, "a"), ("a", None), ("a", "b")])
def test_other_starting_weights_make_another_run(tmp_path, before, now):
    first, second = (RECORD | ({"init_from": name} if name else {}) for name in (before, now))
    with pytest.raises(InputError, match=f"init_from = {before} where this one has {now}"):
        stopped_run(tmp_path, first).check(second)
