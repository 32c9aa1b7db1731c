"""Two ways to ask a language model. Both are cheap to send to a worker process."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.hub.pretrained import load_cached_first

Messages = list[dict[str, str]]

# Its own variable, so that a key meant for one provider is never sent to another by accident.
API_KEY_VARIABLE = "COT3DREF_LLM_API_KEY"
MAX_REPLY_BYTES = 2**20
WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 504)
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./%~:+-]*)?", re.IGNORECASE | re.ASCII)


class ChatModel(Protocol):
    @property
    def name(self) -> str:
        """Tells this model's cached replies from another's."""

    def reply(self, messages: Messages, max_tokens: int) -> str: ...


@dataclass(frozen=True)
class LocalChatModel:
    """A causal language model with a chat template, by folder or Hub id. It decodes greedily."""

    name: str

    def reply(self, messages: Messages, max_tokens: int) -> str:
        tokenizer, model = _load(self.name)
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        tokens = model.generate(**inputs.to(model.device), max_new_tokens=max_tokens, do_sample=False)
        return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


@cache
def _load(name: str) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    on_gpu = torch.cuda.is_available()
    try:
        tokenizer = load_cached_first(AutoTokenizer, name)
        model = load_cached_first(AutoModelForCausalLM, name, dtype="auto" if on_gpu else torch.float32)
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: is not a causal language model that can be loaded ({error!s:.200})") from error
    if not tokenizer.chat_template:
        raise InputError(f"{name}: has no chat template; choose an instruction-tuned model")
    return tokenizer, model.to("cuda" if on_gpu else "cpu").eval()


@dataclass(frozen=True)
class ChatEndpoint:
    """Any OpenAI-compatible server. `url` is what comes before `/chat/completions`, usually ending in `/v1`."""

    url: str
    model: str
    timeout: float = 60.0
    attempts: int = 4
    first_wait: float = 1.0  # Seconds; it doubles with each failure.

    def __post_init__(self) -> None:
        if "@" in self.url:
            raise InputError(f"the endpoint's address may not hold a password; set {API_KEY_VARIABLE}")
        if not _ADDRESS.fullmatch(self.url):
            raise InputError(f"{self.url}: the endpoint must look like http://host:port/v1 or https://host/v1")

    @property
    def name(self) -> str:
        return f"{self.model} at {self.url}"

    def reply(self, messages: Messages, max_tokens: int) -> str:
        body = self._post({"model": self.model, "messages": messages, "max_tokens": max_tokens, "temperature": 0})
        try:
            return str(json.loads(body)["choices"][0]["message"]["content"] or "")
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{self.url}: the answer is not an OpenAI chat completion") from error

    def _post(self, payload: dict[str, Any]) -> bytes:
        address = self.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        request = urllib.request.Request(address, json.dumps(payload).encode(), {"Content-Type": "application/json"})
        if key := os.environ.get(API_KEY_VARIABLE, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{API_KEY_VARIABLE} holds a line break or a character that no key has")
            request.add_unredirected_header("Authorization", f"Bearer {key}")
        cause = ""
        for attempt in range(self.attempts):
            time.sleep(self.first_wait * 2 ** (attempt - 1) if attempt else 0)
            try:
                with urllib.request.urlopen(request, timeout=self.timeout) as response:
                    return response.read(MAX_REPLY_BYTES)
            except urllib.error.HTTPError as error:
                error.close()
                cause = f"status {error.code}"
                if error.code not in WORTH_RETRYING:
                    hint = f"; set {API_KEY_VARIABLE}" if error.code in (401, 403) else ""
                    raise InputError(f"{self.url}: refused the request with {cause}{hint}") from error
            except (OSError, http.client.HTTPException) as error:
                cause = str(error)
        raise InputError(f"{self.url}: no answer in {self.attempts} attempts ({cause})")


def chat_model(model: str, url: str | None = None) -> ChatModel:
    """The model of that name on the server at `url` or, without one, on this machine."""
    return ChatEndpoint(url, model) if url else LocalChatModel(model)
