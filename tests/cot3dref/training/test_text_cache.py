import numpy as np
import pytest
import torch
from transformers import AutoModel

from cot3dref.training.processes import start_accelerator
from cot3dref.training.text_cache import TextCache
from modeling_cot3dref import InputError

FIRST, SECOND, THIRD = (np.array(ids, np.int32) for ids in ([2, 5, 6, 3], [2, 7, 3], [2, 8, 9, 10, 3]))


@pytest.fixture
def cache_of(tiny_text_model, tmp_path):
    encoder, accelerator = AutoModel.from_pretrained(tiny_text_model).eval(), start_accelerator("no", tmp_path)
    encoded = []
    encoder.embeddings.word_embeddings.register_forward_pre_hook(lambda _, inputs: encoded.extend(inputs[0].tolist()))
    return lambda *texts: TextCache(texts, encoder, tmp_path / "cache", accelerator), encoder, encoded


def test_a_change_of_data_encodes_only_the_new_sentences(cache_of):
    make, encoder, encoded = cache_of
    make(FIRST, SECOND)
    encoded.clear()
    cache = make(THIRD, SECOND, FIRST)
    assert encoded == [THIRD.tolist()]
    for states, text in zip(cache.states([2, 0, 1]), (FIRST, THIRD, SECOND), strict=True):
        expected = encoder(torch.from_numpy(text)[None]).last_hidden_state[0]
        torch.testing.assert_close(states[: len(text)], expected, atol=5e-3, rtol=0)
        assert not states[len(text) :].any()


@pytest.mark.parametrize("kept", [0, 20, -10])
def test_a_cut_off_shard_is_named(cache_of, kept):
    (path,) = cache_of[0](FIRST, SECOND).paths
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=f"{path.name}: is cut off"):
        cache_of[0](FIRST, SECOND).states([0, 1])
