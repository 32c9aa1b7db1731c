"""The code that is saved with a model. The Hub runs flat folders only, so sub-packages are flattened on saving."""

import inspect
import os
import re
from pathlib import Path
from typing import Any, ClassVar

RELATIVE_IMPORT = re.compile(r"^( *from )(\.+)([\w.]+)(?= import )", re.MULTILINE)


class CarriesCode:
    """Saves its own module, and all that it imports, beside the settings or weights."""

    auto_class: ClassVar[str]

    def save_pretrained(self, save_directory: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:
        entry = Path(inspect.getfile(type(self)))
        save_flattened(entry, Path(save_directory))
        settings: Any = getattr(self, "config", self)
        own = {self.auto_class: f"{entry.stem}.{type(self).__name__}"}
        settings.auto_map = getattr(settings, "auto_map", {}) | own
        return super().save_pretrained(os.fspath(save_directory), *args, **kwargs)  # type: ignore[misc]

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """transformers would then copy the code too, and it cannot follow imports into sub-packages."""

    def _get_files_timestamps(self, working_dir: str | os.PathLike) -> dict[str, float]:
        """`push_to_hub=True` uploads what differs from these, and the code has been written by then."""
        timestamps = super()._get_files_timestamps(working_dir)  # type: ignore[misc]
        return {name: time for name, time in timestamps.items() if not name.endswith(".py")}


def save_flattened(entry: Path, folder: Path) -> None:
    """Write `entry` and the modules that it imports relatively. Beside it, `a/b.py` becomes `a_b.py`."""
    modules = [entry]

    def flat_name(module: Path) -> str:
        return "_".join(module.relative_to(entry.parent).with_suffix("").parts)

    def flat_import(found: re.Match) -> str:
        imported = module.parents[len(found[2]) - 1].joinpath(*found[3].split(".")).with_suffix(".py")
        if imported not in modules:
            modules.append(imported)
        return f"{found[1]}.{flat_name(imported)}"

    folder.mkdir(parents=True, exist_ok=True)
    for module in modules:
        source = RELATIVE_IMPORT.sub(flat_import, module.read_text(encoding="utf-8"))
        (folder / f"{flat_name(module)}.py").write_bytes(source.encode())


def is_instance(value: object, kind: type) -> bool:
    """Remote code is imported once for each entry file, so there may be several copies of `kind`."""
    return any(_origin(parent) == _origin(kind) for parent in type(value).__mro__)


def _origin(kind: type) -> tuple[str, str]:
    """The last word of the module's name, which flattening keeps, and the class's name."""
    return re.split(r"[._]", kind.__module__)[-1], kind.__name__
