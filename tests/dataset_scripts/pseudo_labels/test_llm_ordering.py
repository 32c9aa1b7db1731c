"""Ordering by a language model, against a loopback server and a small local model."""

import json
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from cot3dref.cli import main
from dataset_scripts.loading import load_manifest, load_rows
from dataset_scripts.pseudo_labels import ChatEndpoint, LlmOrderer, LocalChatModel
from dataset_scripts.pseudo_labels.llm_clients import API_KEY_VARIABLE
from dataset_scripts.pseudo_labels.llm_ordering import read_order
from dataset_scripts.pseudo_labels.parsing import parse
from modeling_cot3dref.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

TEXT = "the chair at the desk under the window"
GRAPH = parse(TEXT, "chair")  # The relation graph's order is the window, then the desk: [2, 1].


class Handler(BaseHTTPRequestHandler):
    """Follows the server's `script` and repeats its end.

    A number is a status, bytes a body, text a reply, and a tuple a status with its reason and its headers.
    """

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
        step = self.server.script.pop(0) if len(self.server.script) > 1 else self.server.script[0]
        status, headers = step if isinstance(step, int) else 200, {}
        if isinstance(step, tuple):
            status, reason, headers = step
            step = json.dumps({"error": {"message": reason}}).encode()
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if isinstance(step, str):
            step = json.dumps({"choices": [{"message": {"role": "assistant", "content": step}}]}).encode()
        if isinstance(step, bytes):
            self.wfile.write(step)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def orderer(server, tmp_path):
    return lambda model="small": LlmOrderer(ChatEndpoint(server.url, model, first_wait=0), tmp_path)


@pytest.mark.parametrize(
    ("reply", "order"),
    [("3, 1, 2", [3, 1, 2]), ("Order: [2 -> 3 -> 1].", [2, 3, 1])]
    + [(reply, None) for reply in ("1, 2", "1, 2, 2", "1, 2, 3, 4", "0, 1, 2", "123", "", "the desk")],
)
def test_a_reply_is_valid_if_it_names_each_anchor_once(reply, order):
    assert read_order(reply, 3) == order


def test_the_request_holds_examples_the_sentence_and_only_our_own_key(server, orderer, monkeypatch):
    server.script = ["1, 2"]
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-provider")
    monkeypatch.setenv("HF_TOKEN", "hf_for_the_hub")
    assert orderer()(GRAPH) == [1, 2]
    monkeypatch.setenv(API_KEY_VARIABLE, "made-up")
    orderer("large")(GRAPH)
    first, second = server.requests
    assert (first["path"], first["model"], first["key"]) == ("/v1/chat/completions", "small", "Bearer none")
    assert second["key"] == "Bearer made-up"
    assert [turn["role"] for turn in first["messages"][:3]] == ["system", "user", "assistant"]
    assert (
        first["messages"][-1]["content"] == f"Sentence: {TEXT}\nTarget: chair\nLandmarks: 1 = the desk, 2 = the window"
    )


def test_a_reply_is_asked_for_once_unless_its_cache_file_is_damaged(server, orderer, tmp_path):
    server.script = ["1, 2", "2, 1"]
    assert orderer()(GRAPH) == orderer()(GRAPH) == [1, 2]
    next(tmp_path.glob("*/*.txt")).write_bytes(b"\xff1,")
    assert orderer()(GRAPH) == [2, 1]


def test_one_anchor_needs_no_request(server, orderer):
    assert (orderer()(parse("the chair at the desk", "chair")), server.requests) == ([1], [])


def test_a_busy_server_and_an_invalid_reply_are_tried_again(server, orderer):
    server.script = [429, 503, "the desk first", "1, 2"]
    assert orderer()(GRAPH) == [1, 2]
    assert server.requests[-1]["messages"][-2] == {"role": "assistant", "content": "the desk first"}


def test_a_setting_that_the_model_refuses_is_left_out_from_then_on(server):
    server.script = [(400, "'temperature' does not support 0 with this model", {}), "fine"]
    endpoint, messages = ChatEndpoint(server.url, "strict"), [{"role": "user", "content": "hello"}]
    assert [endpoint.reply(messages, 4) for _ in range(2)] == ["fine", "fine"]
    assert [(request.get("temperature"), request["max_tokens"]) for request in server.requests] == [
        (0, 4),
        (None, 4),
        (None, 4),
    ]


@pytest.mark.parametrize("as_date", [False, True])
def test_the_wait_that_the_server_asks_for_is_kept(server, orderer, monkeypatch, as_date):
    asked, waits = formatdate(time.time() + 40, usegmt=True) if as_date else "40", []
    server.script = [(429, "slow down", {"Retry-After": asked}), "1, 2"]
    monkeypatch.setattr(time, "sleep", waits.append)
    assert orderer()(GRAPH) == [1, 2]
    assert 30 < sum(waits) <= 40


def test_ones_own_server_is_reached_although_the_hub_is_offline(server, tmp_path, monkeypatch):
    server.script = ["1, 2"]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert LlmOrderer(ChatEndpoint(server.url.replace("/v1", "/api/"), "small"), tmp_path)(GRAPH) == [1, 2]
    assert (server.requests[0]["path"], constants.HF_HUB_OFFLINE) == ("/api/chat/completions", True)


def test_without_a_valid_reply_the_graph_decides_and_nothing_is_cached(server, orderer, tmp_path):
    server.script = ["1, 1"]
    order = orderer()
    assert (order(GRAPH), order.fallbacks, len(server.requests)) == ([2, 1], 1, 3)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("step", "message", "requests"),
    [
        (401, f"status 401; set {API_KEY_VARIABLE}", 1),
        (500, "no answer in 4 attempts", 4),
        (b"<html>", "not an OpenAI chat completion", 1),
        (b"{}", "not an OpenAI chat completion", 1),
        (b"[1]", "not an OpenAI chat completion", 1),
        ((404, "no model is named small", {}), "status 404; it says: .*no model is named small", 1),
        ((400, "the prompt is too long", {}), "the prompt is too long", 1),
        ((401, "made-up has expired", {}), r"\.\.\. has expired", 1),
        ((429, "over quota", {"Retry-After": "86400"}), "a wait of 86,400 seconds.*over quota", 1),
    ],
)
def test_a_failing_server_stops_the_run(server, orderer, monkeypatch, step, message, requests):
    monkeypatch.setenv(API_KEY_VARIABLE, "made-up")
    server.script = [step]
    with pytest.raises(InputError, match=message):
        orderer()(GRAPH)
    assert len(server.requests) == requests


def test_a_malformed_address_or_key_is_refused_without_repeating_a_secret(server, orderer, monkeypatch):
    for url in (server.url.removeprefix("http://"), server.url + " x", server.url.replace("//", "//me:secret@")):
        with pytest.raises(InputError, match="endpoint") as error:
            ChatEndpoint(url, "small")
        assert "secret" not in str(error.value)
    monkeypatch.setenv(API_KEY_VARIABLE, "two\nlines")
    with pytest.raises(InputError, match="line break"):
        orderer()(GRAPH)


def test_a_local_model_gives_a_valid_order(tmp_path):
    order = LlmOrderer(LocalChatModel("HuggingFaceTB/SmolLM2-135M-Instruct"), tmp_path, attempts=1)
    assert sorted(order(parse(f"{TEXT} by the door", "chair"))) == [1, 2, 3]
    assert order.fallbacks == 0


@pytest.fixture
def build(tmp_path):
    labels = ("chair", "desk", "window")
    objects = [f"{scan},{x},{label},{x},0,0.5,1,1,1\n" for scan in "abc" for x, label in enumerate(labels)]
    (tmp_path / "objects.csv").write_text("scan_id,object_id,label,cx,cy,cz,sx,sy,sz\n" + "".join(objects))
    (tmp_path / "rows.csv").write_text("scan_id,target_id,utterance\n" + "".join(f"{s},0,{TEXT}\n" for s in "abc"))
    shared = ["--scenes", tmp_path / "objects.csv", "--annotations", tmp_path / "rows.csv", "--out", tmp_path / "out"]
    shared += ["--llm-cache", tmp_path / "cache", "--workers", 2]
    return lambda *options: main(["build", "custom", *map(str, [*shared, *options])])


@pytest.mark.parametrize(
    ("reply", "path", "fallbacks"), [("1, 2", ["desk", "window", "chair"], 0), ("no", ["window", "desk", "chair"], 3)]
)
def test_a_build_stores_the_models_order_and_counts_its_failures(server, build, tmp_path, reply, path, fallbacks):
    server.script = [reply]
    assert build("--llm", "small", "--llm-url", server.url) == 0
    assert list(load_rows(tmp_path / "out", "train")["path"]) == [path] * 2
    assert load_manifest(tmp_path / "out").llm_fallbacks == fallbacks
    card = (tmp_path / "out" / "README.md").read_text()
    assert '"llm": "small"' in card and "127.0.0.1" not in card
    assert ("for want of a valid reply | 3 |" in card) == bool(fallbacks)


def test_options_that_would_have_no_effect_are_refused(server, build, tmp_path, capsys):
    assert build("--llm-url", server.url) == 2
    assert "need --llm" in capsys.readouterr().err
    assert build("--llm", "small", "--llm-url", server.url, "--anchors", "none") == 2
    assert "needs --anchors pseudo" in capsys.readouterr().err
    (tmp_path / "empty").mkdir()
    assert build("--llm", tmp_path / "empty") == 2
    assert "is not a causal language model" in capsys.readouterr().err
