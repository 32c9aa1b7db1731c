"""A backbone that a user wrote, as code that is saved with the model and loaded from there."""

import ast
import inspect
import os
import symtable
import sys
import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig
from transformers.dynamic_module_utils import get_class_from_dynamic_module

AUTO_NAME, MODULE = "Backbone", "own_backbone"
PACKAGE = "modeling_cot3dref"
HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")
DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign, ast.Try)


def load_backbone(model: str | os.PathLike, options: Mapping[str, Any]) -> Any:
    """Run the backbone's code in a model's folder or Hub repository, and return its class; None if it has none."""
    hub_options = {name: options[name] for name in HUB_OPTIONS if name in options}
    reference = PreTrainedConfig.get_config_dict(model, **hub_options)[0].get("auto_map", {}).get(AUTO_NAME)
    return get_class_from_dynamic_module(reference, model, **hub_options) if reference else None


def save_backbone(kind: type, folder: Path) -> dict[str, str]:
    """Write the class beside the model's flattened code, and return its entry in `auto_map`.

    Only the definitions that it uses come along, so its file may be a training script too.
    """
    module = sys.modules.get(kind.__module__)
    try:
        source = inspect.getsource(module) if module else ""
    except (OSError, TypeError):
        source = ""
    statements = [statement for statement in ast.parse(source).body if isinstance(statement, DEFINITIONS)]
    if not any(isinstance(found, ast.ClassDef) and found.name == kind.__qualname__ for found in statements):
        advice = "define it at the top level of a .py file, or register it wherever the model is loaded"
        warnings.warn(f"the code of {kind.__name__} was not saved with the model; {advice}", stacklevel=3)
        return {}
    lines = source.split("\n")
    parts: list[str] = []
    for statement in _used_by(kind.__name__, statements):
        first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
        if isinstance(statement, ast.ImportFrom):
            parts += _flat_imports(statement, getattr(module, "__package__", ""), folder)
        else:
            gap = ["", ""] * isinstance(statement, ast.FunctionDef | ast.ClassDef)
            parts += [*gap, *lines[first - 1 : statement.end_lineno]]
    (folder / f"{MODULE}.py").write_bytes("\n".join([*parts, ""]).encode())
    return {AUTO_NAME: f"{MODULE}.{kind.__name__}"}


def _used_by(name: str, statements: list[Any]) -> list[Any]:
    """The statements that define `name` and, in turn, each global name that those read."""
    tables = {statement: symtable.symtable(ast.unparse(statement), "", "exec") for statement in statements}
    wanted = {name, "annotations"}
    kept: set[Any] = set()
    while found := [
        statement
        for statement in tables.keys() - kept
        if any(symbol.is_local() and symbol.get_name() in wanted for symbol in tables[statement].get_symbols())
        or (isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*")
    ]:
        kept.update(found)
        wanted.update(read for statement in found for read in _globals_read(tables[statement]))
    return [statement for statement in statements if statement in kept]


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() and symbol.is_referenced())
    for child in table.get_children():
        yield from _globals_read(child)


def _flat_imports(statement: ast.ImportFrom, package: str | None, folder: Path) -> Iterator[str]:
    """Our modules are imported from their copies in `folder`, so that the model needs no installed package."""
    module = resolve_name("." * statement.level + (statement.module or ""), package)
    is_saved_code = statement.level == 1 and str(package).startswith("transformers_modules")
    for alias in statement.names:
        if module == PACKAGE:  # Its `__init__` is not saved.
            home = getattr(getattr(import_module(module), alias.name, None), "__module__", module)
        else:
            home = f"{PACKAGE}.{statement.module}" if is_saved_code else module
        flat = home.removeprefix(f"{PACKAGE}.").replace(".", "_")
        is_there = home.startswith(f"{PACKAGE}.") and (folder / f"{flat}.py").is_file()
        yield f"from {'.' + flat if is_there else module} import {ast.unparse(alias)}"
