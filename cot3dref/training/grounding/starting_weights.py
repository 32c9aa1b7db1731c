"""Starting a grounder from another one, which may have fewer parts and other classes."""

from collections.abc import Iterable

import torch

from cot3dref.loading import load_model
from cot3dref.training.grounding.settings import GroundingRecipe
from cot3dref.training.model_setup import SET_BY_TRAINING, commonest_classes, model_config
from modeling_cot3dref import GROUNDING, CoT3DRefModel, InputError, Scene
from modeling_cot3dref.grounding.label_inputs import name_pieces

# The weights of a model would mean nothing under other values of these.
FIXED_SETTINGS = (
    "object_encoder backbone hidden_size num_heads intermediate_size chain_length chain_num_heads "
    "chain_intermediate_size text_model_name name_pooling point_widths"
)


class StartingModel:
    """Its settings hold where the recipe names none."""

    def __init__(self, name: str, recipe: GroundingRecipe) -> None:
        self._model, self.processor = load_model(name, GROUNDING)
        old = self._model.config
        kept = {setting: getattr(old, setting) for setting in old.setting_types().keys() - SET_BY_TRAINING}
        self.config = model_config(recipe, **kept)
        for setting in FIXED_SETTINGS.split():
            if (wanted := getattr(self.config, setting)) != kept[setting]:
                raise InputError(f"{name}: its {setting} is {kept[setting]}, so the recipe cannot make that {wanted}")
        # Its temperature and threshold were fitted to scores that new heads would change.
        self.is_calibrated = self.config.verification == old.verification
        self.processor.scene_context = self.config.scene_context
        self._most_classes = recipe.data.max_classes

    def model_for(self, train_scenes: Iterable[Scene]) -> CoT3DRefModel:
        """It knows its old classes and the commonest new ones. Inputs that a layer gains start without effect."""
        config, tokenizer = self.config, self.processor.tokenizer
        # New classes come last, since some layers have a row for each.
        names = [*self._model.config.class_names, *commonest_classes(train_scenes, self._most_classes)]
        config.class_names = list(dict.fromkeys(names))
        config.class_token_ids = [list(name_pieces(tokenizer, name)) for name in config.class_names]
        model = CoT3DRefModel.from_text_model(config, self._model.text_encoder.model)
        old_weights = self._model.state_dict()
        with torch.no_grad():
            for name, weight in model.state_dict().items():
                if name in old_weights and not name.startswith("text_encoder."):
                    shared = tuple(map(slice, map(min, weight.shape, old_weights[name].shape)))
                    weight.zero_()[shared] = old_weights[name][shared]
        return model
