from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from cot3dref.training.grounding.augmentation import Augmenter
from cot3dref.training.grounding.batches import Batches
from cot3dref.training.grounding.examples import Examples
from cot3dref.training.grounding.label_noise import LabelNoise
from cot3dref.training.grounding.settings import AugmentSettings, DataSettings
from cot3dref.training.muon import MuonAdamW
from cot3dref.training.optimization import rate_factor
from cot3dref.training.recipe import load_recipe
from cot3dref.training.settings import OptimizerSettings
from cot3dref.training.sources import open_source
from dataset_scripts.chain import Anchor, Chain
from modeling_cot3dref import load_scene

TEXT = "the chair left of the desk"
CHAIR, DESK = 17, 16


@pytest.fixture(scope="module")
def one_example(make_model):
    model, processor = make_model()
    chain = Chain("chair", (4, 9), (Anchor("desk", (22, 26), DESK, (DESK,), "given"),))
    row = {"id": "0", "dataset": "custom", "scan_id": "room", "utterance": TEXT, "target_ids": [CHAIR]}
    examples = Examples(model.config, processor, with_mirrored=True)
    examples.add(iter([row | chain.to_columns()]), 0, {"room": load_scene("example")}, {})
    return examples, examples.by_scene[0, "room", None][0], processor


def augment(example, seed=0, **shares):
    scene = load_scene("example")
    augmenter = Augmenter(AugmentSettings(**shares), LabelNoise([scene]))
    return scene, augmenter(scene, [example], None, np.random.default_rng(seed))


def test_steps_point_at_their_words_and_objects(one_example):
    _, example, _ = one_example
    assert [(step.candidates, step.pieces) for step in example.steps] == [((DESK,), (6, 7)), ((CHAIR,), (2, 3))]


def test_a_mirrored_room_gets_the_mirrored_sentence(one_example):
    examples, example, processor = one_example
    scene, mirrored = augment(example, mirror=1)
    assert mirrored.scene.boxes[CHAIR, :2].tolist() == [-scene.boxes[CHAIR, 0], scene.boxes[CHAIR, 1]]
    text = processor.tokenizer.decode(examples.texts[mirrored.examples[0].text], skip_special_tokens=True)
    assert text == "the chair right of the desk"


def test_removing_the_targets_class_removes_nothing_else(one_example):
    scene, changed = augment(one_example[1], remove_target_class=1)
    assert list(changed.scene.labels) == [label for label in scene.labels if label != "chair"]


@given(st.integers(0, 1000))
def test_a_simulated_detector_keeps_the_target_and_loses_the_walls(one_example, seed):
    scene, detected = augment(one_example[1], seed, detections=1, crop=1)
    real = detected.originals[detected.originals >= 0]
    assert CHAIR in real
    assert not {"wall", "floor"} & {scene.labels[position] for position in real}
    assert len(detected.scene.scores) == len(detected.originals)


def test_an_epoch_shows_every_row_as_often_as_the_recipe_says(make_model, tiny_dataset):
    model, processor = make_model()
    recipe = load_recipe("relational", ["batch_size=8", "augment.mirror=0"])
    source = open_source(str(tiny_dataset), [], recipe.data, 0, with_points=False)
    examples = Examples(model.config, processor, with_mirrored=False)
    examples.add(source.rows(), 0, source.layouts, {"generated": 3})
    batches = Batches(recipe, [source], examples, processor, Augmenter(recipe.augment, LabelNoise([])), 4, None)

    shown = Counter(tuple(ids[ids > 0].tolist()) for n in range(len(batches)) for ids in batches[n]["input_ids"])
    assert shown == Counter(map(tuple, processor.tokenize(list(source.train["utterance"]) * 3)["input_ids"]))


def test_a_smaller_fraction_is_part_of_a_larger_one(tiny_dataset):
    def ids(fraction, seed):
        return set(open_source(str(tiny_dataset), [], DataSettings(fraction=fraction), seed, False).train["id"])

    assert len(ids(0.25, 0)) == 16
    assert ids(0.25, 0) < ids(0.5, 0)
    assert ids(0.25, 0) != ids(0.25, 1)


def test_a_recipe_builds_on_another(tmp_path):
    (tmp_path / "first.yaml").write_text("base: relational\noptimizer:\n  learning_rate: 3e-4\nmixed_precision: no\n")
    (tmp_path / "second.yaml").write_text("base: first.yaml\noptimizer:\n  muon: false\n")
    recipe = load_recipe(str(tmp_path / "second.yaml"), ["data.fraction=0.4"])
    assert (recipe.optimizer.learning_rate, recipe.optimizer.muon, recipe.data.fraction) == (3e-4, False, 0.4)
    assert (recipe.mixed_precision, recipe.augment.mirror) == ("no", 0.5)


def test_a_stage_takes_the_recipes_settings_then_its_own_then_the_command_lines():
    recipe = load_recipe("vil-points", ["model.chain_head=none", "batch_size=32", "teacher.batch_size=16"])
    teacher, point_encoder = recipe.teacher, recipe.point_encoder
    assert [run.epochs for run in (recipe, teacher, point_encoder)] == [100, 50, 100]
    assert [run.batch_size for run in (recipe, teacher, point_encoder)] == [32, 16, 32]
    assert (teacher.model["chain_head"], teacher.model["object_encoder"], teacher.teacher) == ("none", "labels", None)
    assert load_recipe("vil-points", ["teacher=null"]).teacher is None


def test_the_papers_schedule_drops_every_ten_epochs():
    settings = OptimizerSettings(schedule="steps", warmup_share=0)
    factors = [rate_factor(settings, step, total_steps=300, epochs=30) for step in (0, 99, 100, 299)]
    assert factors == pytest.approx([1, 1, 0.65, 0.4225])


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_steps_as_pytorchs_does(shape):
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    optimizers = (
        MuonAdamW([{"params": [ours], "lr": 0.1, "weight_decay": 0.1, "orthogonal": True}], (0.9, 0.98), torch.float32),
        torch.optim.Muon([theirs], lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in torch.randn(3, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()  # Theirs works in bfloat16.
