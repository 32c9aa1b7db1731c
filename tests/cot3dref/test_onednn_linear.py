"""Going through oneDNN changes answers by rounding alone."""

from copy import deepcopy

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from cot3dref import onednn_linear


@given(st.lists(st.integers(1, 9), max_size=3), st.booleans())
def test_onednn_gives_the_exact_product_for_any_shape(shape, has_bias):
    torch.manual_seed(0)
    layer, states = nn.Linear(5, 3, has_bias), torch.randn(5, *shape).movedim(0, -1)
    exact = states.double() @ layer.weight.double().T + (layer.bias if has_bias else 0)
    onednn_linear.use_onednn(layer)
    with pytest.MonkeyPatch.context() as patch, torch.no_grad():
        patch.setattr(onednn_linear, "LEAST_MULTIPLICATIONS", 0)
        torch.testing.assert_close(layer(states), exact.float())


def test_a_frozen_weight_may_still_be_changed_and_copied():
    layer, states = nn.Linear(256, 256, bias=False).requires_grad_(False), torch.eye(256)
    onednn_linear.use_onednn(layer)
    with torch.no_grad():
        assert torch.equal(layer(states), layer.weight.T)
        layer.load_state_dict({"weight": 2 * states})
        assert torch.equal(layer(states), 2 * states)
        assert torch.equal(deepcopy(layer)(states), 2 * states)


def test_a_large_product_still_has_gradients_and_follows_autocast():
    layer, states = nn.Linear(256, 256), torch.ones(64, 256)
    onednn_linear.use_onednn(layer)
    layer(states).sum().backward()
    assert (layer.weight.grad == 64).all()
    with torch.no_grad(), torch.autocast("cpu"):
        assert layer(states).dtype == torch.bfloat16
