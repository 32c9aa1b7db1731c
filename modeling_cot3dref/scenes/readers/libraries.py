"""Libraries that only some formats need."""

from importlib import import_module
from pathlib import Path
from typing import Any

from ...errors import InputError


def library(module: str, requirement: str, path: Path) -> Any:
    """By name, since transformers demands every module that an import statement of remote code names."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(f'{path}: reading it needs {module}; run: pip install "{requirement}"') from None
