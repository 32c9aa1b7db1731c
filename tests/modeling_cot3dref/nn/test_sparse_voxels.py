"""The sparse layers against PyTorch's dense convolutions."""

import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from modeling_cot3dref.nn import sparse_voxels
from modeling_cot3dref.nn.sparse_voxels import Downsample, SparseConvolution, Upsample, build_grids

SIDE = 6
clouds = given(seed=st.integers(0, 10_000), share=st.floats(0.02, 1))


def occupy(seed, share):
    """Two clouds, as a dense mask (2, X, Y, Z), its coarse one, and the grids of their voxels in the same order."""
    torch.manual_seed(seed)
    mask = torch.rand(2, SIDE, SIDE, SIDE) < share
    mask[:, 0, 0, 0] = mask[:, -1, -1, -1] = True
    places = mask.nonzero()
    return mask, functional.max_pool3d(mask.float(), 2).bool(), build_grids(places[:, 1:], places[:, 0], 2)


def both_forms(mask, grid, channels):
    """The same random features, as rows and as a dense volume (2, C, X, Y, Z)."""
    rows = torch.randn(grid.size, channels, requires_grad=True)
    volume = torch.zeros(*mask.shape, channels).index_put((mask,), rows[: mask.sum()])
    return rows, volume.permute(0, 4, 1, 2, 3)


def assert_same_with_gradients(sparse, dense, mask, inputs):
    sparse, dense = sparse[: mask.sum()], dense.permute(0, 2, 3, 4, 1)[mask]
    torch.testing.assert_close(sparse, dense, atol=1e-4, rtol=1e-4)
    upstream = torch.randn_like(dense)
    gradients = [torch.autograd.grad(output, inputs, upstream) for output in (sparse, dense)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


@clouds
def test_convolution_equals_the_dense_one_at_occupied_voxels(seed, share):
    mask, _, (grid, _) = occupy(seed, share)
    layer, (rows, volume) = SparseConvolution(3, 5), both_forms(mask, grid, 3)
    dense = functional.conv3d(volume, layer.weight.view(5, 3, 3, 3, 3).permute(0, 4, 1, 2, 3), padding=1)
    assert_same_with_gradients(layer(rows, grid), dense, mask, [rows, layer.weight])


def test_convolution_is_the_same_a_few_rows_at_a_time(monkeypatch):
    monkeypatch.setattr(sparse_voxels, "CPU_ROWS_AT_ONCE", 7)
    test_convolution_equals_the_dense_one_at_occupied_voxels.hypothesis.inner_test(0, 0.5)


@clouds
def test_downsampling_equals_a_strided_convolution(seed, share):
    mask, coarse_mask, (fine, coarse) = occupy(seed, share)
    layer, (rows, volume) = Downsample(3, 5), both_forms(mask, fine, 3)
    dense = functional.conv3d(volume, layer.weight.view(5, 2, 2, 2, 3).permute(0, 4, 1, 2, 3), layer.bias, stride=2)
    assert_same_with_gradients(layer(rows, coarse), dense, coarse_mask, [rows, layer.weight])


@clouds
def test_upsampling_equals_a_transposed_convolution(seed, share):
    mask, coarse_mask, (fine, coarse) = occupy(seed, share)
    layer, (rows, volume) = Upsample(5, 3), both_forms(coarse_mask, coarse, 5)
    torch.nn.init.zeros_(layer.bias)
    dense = functional.conv_transpose3d(volume, layer.weight.view(2, 2, 2, 3, 5).permute(4, 3, 0, 1, 2), stride=2)
    assert_same_with_gradients(layer(rows, coarse, fine), dense, mask, [rows, layer.weight])
