"""Files that earlier releases wrote. Never regenerate them: add a folder for each new format."""

import json
import shutil
from unittest.mock import patch

import pytest
import torch
from safetensors.torch import load_file

import cot3dref
from cot3dref.cli.maps import open_map
from cot3dref.training.launch import main
from cot3dref.training.loop import TrainLoop
from dataset_scripts.loading import open_scenes
from modeling_cot3dref import InputError
from modeling_cot3dref.storage.atomic_folder import check_replaceable
from tests.support.paths import SAVED


@pytest.mark.parametrize("name", ["model_v1", "bundle_v1", "bundle_v2"])
def test_a_saved_model_opens_and_answers_as_it_did(monkeypatch, name):
    monkeypatch.chdir(SAVED)  # The bundle names its text encoder by a relative path.
    expected = json.loads((SAVED / f"{name}_answer.json").read_text())
    result = cot3dref.load_pipeline(SAVED / name)(scene="example", text=expected["text"])
    assert result["chain"] == [step | {"score": pytest.approx(step["score"], abs=1e-4)} for step in expected["chain"]]


def test_a_run_in_format_1_resumes_to_the_weights_that_it_was_heading_for(tmp_path, monkeypatch):
    """`bundle_v1` is the same run, undisturbed."""
    monkeypatch.chdir(SAVED)
    run = shutil.copytree("run_v1", tmp_path / "run")
    halfway = torch.load(run / "checkpoint.pt", weights_only=True)["weights"]
    with patch.object(TrainLoop, "_step", autospec=True, side_effect=TrainLoop._step) as step:
        assert main(["--recipe", "run_v1.yaml", "--dataset", "dataset_v1", "--output-dir", str(run)]) == 0
    assert step.call_count == 4
    goal = load_file("bundle_v1/trained.safetensors")

    def distance(weights):
        return torch.cat([(weights[name] - goal[name]).flatten() for name in goal]).norm()

    assert distance(load_file(run / "model.safetensors")) < 0.2 * distance(halfway)


def test_a_folder_with_a_receipt_in_format_1_may_be_replaced_unless_its_card_was_edited(tmp_path):
    folder = shutil.copytree(SAVED / "bundle_v1", tmp_path / "bundle")
    check_replaceable(folder, "model")
    (folder / "README.md").write_text("mine")
    with pytest.raises(InputError, match="README"):
        check_replaceable(folder, "model")


def test_a_saved_localizer_answers_as_it_did_from_its_index_and_from_its_cities():
    expected = json.loads((SAVED / "localizer_v1_answer.json").read_text())
    locate = cot3dref.load_pipeline(SAVED / "localizer_v1")
    for name in ("map_v1.index", "cities_v1"):
        result = locate(map=open_map(locate, SAVED / name), text=expected["text"])
        assert result["cell_id"] == expected["cell_id"]
        assert [*result["position"], result["score"]] == pytest.approx(
            [*expected["position"], expected["score"]], abs=0.011
        )


def test_a_saved_segmenter_answers_as_it_did():
    expected = json.loads((SAVED / "localizer_v1_answer.json").read_text())
    scene = cot3dref.load_pipeline(SAVED / "segmenter_v1")(next(iter(open_scenes(SAVED / "cities_v1").values())).points)
    assert list(scene.labels) == expected["labels"]
    assert scene.scores == pytest.approx(expected["scores"], abs=1e-4)
