from itertools import product

import torch
from hypothesis import given
from hypothesis import strategies as st

from modeling_cot3dref.grounding.chain.search import beam_search

OBJECTS = 3


@given(st.integers(0, 10_000))
def test_a_wide_beam_sums_the_target_over_every_chain(seed):
    generator = torch.Generator().manual_seed(seed)
    first, second, third = (torch.randn([OBJECTS] * depth, generator=generator).softmax(-1) for depth in (1, 2, 3))

    def decode(chains, steps):
        a, b = chains[0, :, 0], chains[0, :, 1]
        return torch.stack([first.expand(len(a), -1), second[a], third[a, b]], dim=1).log()[None, :, steps]

    found = beam_search(decode, torch.ones(1, 3, dtype=torch.bool), torch.full((1, 3), -1), OBJECTS**2)
    expected = sum(first[a] * second[a, b] * third[a, b] for a, b in product(range(OBJECTS), repeat=2))
    torch.testing.assert_close(found.log_probs[0, -1].exp(), expected)
    assert found.objects[0, -1] == expected.argmax()
