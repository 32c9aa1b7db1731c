"""Working in blocks of rows changes answers by rounding alone."""

import pytest
import torch

from dataset_scripts.synthetic import generate_room
from tests.modeling_cot3dref.grounding.test_model import LONGER_TEXT, TEXT, batch_of


@pytest.mark.parametrize("viewpoints", [None, torch.tensor([[1.0, 2.0, 0.5], [0.0, -1.0, 3.0]])])
@pytest.mark.parametrize("gradients", [False, True])
def test_a_few_rows_at_a_time_give_the_whole_rooms_answer(make_model, monkeypatch, viewpoints, gradients):
    model, processor = make_model()
    rooms = [generate_room(seed).select(range(count)) for seed, count in ((0, 9), (1, 14))]
    batch = batch_of(processor, rooms, [TEXT, LONGER_TEXT] * 2) | {"viewpoints": viewpoints}
    with torch.set_grad_enabled(gradients):
        at_once = model(**batch)
        monkeypatch.setattr("modeling_cot3dref.structures.PAIRS_AT_ONCE", 3 * 14)
        in_blocks = model(**batch)
    torch.testing.assert_close(in_blocks.last_hidden_state, at_once.last_hidden_state)
    torch.testing.assert_close(in_blocks.logits, at_once.logits)
