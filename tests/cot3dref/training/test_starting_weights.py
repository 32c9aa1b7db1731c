"""`--init-from` for a segmenter and a localizer."""

import json

import pytest
import torch
from torch import nn

import cot3dref
from cot3dref.loading import load_model
from cot3dref.training.launch import main
from cot3dref.training.segmentation.starting_weights import copy_weights

STANDING_STILL = "optimizer.learning_rate=1e-9"


def train(recipe, dataset, start, folder, *settings):
    paths = ["--dataset", str(dataset), "--init-from", str(start), "--output-dir", str(folder)]
    return main(["--recipe", recipe, *paths, "--set", *settings])


def test_each_label_keeps_its_row_wherever_it_now_stands():
    start, part = (nn.ModuleDict({"head": nn.Embedding(rows, 1)}) for rows in (5, 6))
    start.head.weight.data[:, 0], part.head.weight.data[:] = torch.tensor([9, 1, 2, 3, 8]), -1
    copy_weights(start, part, ["bed", "cup", "lamp"], ["axe", "lamp", "bed", "saw"], {"head": 1})
    assert part.head.weight.flatten().tolist() == [9, -1, 3, 1, -1, 8]


def test_a_segmenter_for_rooms_takes_a_citys_labels(tiny_cities, tiny_segmenter_settings, tmp_path, capsys):
    settings = [*tiny_segmenter_settings, STANDING_STILL, "model.voxel_size=1.5", "model.usual_area=900"]
    assert train("segmenter-rooms", tiny_cities, cot3dref.DEFAULT_SEGMENTER, tmp_path, *settings) == 0
    assert "model.hidden_size is 64, as in the starting weights, not 8" in capsys.readouterr().err
    (start, _), (trained, processor) = load_model(cot3dref.DEFAULT_SEGMENTER), load_model(tmp_path)
    old, new = start.config.class_names, processor.class_names
    assert {*old, "building"} <= set(new) and "building" not in old
    assert trained.config.voxel_size == 1.5
    torch.testing.assert_close(trained.voter.unet.state_dict(), start.voter.unet.state_dict())
    for layer in ("voter.guesses", "decoder.classifier"):
        before, after = (model.get_submodule(layer).weight for model in (start, trained))
        torch.testing.assert_close(after[new.index("chair")], before[old.index("chair")])
        torch.testing.assert_close(after[len(new) :], before[len(old) :])


def test_every_stage_of_a_localizer_starts_from_its_weights_and_takes_new_labels(
    tiny_cities, tiny_localizer_settings, tmp_path
):
    paths, first, second = ["--dataset", str(tiny_cities)], tmp_path / "first", tmp_path / "second"
    few_labels = [*tiny_localizer_settings, "extractor.data.max_classes=2", "validation.times=0"]
    assert main(["--recipe", "localizer", *paths, "--output-dir", str(first), "--set", *few_labels]) == 0
    settings = [*tiny_localizer_settings, "seed=1", STANDING_STILL, f"extractor.{STANDING_STILL}"]
    assert train("localizer", tiny_cities, first, second, *settings) == 0
    start, trained = load_model(first)[0], load_model(second)[0]
    old, new = start.extractor.config.class_names, trained.extractor.config.class_names
    assert set(old) < set(new)
    for name, before in start.state_dict().items():
        after = trained.state_dict()[name]
        if "enhance.label" in name:
            after = after[[0, *(1 + new.index(label) for label in old)]]
        if not any(head in name for head in ("guesses", "classifier")):
            torch.testing.assert_close(after, before)
    assert json.loads((second / "run.json").read_text())["init_from"] == str(first)


@pytest.mark.parametrize("recipe", ["segmenter-rooms", "localizer"])
def test_a_grounder_is_no_start_for_them(tiny_cities, tmp_path, capsys, recipe):
    assert train(recipe, tiny_cities, cot3dref.DEFAULT_MODEL, tmp_path, "mixed_precision=no") == 2
    assert "starts from a segmenter or a localizer" in capsys.readouterr().err
