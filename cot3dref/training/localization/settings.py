"""The settings of a localization recipe."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from pydantic import PositiveInt

from cot3dref.training.settings import Recipe, Settings, Share


@dataclass
class HintAugmentSettings(Settings):
    """The share of training descriptions that get each change. `docs/localization.md` describes them."""

    symmetry: Share = 1.0
    reword: Share = 0.0
    fewer_hints: Share = 0.0


@dataclass
class LocalizationRecipe(Recipe):
    """Its own settings are the fine stage's.

    Attributes:
        rival_cells: How many of the cells that a description retrieves the re-ranker must tell from its own.
        extractor: The first stage. It is a segmentation recipe, so it shares only the seed and the precision.
        coarse: The second stage.
    """

    stage_rules: ClassVar = {"extractor": {"task": "segmentation"}, "coarse": {}}

    rival_cells: PositiveInt = 3
    augment: HintAugmentSettings = field(default_factory=HintAugmentSettings)
    extractor: Any = field(default_factory=dict)
    coarse: Any = field(default_factory=dict)
