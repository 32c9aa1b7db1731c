"""LoRA reaches every layer, and nothing that is cached outlives the weights that made it."""

from copy import deepcopy

import pytest
import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModel

import cot3dref
from modeling_cot3dref import GroundingPipeline
from tests.modeling_cot3dref.grounding.test_model import (  # noqa: F401 (its models have no silent layers)
    LONGER_TEXT,
    TEXT,
    batch_of,
    labels_for,
    large,
    make_model,
    small,
    use_every_step,
)
from tests.modeling_cot3dref.grounding.test_transformers_api import NEW_HEADS

# ruff: noqa: F811
ON_TEXT = r"text_encoder\..*\.(query|value)"
VARIANTS = [
    NEW_HEADS,
    {"backbone": "mvt", "fast_fusion": True},
    {"backbone": "mvt", "chain_head": "released", "object_encoder": "points"},
    *({"backbone": backbone, "object_encoder": "points"} for backbone in ("sat", "lar", "vil")),
]


def with_lora(model, targets, **options):
    """The adapters start with an effect."""
    return get_peft_model(model, LoraConfig(r=2, target_modules=targets, init_lora_weights=False, **options))


def probabilities(ground):
    return torch.tensor(ground(scene="example", text=LONGER_TEXT, details=True)["target"]["probabilities"])


def afresh(ground):
    """A copy of the model has nothing cached."""
    return probabilities(GroundingPipeline(deepcopy(ground.model), processor=ground.processor))


@pytest.mark.parametrize(
    ("settings", "targets"),
    [(NEW_HEADS, ON_TEXT), ({}, ["slots", "word_embeddings"]), *((variant, "all-linear") for variant in VARIANTS)],
    ids=str,
)
def test_adapters_alone_get_gradients_and_merging_changes_nothing(make_model, small, large, settings, targets):
    model, processor = make_model(**settings, anchor_dropout=0, dropout=0)
    adapted, batch = with_lora(model, targets), batch_of(processor, [small, large], [TEXT, LONGER_TEXT])
    adapted.train()(**batch, labels=labels_for(model, batch, [5, 6, 7, 8])).loss.backward()
    has_gradient = {name for name, x in model.named_parameters() if x.grad is not None and x.grad.any()}
    assert has_gradient == {name for name, _ in model.named_parameters() if "lora_" in name}

    use_every_step(model)
    with torch.no_grad():
        before = adapted.eval()(**batch).logits.exp()
        with adapted.disable_adapter():
            assert (adapted(**batch).logits.exp() - before).abs().max() > 1e-4
        torch.testing.assert_close(adapted.merge_and_unload()(**batch).logits.exp(), before, atol=1e-4, rtol=0)


def test_a_wrapper_with_a_task_type_passes_its_empty_arguments(make_model, small):
    model, processor = make_model()
    assert with_lora(model, ON_TEXT, task_type="FEATURE_EXTRACTION")(**processor(small, TEXT)).logits.shape == (1, 9)


@pytest.mark.parametrize("targets", [ON_TEXT, r"(backbone|object_encoder)\..*(label|object_mapping)"])
def test_answers_follow_adapters_as_they_come_and_go(make_model, tmp_path, targets):
    model, processor = make_model(**NEW_HEADS)
    untouched, ground = deepcopy(model), GroundingPipeline(model, processor=processor)
    plain = probabilities(ground)
    adapted = with_lora(model, targets).eval()
    changed = probabilities(ground)
    assert (changed - plain).abs().max() > 1e-4
    torch.testing.assert_close(changed, afresh(ground))
    with adapted.disable_adapter():
        torch.testing.assert_close(probabilities(ground), plain)
    torch.testing.assert_close(probabilities(GroundingPipeline(adapted, processor=processor)), changed)

    adapted.save_pretrained(tmp_path)
    ground = GroundingPipeline(untouched, processor=processor)
    probabilities(ground)
    PeftModel.from_pretrained(untouched, tmp_path).merge_and_unload()  # It leaves the same layers, with new values.
    torch.testing.assert_close(probabilities(ground), changed)


def test_merging_into_the_bundled_model_reaches_its_rearranged_weights():
    ground = cot3dref.load_pipeline()
    plain = probabilities(ground)
    torch.manual_seed(0)
    with_lora(ground.model, ON_TEXT).merge_and_unload()
    expected = afresh(ground)
    assert (expected - plain).abs().max() > 1e-3
    torch.testing.assert_close(probabilities(ground), expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.text_encoder.model.embeddings.word_embeddings.weight[6].neg_(),
        lambda model: model.text_encoder.model.encoder.layer[0].output.dense.weight.neg_(),
        lambda model: model.text_encoder.model.embeddings.LayerNorm.bias.data.add_(0.5),
        lambda model: model.backbone.object_mapping.weight[5:].neg_(),
        lambda model: model.object_encoder.label.weight.data.mul_(2),
        lambda model: model.double(),
    ],
)
def test_answers_follow_edited_weights(make_model, change):
    model, processor = make_model()
    ground = GroundingPipeline(model, processor=processor)
    probabilities(ground)
    with torch.no_grad():
        change(model)
    torch.testing.assert_close(probabilities(ground), afresh(ground), atol=1e-6, rtol=0)


def test_names_stay_encoded_when_a_run_resumes(make_model, monkeypatch):
    """Encoded again in other batches, their last digits would differ from an unbroken run's."""
    model, _ = make_model()
    names = [[2, 6, 3], [2, 7, 8, 3]]
    expected = model.text_encoder.encode_names(names)
    monkeypatch.setattr(model.text_encoder.model, "forward", None)
    model.train().to("cpu").load_state_dict(deepcopy(model.state_dict()))
    assert torch.equal(model.text_encoder.encode_names(names), expected)


def test_what_is_frozen_follows_the_config_and_then_the_user(make_model, small, tmp_path):
    model, processor = make_model()
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path)
    assert not any(weight.requires_grad for weight in loaded.text_encoder.parameters())
    loaded.text_encoder.requires_grad_(True)
    loaded.object_encoder.requires_grad_(False)
    loaded.train()(**processor(small, TEXT), labels=torch.tensor([1])).loss.backward()
    assert all(weight.grad is not None for weight in loaded.text_encoder.parameters())
    assert all(weight.grad is None for weight in loaded.object_encoder.parameters())
