"""Once pretrained models are cached, nothing opens a connection or looks up a name."""

import socket

import huggingface_hub
import numpy as np
import pytest
from transformers import ByT5Tokenizer, GPT2Config, GPT2LMHeadModel, T5Config, T5ForConditionalGeneration

import cot3dref
from cot3dref import cli
from cot3dref.training import launch
from dataset_scripts.augment_paraphrase import Seq2SeqRewriter
from dataset_scripts.loading import load_rows
from dataset_scripts.pseudo_labels import name_matching
from dataset_scripts.pseudo_labels.llm_clients import LocalChatModel
from dataset_scripts.synthetic import generate_room

REVISION = "0" * 40


class NetworkCall(BaseException):
    """No library takes this for a lost connection and carries on."""


@pytest.fixture(scope="module")
def text_encoder():
    return cot3dref.load_pipeline().model.config.text_model_name


@pytest.fixture(autouse=True)
def calls(text_encoder, monkeypatch):
    def refuse(*arguments, **_):
        made.append(arguments)
        raise NetworkCall(arguments)

    made = []
    huggingface_hub.close_session()  # A kept connection would need no new one.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield made
    assert not made  # Other threads' calls too.


def run(*arguments):
    assert cli.main(list(map(str, arguments))) == 0


def test_a_call_through_the_hubs_client_would_be_noticed(calls):
    with socket.socket() as server, pytest.raises(NetworkCall):
        server.bind(("127.0.0.1", 0))
        huggingface_hub.get_session().get(f"http://127.0.0.1:{server.getsockname()[1]}")
    calls.clear()


def test_export_ground_and_evaluate(tiny_dataset, tmp_path):
    run("export", tmp_path / "model")
    run("ground", "example", "the chair by the desk", "--html", tmp_path / "page.html")
    run("evaluate", "--dataset", tiny_dataset, "--model", tmp_path / "model")


def test_segment_index_and_locate(tmp_path):
    np.savez(tmp_path / "scan.npz", xyz=generate_room(0, points_per_object=64).points)
    run("segment", tmp_path / "scan.npz", "--out", tmp_path / "objects.csv")
    run("index", tmp_path / "scan.npz", "--out", tmp_path / "map.index")
    run("locate", tmp_path / "map.index", "north of a wall")


def test_building_with_pseudo_labels(tmp_path):
    objects = "".join(f"a,{x},{label},{x},0,0.5,1,1,1\n" for x, label in enumerate(("chair", "desk")))
    (tmp_path / "objects.csv").write_text("scan_id,object_id,label,cx,cy,cz,sx,sy,sz\n" + objects)
    (tmp_path / "rows.csv").write_text("scan_id,target_id,utterance\na,0,the chair next to the piano\n")
    name_matching._load_minilm.cache_clear()
    inputs = "--annotations", tmp_path / "rows.csv", "--scenes", tmp_path / "objects.csv"
    run("build", "custom", *inputs, "--workers", 1, "--out", tmp_path / "out")
    assert name_matching._load_minilm.cache_info().currsize == 1  # No label is "piano", so it was embedded.
    assert len(load_rows(tmp_path / "out", "train")) == 1


def test_training(text_encoder, tiny_dataset, tiny_settings, tmp_path):
    settings = [*tiny_settings, f"model.text_model_name={text_encoder}", "text_layers=1"]
    paths = ["--dataset", str(tiny_dataset), "--output-dir", str(tmp_path / "run")]
    assert launch.main(["--recipe", "relational", *paths, "--set", *settings]) == 0


@pytest.fixture
def cache_as(tmp_path, monkeypatch):
    def cache(name, *parts):
        repository = tmp_path / f"models--{name.replace('/', '--')}"
        for part in parts:
            part.save_pretrained(repository / "snapshots" / REVISION)
        (repository / "refs").mkdir()
        (repository / "refs" / "main").write_text(REVISION)
        return name

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return cache


def test_a_cached_paraphraser(cache_as):
    config = T5Config(vocab_size=384, d_model=8, d_kv=4, d_ff=8, num_layers=1, num_heads=1, decoder_start_token_id=0)
    name = cache_as("tests/paraphraser", T5ForConditionalGeneration(config), ByT5Tokenizer())
    assert len(Seq2SeqRewriter(name, "{}", samples=2)(["the lamp"])[0]) == 2


def test_a_cached_language_model(cache_as):
    model = GPT2LMHeadModel(GPT2Config(vocab_size=384, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=1))
    name = cache_as("tests/chat", model, ByT5Tokenizer(chat_template="{{ messages[0].content }}"))
    assert isinstance(LocalChatModel(name).reply([{"role": "user", "content": "the lamp"}], 2), str)
