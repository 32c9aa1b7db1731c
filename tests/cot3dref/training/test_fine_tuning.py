"""`--init-from` for a grounder, the collator, and every example of docs/fine-tuning.md."""

import json
import re
import shlex
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
import torch
from datasets import Dataset
from transformers import Trainer, TrainingArguments

import cot3dref
from cot3dref import cli
from cot3dref.loading import load_model
from cot3dref.release.folders import save_model
from cot3dref.training.grounding import validation
from cot3dref.training.grounding.collator import GroundingCollator
from cot3dref.training.launch import main
from dataset_scripts.loading import load_rows
from modeling_cot3dref import InputError
from tests.modeling_cot3dref.grounding.test_pipeline import ROOM
from tests.modeling_cot3dref.grounding.test_transformers_api import NEW_HEADS
from tests.support.paths import ROOT

PAGE = (ROOT / "docs" / "fine-tuning.md").read_text()
TRAINER, LORA, MERGING, OWN_LOOP, ANSWERING = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
CALIBRATION = {"score_temperature": 1.7, "found_threshold": 0.31}
STANDING_STILL = ["optimizer.learning_rate=1e-9", "epochs=1", "batch_size=8", "mixed_precision=no"]
FEW_ROWS = ["epochs=20", "batch_size=8", "optimizer.learning_rate=2e-4"]  # The recipe is for a few hundred.
SENTENCES = {"the blicket near the door": 4, "the blicket far from the door": 3, "the fendle": 5, "the big dax": 0}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A user's folder after the page's first command: two rooms train and one validates."""
    folder, room = tmp_path_factory.mktemp("project"), ROOM.assign(object_id=range(len(ROOM)))
    room.to_csv(folder / "room.csv", index=False)
    rooms = [room.assign(scan_id=name, cx=room["cx"] * size) for name, size in (("a", 1), ("b", -1.1), ("c", 0.9))]
    pd.concat(rooms).to_csv(folder / "rooms.csv", index=False)
    rows = [(name, target, text) for name in "abc" for text, target in SENTENCES.items()]
    pd.DataFrame(rows, columns=["scan_id", "target_id", "utterance"]).to_csv(folder / "sentences.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert cli.main([*command("cot3dref build"), "--workers", "1"]) == 0
    return folder


@pytest.fixture
def start(make_model, tmp_path):
    """The folder of a tiny model."""
    save_model(*make_model(**NEW_HEADS, **CALIBRATION), tmp_path / "start")
    return tmp_path / "start"


@pytest.fixture
def in_project(project, tmp_path, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")


def command(start):
    """The arguments of the page's line that starts so."""
    return shlex.split(re.search(f"^{start}.*", PAGE, re.MULTILINE)[0])[1 + start.startswith("python") :]


def fine_tune(dataset, start, folder, *settings):
    paths = ["--dataset", str(dataset), "--init-from", str(start), "--output-dir", str(folder)]
    return main(["--recipe", "finetune", *paths, "--set", *STANDING_STILL, *settings])


def calibration(folder):
    return {name: json.loads((folder / "config.json").read_text())[name] for name in CALIBRATION}


def test_the_recipe_teaches_the_bundled_model_new_words(in_project, capsys):
    def accuracy(arguments):
        capsys.readouterr()
        assert cli.main([*arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)["accuracy"]["overall"]["value"]

    assert main([*command("python train_accelerate.py"), "--set", *FEW_ROWS]) == 0
    evaluate = command("cot3dref evaluate")
    assert accuracy(evaluate[:-2]) <= 0.5 < accuracy(evaluate)
    exec(ANSWERING, {})
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(map(str, SENTENCES.values()))


def test_training_starts_from_the_weights_and_takes_new_labels(start, tiny_dataset, tmp_path):
    assert fine_tune(tiny_dataset, start, tmp_path / "run") == 0
    before, after = load_model(start)[0], load_model(tmp_path / "run")[0]
    torch.testing.assert_close(after.state_dict(), before.state_dict())
    assert set(before.config.class_names) < set(after.config.class_names)


def test_a_points_model_keeps_its_frozen_encoder_and_each_class_its_row(make_model, tiny_dataset, tmp_path):
    save_model(*make_model(backbone="vil", object_encoder="points", freeze_object_encoder=True), tmp_path / "old")
    assert fine_tune(tiny_dataset, tmp_path / "old", tmp_path / "new", "validation.times=0") == 0
    old, new = (load_model(tmp_path / name)[0] for name in ("old", "new"))
    torch.testing.assert_close(new.object_encoder.state_dict(), old.object_encoder.state_dict(), atol=0, rtol=0)
    rows = [new.config.class_names.index(name) for name in old.config.class_names]
    torch.testing.assert_close(new.backbone.classifier[-1].weight[rows], old.backbone.classifier[-1].weight)


def test_a_model_gains_new_heads_whose_inputs_start_without_effect(make_model, tiny_dataset, tmp_path):
    save_model(*make_model(**CALIBRATION), tmp_path / "old")
    settings = [f"model.{name}={value}" for name, value in NEW_HEADS.items()]
    assert fine_tune(tiny_dataset, tmp_path / "old", tmp_path / "new", *settings, "validation.times=0") == 0
    old, new = (load_model(tmp_path / name)[0] for name in ("old", "new"))
    assert new.config.verification and new.config.found_threshold == 0  # The old one would not fit the new heads.
    narrow, wide = (model.backbone.name_lookup.output.weight for model in (old, new))
    torch.testing.assert_close(wide, torch.nn.functional.pad(narrow, (0, 3)))


@pytest.mark.parametrize("settings", [[], ["validation.times=0"], ["augment.remove_target_class=0"]])
def test_few_validation_rows_or_none_leave_the_calibration(start, tiny_dataset, tmp_path, settings):
    assert fine_tune(tiny_dataset, start, tmp_path / "run", *settings) == 0
    assert calibration(tmp_path / "run") == CALIBRATION


def test_enough_validation_rows_calibrate_again(start, tiny_dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(validation, "FEWEST_TO_CALIBRATE_AGAIN", 8)
    assert fine_tune(tiny_dataset, start, tmp_path / "run") == 0
    assert not calibration(tmp_path / "run").items() & CALIBRATION.items()


@pytest.mark.parametrize(
    ("name", "setting", "message"),
    [
        (None, "model.hidden_size=32", "its hidden_size is 16, so the recipe cannot make that 32"),
        (cot3dref.DEFAULT_SEGMENTER, "seed=0", "but this needs one for 3d-grounding"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(start, tiny_dataset, tmp_path, capsys, name, setting, message):
    assert fine_tune(tiny_dataset, name or start, tmp_path / "run", setting) == 2
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("with_lora", [False, True])
def test_the_trainer_example_trains_evaluates_and_predicts_as_the_pipeline(in_project, start, monkeypatch, with_lora):
    assert len(TRAINER.splitlines()) <= 30
    monkeypatch.setattr(cot3dref, "load_pipeline", partial(load := cot3dref.load_pipeline, start))
    names = {}
    exec(TRAINER.replace("trainer = ", LORA + "trainer = ") + MERGING if with_lora else TRAINER, names)
    trained, rows = load("runs/merged" if with_lora else "runs/trainer/final"), names["rows"]["validation"]
    results = list(trained(rows, scene="datasets/mine"))
    assert [result["target"]["object_id"] for result in results] == names["positions"].tolist()
    right = [result["target"]["object_id"] == row["target_id"] for result, row in zip(results, rows, strict=True)]
    assert names["trainer"].state.log_history[-1]["eval_accuracy"] == sum(right) / len(right)

    before, after = load(start).model.state_dict(), trained.model.state_dict()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert {"backbone", "chain_head", "name_adapter"} <= changed
    assert ("text_encoder" in changed) == with_lora


def test_the_own_loop_example_gives_gradients(in_project):
    exec(OWN_LOOP, names := {})
    assert names["model"].backbone.object_mapping.weight.grad.any()


@pytest.mark.parametrize("settings", [{"object_encoder": "points", "backbone": "mvt"}, {"chain_head": "released"}])
def test_trainer_predicts_rooms_of_unequal_size_without_targets(make_model, tiny_dataset, tmp_path, settings):
    model, processor = make_model(**settings)
    rows = load_rows(tiny_dataset, "train").select(range(0, 40, 4))
    options = {"remove_unused_columns": False, "max_steps": 2, "per_device_eval_batch_size": 3}
    arguments = TrainingArguments(tmp_path, gradient_checkpointing=True, **options)
    trainer = Trainer(model, arguments, GroundingCollator(processor, model.config, tiny_dataset), rows)
    trainer.train()
    labelled, bare = (trainer.predict(x) for x in (rows, rows.select_columns(["scan_id", "utterance", "viewpoint"])))
    assert bare.label_ids is None and (bare.predictions == labelled.predictions).all()
    assert labelled.label_ids.tolist() == [
        trainer.data_collator.scenes[row["scan_id"]].index_of(row["target_id"]) for row in rows
    ]


def test_the_collator_takes_plain_rows_and_points_chains_at_their_objects(make_model, project):
    model, processor = make_model()
    rows = [{"utterance": "the chair", "target_id": "east-chair"}, {"utterance": "the red piano", "target_id": None}]
    batch = GroundingCollator(processor, model.config, ROOM)(Dataset.from_list(rows).to_list())
    assert (batch["labels"].tolist(), "chains" in batch) == ([4, -100], False)

    collate = GroundingCollator(processor, model.config, Path(project, "rooms.csv"))
    row = load_rows(project / "datasets" / "mine", "train")[0]
    row |= {"utterance": "the chair right of the desk", "target_span": [4, 9], "anchor_spans": [[23, 27]]}
    row |= {"path": ["door", "chair"], "anchor_ids": [5], "anchor_candidates": [[5]], "anchor_source": ["given"]}
    chains = collate([row | {"anchor_is_loose": [False], "other_orders": []}])["chains"]
    assert chains["objects"].tolist() == [[5, -1, -1, 4]]
    assert chains["words"][0].nonzero().tolist() == [[0, 6], [3, 2]]
    with pytest.raises(InputError, match="remove_unused_columns=False"):
        collate([{}])
