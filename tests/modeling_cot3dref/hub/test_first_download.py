"""A new user's cache is empty, and an interrupted download leaves it half full."""

import huggingface_hub
import pytest
from transformers import AutoConfig, AutoModel, AutoTokenizer

from cot3dref.cli import main
from modeling_cot3dref.hub.pretrained import load_cached_first
from tests.support.loopback_hub import Repo, loopback_hub

NAME = "tests/text-encoder"


@pytest.fixture
def repository(tiny_text_model, tmp_path, monkeypatch):
    with loopback_hub() as hub:
        settings = {"ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": False}
        for name, value in (settings | {"HF_HUB_DISABLE_XET": True}).items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        template = hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # This client keeps its first address.
        files = {path.name: path.read_bytes() for path in tiny_text_model.iterdir()}
        hub.repos["model", NAME] = Repo(private=False, files=files)
        yield hub.repos["model", NAME]


def test_a_tokenizer_is_downloaded_although_its_model_is_cached(repository):
    load_cached_first(AutoModel, NAME)
    assert load_cached_first(AutoTokenizer, NAME).tokenize("the bookshelf") == ["the", "book", "##shelf"]


def test_a_vocabulary_that_cannot_be_downloaded_is_an_error(repository):
    load_cached_first(AutoConfig, NAME)
    del repository.files["tokenizer.json"]
    with pytest.raises(OSError, match="vocabulary is missing"):
        load_cached_first(AutoTokenizer, NAME)


@pytest.mark.parametrize(
    ("model", "missing"), [("cot3dref-relational", "sentence-transformers/all-MiniLM-L6-v2"), ("org/mine", "org/mine")]
)
def test_offline_with_an_empty_cache_the_missing_model_is_named(repository, monkeypatch, capsys, model, missing):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert main(["ground", "example", "the chair", "--model", model]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"cot3dref: {missing}: this model is not in the cache")
