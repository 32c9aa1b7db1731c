"""The settings of a segmentation recipe."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field as Bounded
from pydantic import NonNegativeInt, PositiveInt

from cot3dref.training.settings import LoadingSettings, Recipe, Settings, Share


@dataclass
class ScanSettings(LoadingSettings):
    """Attributes:
    max_classes: The commonest labels, which are learned. The others are learned as `object`.
    max_points: Drawn from a scan for one step.
    fewest_scans: The scans of a smaller dataset are repeated until an epoch has about this many.
    """

    max_classes: PositiveInt = 64
    max_points: Annotated[int, Bounded(ge=32)] = 16_000
    fewest_scans: NonNegativeInt = 0


@dataclass
class ScanAugmentSettings(Settings):
    """Every scan may be mirrored and given quarter turns.

    Attributes:
        any_turn: The share of scans that are turned by any angle.
        stretch, tint: The most that each axis and each colour channel is scaled by, up or down.
    """

    any_turn: Share = 0.5
    stretch: Annotated[float, Bounded(ge=0, le=0.5)] = 0.1
    tint: Share = 0.1


@dataclass
class SegmentationRecipe(Recipe):
    data: ScanSettings = field(default_factory=ScanSettings)
    augment: ScanAugmentSettings = field(default_factory=ScanAugmentSettings)
