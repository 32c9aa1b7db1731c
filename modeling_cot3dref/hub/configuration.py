"""What the configurations of all our models share: a format version, and a pipeline that travels with them."""

from inspect import get_annotations
from typing import Any, ClassVar, get_origin

from transformers import PreTrainedConfig
from transformers.pipelines import PIPELINE_REGISTRY

from ..errors import InputError
from .remote_code import CarriesCode

MAY_BE_ZERO = ("num_word_layers", "image_feature_size", "depths", "dropout", "weight", "bonus", "threshold")
SMALLEST_SETTING, LARGEST_SETTING = 0.001, 100_000


class TaskConfig(CarriesCode, PreTrainedConfig):
    """A subclass declares `format_version`, whose default is the newest that it reads."""

    auto_class: ClassVar[str] = "AutoConfig"
    task: ClassVar[str]
    pipeline_path: ClassVar[str]

    def __post_init__(self, **kwargs: Any) -> None:
        newest = type(self).format_version
        if self.format_version > newest:
            raise InputError(
                f"the model is in format {self.format_version}, and this release reads up to {newest}; upgrade cot3dref"
            )
        super().__post_init__(**kwargs)
        for name, kind in self.setting_types().items():
            if kind in (int, float):
                _check_range(name, getattr(self, name), is_whole=kind is int)
            elif kind == list[int]:
                for value in getattr(self, name):
                    _check_range(name, value, is_whole=True)
            if name.endswith("num_heads") and self.hidden_size % getattr(self, name):
                raise InputError(f"hidden_size is {self.hidden_size}, but must be a multiple of {name}")

    @property
    def custom_pipelines(self) -> dict[str, Any]:
        """Where this names our task, `pipeline` insists on `trust_remote_code`, even if the task is registered."""
        return {} if self.task in PIPELINE_REGISTRY.get_supported_tasks() else self._remote_pipelines()

    @custom_pipelines.setter
    def custom_pipelines(self, _: Any) -> None:
        """Loading and saving both set it, always to the same."""

    def to_diff_dict(self) -> dict[str, Any]:
        return super().to_diff_dict() | {"custom_pipelines": self._remote_pipelines()}

    def _remote_pipelines(self) -> dict[str, Any]:
        return {self.task: {"impl": self.pipeline_path, "pt": ["AutoModel"]}}

    @classmethod
    def setting_types(cls) -> dict[str, Any]:
        """Our own settings, without nested configurations and those that every transformers model has."""
        return {
            name: kind
            for name, kind in get_annotations(cls).items()
            if not name.endswith("_config") and ClassVar not in (kind, get_origin(kind))
        }


def _check_range(name: str, value: float, is_whole: bool) -> None:
    least = 0 if name.endswith(MAY_BE_ZERO) else 1 if is_whole else SMALLEST_SETTING
    most = 1 if name.endswith("dropout") else LARGEST_SETTING
    if not least <= value <= most:
        raise InputError(f"{name} is {value}, but must be from {least} to {most:,}")
