"""Reading the authors' checkpoint: its tensors under our names, and the model that they describe."""

import pickle
import re
from pathlib import Path

import torch
from torch import Tensor
from transformers import BertConfig

from modeling_cot3dref import CoT3DRefConfig, CoT3DRefModel, InputError

# No answer depends on these: the language and distractor heads serve training losses alone.
UNUSED = re.compile(
    r"language_clf\.|language_trans\.|parallel_language_emedding\.|distractor_aux_head\."
    r"|language_encoder\.(pooler\.|embeddings\.position_ids)"
)
RENAMED = {
    r"^object_encoder\.encoder\.(\d)\.mlps\.0\.layer(\d)\.conv\.": r"object_encoder.stages.\1.linears.\2.",
    r"^object_encoder\.encoder\.(\d)\.mlps\.0\.layer(\d)\.bn\.bn\.": r"object_encoder.stages.\1.norms.\2.",
    r"^object_encoder\.fc\.": "object_encoder.output.",
    r"^language_encoder\.": "text_encoder.model.",
    r"^obj_feature_mapping\.": "backbone.object_mapping.",
    r"^box_feature_mapping\.": "backbone.box_mapping.",
    r"^refer_encoder\.": "backbone.",
    r"^parallel_embedding\.": "chain_head.parallel.",
    r"^object_language_clf_parallel\.": "chain_head.parallel.3.",
    r"^object_language_clf\.layers\.0\.": "chain_head.decoder.",
    r"^object_language_clf\.(\d)\.": r"chain_head.parallel.\1.",
    r"^fc_out\.": "chain_head.output.",
    r"\.self_attn\.": ".self_attention.",
    r"\.multihead_attn\.": ".word_attention.",
    r"\.out_proj\.": ".output.",
    r"\.linear1\.": ".mlp.0.",
    r"\.linear2\.": ".mlp.2.",
    r"\.norm1\.": ".norms.0.",
    r"\.norm2\.": ".norms.1.",
    r"\.norm3\.": ".norms.2.",
}
# Heads cannot be told from shapes.
TEXT_HEADS, FUSION_HEADS, CHAIN_HEADS = 12, 8, 16


def read_model(path: Path, class_names: list[str], class_token_ids: list[list[int]]) -> CoT3DRefModel:
    theirs = {name.removeprefix("module."): tensor for name, tensor in _read_tensors(path).items()}
    sources = {name: _renamed(name, tensor) for name, tensor in theirs.items() if not UNUSED.match(name)}
    weights = {name: tensor for parts in sources.values() for name, tensor in parts.items()}
    try:
        config = _config(weights, class_names, class_token_ids)
        with torch.device("meta"):
            model = CoT3DRefModel(config)
    except (LookupError, ValueError):
        raise InputError(f"{path}: is not a checkpoint of the authors' MVT, with or without the chain") from None

    expected = model.state_dict()
    for source, parts in sources.items():
        if any(name not in expected or expected[name].shape != tensor.shape for name, tensor in parts.items()):
            raise InputError(f"{path}: {source} does not fit the authors' default model; other variants are not read")
        if not theirs[source].isfinite().all():
            raise InputError(f"{path}: {source} holds numbers that are not finite")
    if missing := expected.keys() - weights.keys():
        raise InputError(f"{path}: has no weight for {min(missing)}; only the authors' default model is read")
    model.load_state_dict(
        {name: weights[name].to(like.dtype, copy=True) for name, like in expected.items()}, assign=True
    )
    return model


def _read_tensors(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
        except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, ValueError, OSError):
            raise InputError(
                f"{path}: is cut off, is not a PyTorch checkpoint, or holds pickled code, which is never run"
            ) from None
    tensors = content.get("model", content) if isinstance(content, dict) else None
    if not isinstance(tensors, dict) or not all(isinstance(k, str) and torch.is_tensor(v) for k, v in tensors.items()):
        raise InputError(f"{path}: holds no model's weights")
    return tensors


def _renamed(name: str, tensor: Tensor) -> dict[str, Tensor]:
    for pattern, replacement in RENAMED.items():
        name = re.sub(pattern, replacement, name)
    if "in_proj_" in name:
        width = len(tensor) // 3
        return {
            name.replace("in_proj_", "query."): tensor[:width],
            name.replace("in_proj_", "key_value."): tensor[width:],
        }
    return {name: tensor.flatten(1) if tensor.ndim == 4 else tensor}


def _config(weights: dict[str, Tensor], class_names: list[str], class_token_ids: list[list[int]]) -> CoT3DRefConfig:
    def outputs(layer: str) -> int:
        return weights[f"{layer}.weight"].shape[0]

    def depth(layers: str) -> int:
        return len({name.removeprefix(layers).split(".")[0] for name in weights if name.startswith(layers)})

    width, steps = outputs("backbone.object_mapping.0"), outputs("chain_head.parallel.3")
    text_config = BertConfig(
        vocab_size=outputs("text_encoder.model.embeddings.word_embeddings"),
        hidden_size=width,
        num_hidden_layers=depth("text_encoder.model.encoder.layer."),
        num_attention_heads=TEXT_HEADS,
        intermediate_size=outputs("text_encoder.model.encoder.layer.0.intermediate.dense"),
    )
    return CoT3DRefConfig(
        object_encoder="points",
        backbone="mvt",
        chain_head="released",
        text_config=text_config,
        text_model_name="google-bert/bert-base-uncased",
        freeze_text_encoder=False,
        name_pooling="cls",
        name_matching=False,
        hidden_size=width,
        num_layers=depth("backbone.layers."),
        num_heads=FUSION_HEADS,
        intermediate_size=outputs("backbone.layers.0.mlp.0"),
        fast_fusion=True,
        point_widths=[[outputs(f"object_encoder.stages.{i}.linears.{j}") for j in range(3)] for i in range(3)],
        chain_length=steps,
        chain_num_heads=CHAIN_HEADS,
        chain_intermediate_size=outputs("chain_head.decoder.mlp.0") if steps > 1 else width,
        chain_geometry=False,
        class_names=class_names,
        class_token_ids=class_token_ids,
        text_class_weight=0.0,
        distractor_weight=0.0,
        found_threshold=0.0,
    )
