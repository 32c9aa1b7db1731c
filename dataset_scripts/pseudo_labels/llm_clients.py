"""Two ways to ask a language model. Both are cheap to send to a worker process."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any, Protocol

from huggingface_hub import InferenceClient, constants
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import httpx

from modeling_cot3dref.errors import InputError
from modeling_cot3dref.hub.pretrained import load_cached_first

Messages = list[dict[str, str]]

# Its own variable, so that a key meant for one provider is never sent to another by accident.
API_KEY_VARIABLE = "COT3DREF_LLM_API_KEY"
NO_KEY = "none"  # Given no key, the client would send the user's Hub token.
LONGEST_WAIT = 600  # seconds
WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 504)
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?(/[\w./%~:+-]*)?", re.IGNORECASE | re.ASCII)


class ChatModel(Protocol):
    @property
    def name(self) -> str:
        """Tells this model's cached replies from another's."""

    def reply(self, messages: Messages, max_tokens: int) -> str: ...


@dataclass(frozen=True)
class LocalChatModel:
    """A causal language model with a chat template, by folder or Hub id. It decodes greedily, by default on a GPU."""

    name: str
    device: str | None = None

    def reply(self, messages: Messages, max_tokens: int) -> str:
        tokenizer, model = _load(self.name, self.device)
        inputs = tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        tokens = model.generate(**inputs.to(model.device), max_new_tokens=max_tokens, do_sample=False)
        return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)


@cache
def _load(name: str, device: str | None) -> tuple[Any, Any]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    device = device or ("cuda" if torch.cuda.is_available() else "cpu")
    try:
        tokenizer = load_cached_first(AutoTokenizer, name)
        model = load_cached_first(AutoModelForCausalLM, name, dtype=torch.float32 if device == "cpu" else "auto")
    except (OSError, ValueError) as error:
        raise InputError(f"{name}: is not a causal language model that can be loaded ({error!s:.200})") from error
    if not tokenizer.chat_template:
        raise InputError(f"{name}: has no chat template; choose an instruction-tuned model")
    return tokenizer, model.to(device).eval()


@dataclass(frozen=True)
class ChatEndpoint:
    """Any OpenAI-compatible server. `url` is what comes before `/chat/completions`, usually ending in `/v1`."""

    url: str
    model: str
    timeout: float = 60.0
    attempts: int = 4
    first_wait: float = 1.0  # Seconds; it doubles with each failure.
    _refused: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if "@" in self.url:
            raise InputError(f"the endpoint's address may not hold a password; set {API_KEY_VARIABLE}")
        if not _ADDRESS.fullmatch(self.url):
            raise InputError(f"{self.url}: the endpoint must look like http://host:port/v1 or https://host/v1")

    @property
    def name(self) -> str:
        return f"{self.model} at {self.url}"

    def reply(self, messages: Messages, max_tokens: int) -> str:
        """A setting that the server refuses by name is left out from then on."""
        settings = {"max_tokens": max_tokens, "temperature": 0}
        settings = {name: value for name, value in settings.items() if name not in self._refused}
        wait, cause = 0.0, ""
        for attempt in range(self.attempts):
            time.sleep(wait)
            wait = self.first_wait * 2**attempt
            try:
                return self._complete(messages, settings)
            except HfHubHTTPError as error:
                status, reason = error.response.status_code, self._reason(error)
                cause = f"status {status}" + f"; set {API_KEY_VARIABLE}" * (status in (401, 403)) + reason
                if status in (400, 422) and (named := {name for name in settings if name in reason}):
                    self._refused.update(named)
                    return self.reply(messages, max_tokens)
                if status not in WORTH_RETRYING:
                    raise InputError(f"{self.url}: refused the request with {cause}") from None
                if (wait := max(wait, _seconds(error.response.headers.get("Retry-After", "")))) > LONGEST_WAIT:
                    raise InputError(f"{self.url}: asks for a wait of {wait:,.0f} seconds, with {cause}") from None
            except (httpx.HTTPError, TimeoutError) as error:
                cause = str(error)
        raise InputError(f"{self.url}: no answer in {self.attempts} attempts ({cause})")

    def _complete(self, messages: Messages, settings: dict[str, Any]) -> str:
        # The client takes anything but a lower-case scheme for a model's name, and would ask the Hub.
        scheme, rest = self.url.rstrip("/").removesuffix("/chat/completions").split(":", 1)
        address = f"{scheme.lower()}:{rest}/chat/completions"
        with InferenceClient(address, api_key=_api_key() or NO_KEY, timeout=self.timeout) as client, _not_the_hub():
            try:
                return str(
                    client.chat_completion(messages, model=self.model, **settings).choices[0].message.content or ""
                )
            except HfHubHTTPError:  # Some are also a ValueError.
                raise
            except (ValueError, LookupError, TypeError, AttributeError) as error:
                raise InputError(f"{self.url}: the answer is not an OpenAI chat completion") from error

    @staticmethod
    def _reason(error: HfHubHTTPError) -> str:
        """The server's own words, without the key, which some repeat."""
        words = " ".join((error.server_message or error.response.text).split())
        words = words.replace(key, "...") if (key := _api_key()) else words
        return f"; it says: {''.join(filter(str.isprintable, words)):.300}" if words else ""


def _api_key() -> str:
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{API_KEY_VARIABLE} holds a line break or a character that no key has")
    return key


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    return mktime_tz(date) - time.time() if (date := parsedate_tz(retry_after)) else 0


@contextmanager
def _not_the_hub() -> Iterator[None]:
    """`HF_HUB_OFFLINE` would block the user's own server, and telemetry is none of that server's business."""
    before = constants.HF_HUB_OFFLINE, constants.HF_HUB_DISABLE_TELEMETRY
    constants.HF_HUB_OFFLINE, constants.HF_HUB_DISABLE_TELEMETRY = False, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE, constants.HF_HUB_DISABLE_TELEMETRY = before


def chat_model(model: str, url: str | None = None, device: str | None = None) -> ChatModel:
    """The model of that name on the server at `url` or, without one, on this machine's `device`."""
    return ChatEndpoint(url, model) if url else LocalChatModel(model, device)
