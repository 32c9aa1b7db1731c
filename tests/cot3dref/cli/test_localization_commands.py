"""Training, scoring, exporting and using a localizer, as users do."""

import json
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from transformers import pipeline

import cot3dref
from cot3dref.cli import main
from cot3dref.release.cards import check_card
from cot3dref.training import launch
from cot3dref.training.loop import TrainLoop
from dataset_scripts.hints import describe
from dataset_scripts.synthetic.city.points import example_city, generate_city
from dataset_scripts.synthetic.city.records import CityCutter

TEXT = "The pose is north of a gray building. The pose is on-top of a green road."


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    city, path = generate_city(9, 40), tmp_path_factory.mktemp("maps") / "town.npz"
    np.savez(path, xyz=city.xyz, rgb=city.rgb)
    return str(path)


@pytest.fixture
def train(tiny_cities, tiny_localizer_settings):
    def run(folder, *settings, recipe="localizer", dataset=tiny_cities):
        paths = ["--dataset", str(dataset), "--output-dir", str(folder)]
        return launch.main(["--recipe", recipe, *paths, "--set", *tiny_localizer_settings, *settings])

    return run


def printed(capsys, *command):
    capsys.readouterr()
    assert main([*map(str, command), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_run_that_is_stopped_in_every_stage_ends_with_the_same_weights(train, tiny_localizer, tmp_path):
    step, stopped = TrainLoop._step, set()

    def stop_once(loop, loader):
        if loop.progress.step == 3 and loop.folder.path not in stopped:
            stopped.add(loop.folder.path)
            raise KeyboardInterrupt
        step(loop, loader)

    with patch.object(TrainLoop, "_step", stop_once):
        statuses = [train(tmp_path, "checkpoint_steps=2", "extractor.checkpoint_steps=2") for _ in range(4)]
    assert statuses == [130, 130, 130, 0]
    resumed, whole = (load_file(folder / "model.safetensors") for folder in (tmp_path, tiny_localizer))
    torch.testing.assert_close(resumed, whole, atol=0, rtol=0)
    assert sorted(path.name for path in (tmp_path / "stages").iterdir()) == ["coarse", "extractor"]


def test_the_kitti360pose_recipe_trains_on_a_given_extractor_without_relative_positions(
    train, tiny_localizer, tmp_path
):
    extractor = tiny_localizer / "stages" / "extractor"
    settings = [f"extractor={extractor}", "model.relative_positions=false"]
    assert train(tmp_path, *settings, recipe="localizer-kitti360pose") == 0
    weights = load_file(tmp_path / "model.safetensors")
    assert not any("positions" in name for name in weights)
    for name, weight in load_file(extractor / "model.safetensors").items():
        assert torch.equal(weights[f"extractor.{name}"], weight)


def test_a_coarse_stage_goes_only_with_its_own_extractor_and_model(train, tiny_localizer, tmp_path, capsys):
    assert train(tmp_path / "a", f"coarse={tiny_localizer / 'stages' / 'coarse'}", "extractor.seed=1") == 2
    assert "another extractor's instances" in capsys.readouterr().err
    assert train(tmp_path / "b", "coarse.model.hidden_size=8") == 2
    assert "both stages are one model" in capsys.readouterr().err


def test_a_dataset_of_the_wrong_kind_is_named(train, tiny_dataset, tiny_cities, tmp_path, capsys):
    assert train(tmp_path, dataset=tiny_dataset) == 2
    assert "has rooms, not cities" in capsys.readouterr().err
    assert main(["evaluate", "--dataset", str(tiny_cities)]) == 2
    assert "has cities, not rooms" in capsys.readouterr().err


def test_evaluate_says_what_the_model_saw(tiny_localizer, tiny_cities, capsys):
    command = "evaluate", "--dataset", tiny_cities, "--max-rows", 3, "--model"
    assert printed(capsys, *command, tiny_localizer)["model_sees"].startswith("raw points")
    assert printed(capsys, *command, tiny_localizer, "--instances", "true")["model_sees"].startswith("true instances")
    assert "ap50" in printed(capsys, *command, tiny_localizer / "stages" / "extractor")["instances"]
    assert main([*map(str, command), str(tiny_localizer), "--labels", "predicted"]) == 2


def test_an_index_answers_like_its_cloud_and_is_not_replaced_unasked(tiny_localizer, cloud, tmp_path, capsys):
    model, saved = ["--model", str(tiny_localizer)], str(tmp_path / "town.index")
    assert [main(["index", cloud, "--out", saved, *model]) for _ in range(2)] == [0, 2]
    assert printed(capsys, "locate", saved, TEXT, *model) == printed(capsys, "locate", cloud, TEXT, *model)
    assert main(["locate", saved, TEXT]) == 2
    assert "indexed by another model" in capsys.readouterr().err


def test_a_published_run_has_a_card_and_answers_alike(tiny_localizer, cloud, tmp_path):
    runs = {"localizer": tiny_localizer, "segmenter": tiny_localizer / "stages" / "extractor"}
    for name, run in runs.items():
        assert main(["publish", "model", "org/m", "--model", str(run), "--dry-run", str(tmp_path / name)]) == 0
        check_card(tmp_path / name, "model", name, public=True)
        assert "| cities | raw points |" in (tmp_path / name / "README.md").read_text()
    expected = cot3dref.load_pipeline(tiny_localizer)(map=cloud, text=TEXT)["position"]
    assert pipeline("3d-localization", model=str(tmp_path / "localizer"))(map=cloud, text=TEXT)["position"] == expected


def test_the_bundled_model_finds_places_in_a_map_far_from_the_origin():
    city, far = example_city(), np.array([450_000, 5_430_000, 110])
    cutter, locate = CityCutter(city, "example"), cot3dref.load_pipeline(cot3dref.DEFAULT_LOCALIZER)
    index = locate.index({"xyz": city.xyz + far, "rgb": city.rgb})
    errors, same_labels = [], []
    for position in np.random.default_rng(0).choice(city.xyz[city.is_walkable, :2], 20):
        hints = [sight.hint for sight in cutter.sights(position)[:6]]
        result = locate(map=index, text=describe(hints))
        errors.append(np.hypot(*(result["position"] - far[:2] - position)))
        same_labels += [match["label"] == hint.label for match, hint in zip(result["hints"], hints, strict=True)]
    assert np.mean(np.array(errors) < 5) >= 0.6  # A guess gets 0.01.
    assert np.mean(same_labels) >= 0.7


def test_locate_on_the_example_prints_a_position_and_each_hint(capsys):
    assert main(["locate", "example", TEXT]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("x ")
    assert "building at" in lines[1]
    assert "road at" in lines[2]
