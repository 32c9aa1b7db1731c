"""Opening other people's pretrained models."""

from typing import Any


def load_cached_first(auto_class: Any, name: str, **options: Any) -> Any:
    """`from_pretrained`, with no network call once the files are in the cache."""
    try:
        return auto_class.from_pretrained(name, local_files_only=True, trust_remote_code=False, **options)
    except OSError:
        return auto_class.from_pretrained(name, trust_remote_code=False, **options)
