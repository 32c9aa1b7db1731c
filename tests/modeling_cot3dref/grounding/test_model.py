"""What holds for every encoder, backbone and chain head."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from cot3dref.training.optimization import build_optimizer
from cot3dref.training.settings import OptimizerSettings
from dataset_scripts.synthetic import generate_room
from modeling_cot3dref import CoT3DRefConfig, InputError
from modeling_cot3dref.modeling_cot3dref import BACKBONES, CHAIN_HEADS, OBJECT_ENCODERS
from modeling_cot3dref.nn.layers import SilentLinear
from modeling_cot3dref.structures import ChainLabels, CheckLabels, NameLabels

# Every head on every backbone from points, and from labels where the weights are bundled. `lar` needs points.
VARIANTS = [
    {"object_encoder": encoder, "backbone": backbone, "chain_head": head}
    for encoder, backbone, head in product(OBJECT_ENCODERS, BACKBONES, CHAIN_HEADS)
    if encoder == "points" or backbone in ("relational", "mvt") or (backbone != "lar" and head == "causal")
]
EVERYDAY = {"scene_context": "true", "verification": "true"}
VARIANTS += [
    {"backbone": "relational", "chain_head": "causal", "name_adapter_size": "8"} | EVERYDAY,
    {"backbone": "mvt", "chain_head": "parallel", "name_adapter_size": "8"} | EVERYDAY,
    {"object_encoder": "points", "backbone": "relational", "chain_head": "causal"} | EVERYDAY,
]
every_variant = pytest.mark.parametrize("variant", VARIANTS, ids=lambda variant: "-".join(variant.values()))
TEXT = "the chair closest to the table"
SMALL_PICTURES = {"render_size": 8, "num_cameras": 2, "image_widths": [4], "image_depths": [1]}
LONGER_TEXT = "the desk on the left of the red chair that is farthest from the table"


@pytest.fixture(scope="module")
def small():
    return generate_room(0, points_per_object=32).select(range(9))


@pytest.fixture(scope="module")
def large():
    return generate_room(1, points_per_object=32).select(range(14))


@pytest.fixture(scope="module")
def make_model(make_model):
    def make(**settings):
        model, processor = make_model(**SMALL_PICTURES | settings)
        for layer in model.modules():
            if isinstance(layer, SilentLinear):  # Or it would hide all that is before it.
                torch.nn.Linear.reset_parameters(layer)
        return model, processor

    return make


def use_every_step(model):
    """An untrained head ends its chain at random."""
    if getattr(model.chain_head, "pathway", None) is not None:
        model.chain_head.pathway.is_used.bias.data.fill_(50)
        model.chain_head.presence.output.bias.data.fill_(50)
    return model


def batch_of(processor, scenes, texts):
    return processor.pad_pieces(processor.tokenize(texts)["input_ids"]) | processor.prepare_scenes(scenes)


def labels_for(model, batch, objects):
    """Every step is used, points at `objects`, and is named by one word."""
    (count, num_objects), steps = batch["object_mask"].shape, model.config.num_steps
    objects = torch.tensor(objects[-steps:]).expand(count, steps)
    return ChainLabels(
        used=torch.ones(count, steps, dtype=torch.bool),
        objects=objects,
        candidates=torch.eye(num_objects, dtype=torch.bool)[objects],
        words=torch.eye(batch["input_ids"].shape[1], dtype=torch.bool)[1 : steps + 1].expand(count, -1, -1),
        classes=torch.ones(count, steps, dtype=torch.long),
        orders=torch.arange(steps).expand(count, 1, steps),
        present=torch.ones(count, steps, dtype=torch.long),
        has_several=torch.zeros(count, dtype=torch.bool),
        distractors=torch.eye(num_objects, dtype=torch.bool)[:count],
        object_classes=torch.zeros(count, num_objects, dtype=torch.long),
        checks=CheckLabels(torch.zeros(count, num_objects), torch.ones(count), torch.zeros_like(batch["input_ids"])),
        names=NameLabels(torch.ones(count, 1).long(), torch.ones(count, 1, len(batch.get("label_token_ids", ())))),
    )


@every_variant
def test_every_parameter_gets_a_gradient_and_is_in_the_optimiser(make_model, small, large, variant):
    model, processor = make_model(**variant, freeze_text_encoder=False, anchor_dropout=0, dropout=0)
    batch = batch_of(processor, [small, large], [TEXT, LONGER_TEXT])
    model.train()(**batch, labels=labels_for(model, batch, [5, 6, 7, 8])).loss.backward()

    assert [name for name, weight in model.named_parameters() if weight.grad is None] == []
    assert [name for name, weight in model.named_parameters() if not weight.grad.isfinite().all()] == []
    # A bias that shifts all of a softmax's inputs alike has no true gradient, so only matrices must have one.
    assert [name for name, weight in model.named_parameters() if weight.ndim > 1 and not weight.grad.any()] == []
    groups = build_optimizer(model, OptimizerSettings(), has_bf16=False).param_groups
    assert sorted(id(weight) for group in groups for weight in group["params"]) == sorted(map(id, model.parameters()))


def test_a_frozen_text_encoder_stays_out_of_the_optimiser(make_model):
    model, _ = make_model()
    groups = build_optimizer(model.train(), OptimizerSettings(), has_bf16=False).param_groups
    optimised = {id(weight) for group in groups for weight in group["params"]}
    assert optimised == set(map(id, model.parameters())) - set(map(id, model.text_encoder.parameters()))


@every_variant
@torch.no_grad()
def test_scores_do_not_depend_on_object_order_padding_or_batch_mates(make_model, small, large, variant):
    model, processor = make_model(**variant)
    use_every_step(model)
    alone = model(**processor(small, TEXT)).chain_logits[0]

    order = np.random.default_rng(0).permutation(len(small))
    shuffled = model(**processor(small.select(order), TEXT)).chain_logits[0]
    torch.testing.assert_close(shuffled[:, : len(small)], alone[:, order], atol=2e-4, rtol=0)

    together = model(**batch_of(processor, [large, small], [LONGER_TEXT, TEXT, LONGER_TEXT, TEXT])).chain_logits[3]
    torch.testing.assert_close(together[:, : alone.shape[1]], alone, atol=2e-4, rtol=0)
    assert together[:, alone.shape[1] :].exp().max() == 0
    assert together[-1, len(small) :].exp().max() == 0  # Not even a filler is the target.


@pytest.mark.parametrize(("encoder", "layers"), [("labels", 1), ("points", 1), ("labels", 2)])
@pytest.mark.parametrize("backbone", ["relational", "mvt"])
@torch.no_grad()
def test_a_causal_step_depends_on_earlier_steps_and_on_no_later_one(make_model, large, encoder, layers, backbone):
    model, processor = make_model(object_encoder=encoder, backbone=backbone, chain_num_layers=layers)
    batch = batch_of(processor, [large], [LONGER_TEXT])
    before = model(**batch, labels=labels_for(model, batch, [5, 6, 7, 8])).chain_logits[0]
    after = model(**batch, labels=labels_for(model, batch, [5, 12, 7, 8])).chain_logits[0]
    assert torch.equal(before[:2], after[:2])
    assert all((before[step] - after[step]).abs().max() > 1e-3 for step in (2, 3))


@torch.no_grad()
def test_a_non_causal_step_sees_later_ones(make_model, large):
    model, processor = make_model(chain_head="non_causal")
    use_every_step(model)
    first, second = (model(**processor(large, TEXT, pins={3: pin})).chain_logits[0, 0] for pin in (5, 12))
    assert (first - second).abs().max() > 1e-4


@torch.no_grad()
def test_a_pin_keeps_earlier_steps_and_grounds_later_ones_again(make_model, large):
    model, processor = make_model()
    free = use_every_step(model)(**processor(large, TEXT))
    other = (free.chain[0, 1].item() + 1) % len(large)
    pinned = model(**processor(large, TEXT, pins={2: other}))
    assert pinned.chain[0, :2].tolist() == [free.chain[0, 0], other]
    assert (pinned.logits - free.logits).abs().max() > 1e-3


@pytest.mark.parametrize("backbone", ["relational", "mvt"])
@torch.no_grad()
def test_moving_or_turning_a_room_changes_no_score(make_model, large, backbone):
    model, processor = make_model(backbone=backbone)
    use_every_step(model)
    moved = replace(large, boxes=large.boxes + np.array([4e5, -5e6, 90, 0, 0, 0]))
    quarter = replace(large, boxes=large.turned(np.pi / 2).aligned_boxes, yaws=None)
    expected = model(**processor(large, TEXT)).logits
    for changed in (moved, quarter, large.turned(0.7)):
        torch.testing.assert_close(model(**processor(changed, TEXT)).logits, expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("count", [1, 2, 300])
@torch.no_grad()
def test_scenes_of_any_size(make_model, large, count):
    model, processor = make_model()
    rows = [
        {"label": "chair", "cx": i % 20, "cy": i // 20, "cz": 0.5, "sx": 0.5, "sy": 0.5, "sz": 1} for i in range(count)
    ]
    logits = use_every_step(model)(**processor(rows, TEXT)).logits
    assert logits.shape == (1, count)
    assert logits.exp().sum().item() == pytest.approx(1)


def test_an_unknown_part_or_a_later_format_is_refused(make_model):
    with pytest.raises(InputError, match="backbone is 'vit', but must be one of relational, mvt"):
        make_model(backbone="vit")
    with pytest.raises(InputError, match="object_encoder must be points"):
        make_model(backbone="lar")
    with pytest.raises(InputError, match="upgrade"):
        CoT3DRefConfig(format_version=3)
