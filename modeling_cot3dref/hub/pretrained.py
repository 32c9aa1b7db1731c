"""Opening other people's pretrained models."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError


def load_cached_first(auto_class: Any, name: str, **options: Any) -> Any:
    """`from_pretrained`, with no network call once the files are in the cache."""
    cached: dict[str, Any] = {"local_files_only": True}
    if auto_class.__name__.startswith("AutoModel"):
        options["use_kernels"] = False  # They would be downloaded once the model is on a GPU.
        cached["adapter_kwargs"] = dict(cached)  # Where peft is installed, the search for an adapter has its own.
    with suppress(OSError):
        return _load_whole(auto_class, name, **cached, **options)
    with naming_missing_model(name):
        return _load_whole(auto_class, name, **options)


@contextmanager
def naming_missing_model(name: str) -> Iterator[None]:
    """transformers says only that it could not connect."""
    try:
        yield
    except OSError as error:
        if not isinstance(error.__cause__, LocalEntryNotFoundError):
            raise
        raise OSError(
            f"{name}: this model is not in the cache, and the Hub cannot be reached; "
            f"run `hf download {name}` once with a connection"
        ) from error


def _load_whole(auto_class: Any, name: str, **options: Any) -> Any:
    loaded = auto_class.from_pretrained(name, trust_remote_code=False, **options)
    # From a model's config.json alone, transformers makes a tokenizer that knows no word, and does not say so.
    vocabularies = getattr(loaded, "vocab_files_names", {}).values()
    if vocabularies and not any(_is_on_disk(name, file) for file in ("tokenizer.json", *vocabularies)):
        raise OSError(f"{name}: its tokenizer's vocabulary is missing, and could not be downloaded")
    return loaded


def _is_on_disk(name: str, file: str) -> bool:
    return Path(name, file).is_file() if Path(name).is_dir() else isinstance(try_to_load_from_cache(name, file), str)
