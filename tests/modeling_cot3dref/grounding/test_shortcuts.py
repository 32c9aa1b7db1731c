"""Cached, packed and folded paths give the plain path's results, and the GPU's path never waits for the device."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from accelerate.utils import send_to_device
from hypothesis import given
from hypothesis import strategies as st

from dataset_scripts.synthetic import generate_room
from modeling_cot3dref import CoT3DRefConfig, Scene
from modeling_cot3dref.grounding.encoders import points as encoder_points
from modeling_cot3dref.grounding.encoders.points import PointEncoder
from modeling_cot3dref.nn.point_sampling import ball_query, farthest_point_indices, sample_object_points
from modeling_cot3dref.structures import ImageInputs
from tests.modeling_cot3dref.grounding.test_model import LONGER_TEXT, SMALL_PICTURES, TEXT, batch_of, labels_for

PAPER_LIKE = {"object_encoder": "points", "freeze_text_encoder": False, "name_matching": False, "chain_geometry": False}


@pytest.fixture(scope="module")
def rooms():
    return [generate_room(seed, points_per_object=32).select(range(count)) for seed, count in ((0, 9), (1, 14))]


def gradients(module, output):
    weights = torch.linspace(-1, 2, output.numel()).view(output.shape)
    return torch.autograd.grad((output * weights).sum(), list(module.parameters()), materialize_grads=True)


def test_fast_fusion_gives_the_plain_results_and_gradients(make_model, rooms, monkeypatch):
    monkeypatch.setattr("modeling_cot3dref.grounding.backbones.mvt.TOKENS_AT_ONCE", 60)
    results = []
    for fast in (False, True):
        model, processor = make_model(backbone="mvt", fast_fusion=fast)
        batch = batch_of(processor, rooms, [TEXT, LONGER_TEXT, TEXT] * 2)
        fused = model(**batch).last_hidden_state[batch["object_mask"].repeat_interleave(3, 0)]
        results.append((fused, gradients(model.backbone, fused)))
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4)


@pytest.mark.parametrize("pooling", ["cls", "mean"])
def test_packed_and_cached_text_is_berts_own(make_model, pooling):
    model, processor = make_model(freeze_text_encoder=False, name_pooling=pooling)
    encoder = model.text_encoder
    encoder.model.encoder.layer.append(deepcopy(encoder.model.encoder.layer[0]))
    sentences = processor.pad_pieces(processor.tokenize([TEXT, LONGER_TEXT])["input_ids"])
    real = sentences["attention_mask"].bool()
    torch.testing.assert_close(encoder(**sentences).states[real], encoder.model(**sentences).last_hidden_state[real])

    states = [encoder.model(torch.tensor([ids])).last_hidden_state[0] for ids in model.config.class_token_ids]
    plain = torch.stack([x[0] if pooling == "cls" else x.mean(0) / x.mean(0).square().mean().sqrt() for x in states])
    packed = encoder.encode_classes()
    torch.testing.assert_close(packed, plain)
    torch.testing.assert_close(gradients(encoder, packed), gradients(encoder, plain), atol=1e-3, rtol=1e-4)
    with torch.no_grad():
        torch.testing.assert_close(encoder.encode_classes(), plain)
        assert encoder.encode_classes() is encoder.encode_classes()


@pytest.mark.parametrize("backbone", ["mvt", "sat", "lar", "vil"])
@torch.no_grad()
def test_an_encoded_room_answers_as_a_fresh_one(make_model, rooms, backbone):
    model, processor = make_model(backbone=backbone, fast_fusion=True, **PAPER_LIKE, **SMALL_PICTURES)
    room = model.encode_scene(**processor.prepare_scenes(rooms[:1]))
    for text in (TEXT, LONGER_TEXT):
        cached = model(**processor.prepare_sentences(rooms[0], [text], [None]), scene_encoding=room)
        torch.testing.assert_close(cached.logits, model(**processor(rooms[0], text)).logits)


def test_pointnet_without_repeats_or_padding_trains_as_the_plain_one(monkeypatch):
    torch.manual_seed(0)
    config = CoT3DRefConfig(point_widths=[[8, 8], [8, 8], [8]])
    packed = PointEncoder(config)
    masked, plain = deepcopy(packed), deepcopy(packed)
    points, mask = torch.rand(6, 64, 6) - 0.5, torch.tensor([True] * 4 + [False] * 2)
    outputs = [packed(points[None], mask[None])[0, :4], masked.encode(points, mask)[:4]]
    monkeypatch.setattr(encoder_points, "_linear_then_norm", lambda rows, linear, norm, _: norm(linear(rows)))
    expected = plain.encode(points[:4], mask[:4])
    expected_gradients = gradients(plain, expected)
    for encoder, output in zip((packed, masked), outputs, strict=True):
        torch.testing.assert_close(output, expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(gradients(encoder, output), expected_gradients, atol=1e-3, rtol=1e-3)
        torch.testing.assert_close(encoder.state_dict(), plain.state_dict())


def test_grouping_follows_pointnets_rules():
    line = torch.tensor([0.5, 0.0, 0.45, -0.9, 0.6, 0.9])[None, :, None] * torch.tensor([1.0, 0, 0])
    assert farthest_point_indices(line, 3).tolist() == [[0, 3, 5]]  # The origin is farther than 0.9, but never picked.
    assert ball_query(line, line[:, [4, 3]], 0.2, 4).tolist() == [[[0, 2, 4, 0], [3, 3, 3, 3]]]


@given(st.lists(st.integers(0, 40), min_size=1, max_size=4), st.integers(0, 9))
def test_sampling_takes_an_objects_own_points_and_none_twice_if_it_has_enough(sizes, seed):
    owners = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(sizes)), sizes))
    points = np.arange(len(owners), dtype=np.float32)[:, None].repeat(6, 1)
    ids = tuple(range(len(sizes)))
    scene = Scene(ids, ("",) * len(ids), np.ones((len(ids), 6)), points=points, point_objects=owners)
    for position, sample in enumerate(sample_object_points(scene, 16, np.random.default_rng(seed))):
        drawn = set(sample[:, 3].astype(int)) if sizes[position] else set()
        assert len(drawn) == min(sizes[position], 16)
        assert all(owners[point] == position for point in drawn)


@pytest.mark.parametrize(
    ("backbone", "head"), [("mvt", "causal"), ("sat", "non_causal"), ("lar", "none"), ("vil", "released")]
)
def test_a_training_step_off_the_cpu_never_reads_a_value(make_model, rooms, backbone, head):
    """The meta device has shapes and no values, so whatever would make the host wait for a GPU fails on it."""
    model, processor = make_model(backbone=backbone, chain_head=head, fast_fusion=True, **PAPER_LIKE, **SMALL_PICTURES)
    batch = batch_of(processor, rooms, [TEXT, LONGER_TEXT])
    batch["labels"] = labels_for(model, batch, [5, 6, 7, 8])
    if backbone == "sat":
        model.config.image_feature_size = 6
        model, mask = type(model)(model.config), batch["object_mask"]
        batch["images"] = ImageInputs(batch["boxes"], torch.ones(*mask.shape, 16), mask.long(), mask)
    model.train().to("meta")(**send_to_device(batch, "meta")).loss.backward()
    assert all(weight.grad is not None for weight in model.parameters())
