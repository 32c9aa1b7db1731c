"""What the configurations of all our models share: a format version, and a pipeline that travels with them."""

from inspect import get_annotations
from typing import Annotated, Any, ClassVar, NamedTuple, get_args, get_origin

from transformers import PreTrainedConfig
from transformers.pipelines import PIPELINE_REGISTRY

from ..errors import InputError
from .remote_code import CarriesCode


class Range(NamedTuple):
    """Annotates a setting's type with the values that it may take."""

    least: float
    most: float = 100_000


Count = Annotated[int, Range(1)]
CountOrZero = Annotated[int, Range(0)]
HeadCount = Annotated[int, Range(1), "divides hidden_size"]
Positive = Annotated[float, Range(0.001)]
NonNegative = Annotated[float, Range(0)]
Share = Annotated[float, Range(0, 1)]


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
            _check_range(name, getattr(self, name), kind)
            if kind == HeadCount and self.hidden_size % getattr(self, name):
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


def _check_range(name: str, value: Any, kind: Any) -> None:
    if get_origin(kind) is list:
        for item in value:
            _check_range(name, item, get_args(kind)[0])
    elif get_origin(kind) is Annotated:
        least, most = get_args(kind)[1]
        if not least <= value <= most:
            raise InputError(f"{name} is {value}, but must be from {least} to {most:,}")
