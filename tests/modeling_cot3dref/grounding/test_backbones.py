"""What is particular to SAT, LAR, ViL3DRel and the released head."""

import math

import pytest
import torch

from cot3dref.training.grounding.distillation import distillation_losses
from dataset_scripts.synthetic import generate_room
from modeling_cot3dref.grounding.backbones.point_rendering import place_cameras, render_points
from modeling_cot3dref.grounding.backbones.sat import correspondence_loss
from modeling_cot3dref.grounding.backbones.vil import pair_relations
from modeling_cot3dref.structures import ImageInputs, Trace
from tests.modeling_cot3dref.grounding.test_model import TEXT, batch_of, labels_for

RED, GREEN, BLUE = torch.eye(3).tolist()


@pytest.fixture(scope="module")
def room():
    return generate_room(0, points_per_object=32).select(range(9))


def test_sats_images_train_it_and_change_no_answer(make_model, room):
    model, processor = make_model(backbone="sat")
    model.config.image_feature_size = 5
    model, batch = type(model)(model.config).eval(), batch_of(processor, [room], [TEXT])
    images = ImageInputs(torch.randn(1, 9, 5), torch.randn(1, 9, 16), torch.arange(9)[None], batch["object_mask"])
    torch.testing.assert_close(model(**batch, images=images).logits, model(**batch).logits)

    losses = model(**batch, images=images, labels=labels_for(model, batch, [5, 6, 7, 8])).losses
    for name in ("backbone", "side"):
        (gradient,) = torch.autograd.grad(losses[name], model.backbone.image_tokens.features.weight, retain_graph=True)
        assert gradient.any()


def test_the_correspondence_loss_by_hand():
    objects, mask = torch.eye(3)[None], torch.tensor([[True, True, False]])
    assert correspondence_loss(objects, 2 * objects, mask) == 0
    # Two objects with each other's pictures: each misses the margin by 1.1, in both directions.
    assert correspondence_loss(objects, objects[:, [1, 0, 2]], mask).item() == pytest.approx(2 * 2 * 1.1 / 2)


def test_a_render_is_upright_unmirrored_and_shows_the_nearest_point():
    # Seen from +x, +y is to the right.
    points = [[0.5, 0, 0, *RED], [-0.5, 0, 0, *BLUE], [0, 0.5, 0.5, *GREEN], [0, -0.5, -0.5, *BLUE]] * 64
    (picture,) = render_points(torch.tensor([points]), torch.ones(1, 3), torch.tensor([[[2.0, 0, 0]]]), 9, 0.5)[0]
    assert [picture[:, row, column].tolist() for row, column in ((4, 4), (0, 8), (8, 0))] == [RED, GREEN, BLUE]
    assert (picture == 0.5).all(0).sum() == 81 - 3


def test_cameras_fan_out_towards_the_rooms_centre():
    boxes = torch.tensor([[[0.0, -3, 0.5, 1, 1, 1], [0, 3, 0.5, 1, 1, 1], [90, 0, 0, 1, 1, 1]]])
    offsets = place_cameras(boxes, torch.tensor([[True, True, False]]), 5)[0]
    expected = [[2 * math.sin(angle), 2 * math.cos(angle), 1] for angle in map(math.radians, (60, 30, 0, -30, -60))]
    torch.testing.assert_close(offsets[0], torch.tensor(expected), atol=0.01, rtol=0)
    assert offsets[1, 2, 1].item() == pytest.approx(-2, abs=0.01)


def test_vils_pair_features_by_hand():
    centres = torch.tensor([[[3.0, 4, 12], [0, 0, 0], [-3, -4, -12], [99, 0, 0]]])
    relations = pair_relations(centres, torch.tensor([[True, True, True, False]]))
    assert relations[0, 0, 1].tolist() == pytest.approx([13 / 26, 12 / 13, 5 / 13, 4 / 5, 3 / 5])


def test_distillation_sums_layers_and_skips_padding():
    mask, word_mask = torch.tensor([[True, False]]), torch.tensor([[True, True, False]])
    student = Trace([torch.zeros(1, 2, 4)] * 2, [torch.zeros(1, 1, 2, 2)], [torch.zeros(1, 1, 2, 3)])
    states = torch.tensor([[[2.0] * 4, [9] * 4]])
    teacher = Trace([states] * 2, [torch.tensor([[[[0.5, 9], [9, 9]]]])], [torch.tensor([[[[1.0, 0, 9], [9] * 3]]])])
    losses = distillation_losses(student, teacher, mask, word_mask)
    assert {name: loss.item() for name, loss in losses.items()} == {"states": 8, "on_objects": 0.25, "on_words": 0.5}


def test_the_released_head_learns_to_leave_slots_empty_and_takes_pins(make_model, room):
    model, processor = make_model(backbone="mvt", chain_head="released", dropout=0)
    batch = batch_of(processor, [room], [TEXT])
    objects = torch.tensor([[5, -1, -1, 8]])
    labels = labels_for(model, batch, [5, 6, 7, 8])._replace(objects=objects, used=objects >= 0)
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(30):
        optimizer.zero_grad()
        model(**batch, labels=labels).loss.backward()
        optimizer.step()
    free = model(**processor(room, TEXT))
    assert free.chain.tolist() == objects.tolist()
    pinned = model(**processor(room, TEXT, pins={1: room.object_ids[2]}))
    assert pinned.chain[0, 0] == 2
    assert not torch.allclose(pinned.logits, free.logits)
