"""The pretrained encoder, for sentences and for the names of labels and classes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, PreTrainedModel

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.padding import MASKED
from ...nn.text_packing import PackedPieces, encode_packed, pack_pieces
from ...structures import Words
from ..fingerprint import Fingerprint
from ..name_matching import unit

MAX_CACHED_NAMES = 20_000


@dataclass
class NameCache:
    """What the encoder made of names while it had this fingerprint."""

    fingerprint: Fingerprint
    names: dict[tuple[int, ...], Tensor] = field(default_factory=dict)
    classes: Tensor | None = None


class TextEncoder(nn.Module):
    """It counts as frozen while none of its weights, nor any adapter on it, asks for a gradient."""

    def __init__(self, config: CoT3DRefConfig, model: PreTrainedModel | None = None) -> None:
        super().__init__()
        self.name_pooling = config.name_pooling
        self.class_token_ids = config.class_token_ids
        self.model = AutoModel.from_config(config.text_config) if model is None else model
        self.model.pooler = None  # No output depends on it, so it would never get a gradient.
        self.model.requires_grad_(not config.freeze_text_encoder).train(not config.freeze_text_encoder)
        self._is_bert = self.model.config.model_type == "bert"
        self._cache: NameCache | None = None
        self._class_pieces: PackedPieces | None = None

    def forward(self, input_ids: Tensor, attention_mask: Tensor, states: Tensor | None = None) -> Words:
        """`input_ids` and `attention_mask` are (B, T). `states` (B, T, E) stands in for running the encoder."""
        with torch.set_grad_enabled(self._needs_gradients()):
            if states is None and self._packs():
                states = encode_packed(self.model, pack_pieces(input_ids, attention_mask))
            elif states is None:
                states = self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
            pieces = self._embed_pieces(input_ids)
        return Words(states, pieces, (attention_mask == 0) * MASKED, input_ids)

    def encode_names(self, names: Sequence[Sequence[int]]) -> Tensor:
        """K names as word pieces -> (K, 3, E): the pooled encoding, the mean piece, and the last piece (the noun)."""
        keys = [tuple(name) for name in names]
        if not self._is_fixed():
            return self._encode_without_padding(keys)
        cache = self._current_cache()
        known = cache.names if len(cache.names) < MAX_CACHED_NAMES else {}
        if new := sorted(set(keys) - known.keys()):
            # What is kept must not depend on the mode of the call that came first.
            with torch.inference_mode(False), torch.no_grad(), torch.autocast(self.model.device.type, enabled=False):
                known.update(zip(new, self._encode_without_padding(new), strict=True))
        cache.names = known
        return torch.stack([known[key] for key in keys])

    def encode_classes(self) -> Tensor:
        """(C, E) the pooled encoding of each class name."""
        if not self._is_fixed():
            return self._encode_packed_classes() if self._packs() else self.encode_names(self.class_token_ids)[:, 0]
        cache = self._current_cache()
        if cache.classes is None:
            with torch.inference_mode(False), torch.no_grad():
                cache.classes = self.encode_names(self.class_token_ids)[:, 0].contiguous()
        return cache.classes

    def train(self, mode: bool = True) -> Self:
        if mode and not self.training:
            self._drop_stale_cache()
        super().train(mode)
        self.model.train(mode and self._is_trainable())
        return self

    def _apply(self, *args: Any, **kwargs: Any) -> Self:
        before = self.model.device, self.model.dtype
        super()._apply(*args, **kwargs)
        if (self.model.device, self.model.dtype) != before:
            self._cache = self._class_pieces = None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_cache": None}  # Its fingerprint watches this encoder, and not a copy.

    def _current_cache(self) -> NameCache:
        self._drop_stale_cache()
        self._cache = cache = self._cache or NameCache(Fingerprint([self.model], forgiving=True))
        return cache

    def _drop_stale_cache(self) -> None:
        if self._cache and not self._cache.fingerprint.matches([self.model], by_value=not self.training):
            self._cache = None

    def _is_trainable(self) -> bool:
        return any(weight.requires_grad for weight in self.model.parameters())

    def _needs_gradients(self) -> bool:
        return torch.is_grad_enabled() and self._is_trainable()

    def _is_fixed(self) -> bool:
        return not (self.model.training or self._needs_gradients())

    def _packs(self) -> bool:
        """Packing goes past the layers' own `forward`, which is what checkpoints their activations."""
        return self._is_bert and not (self.model.training and self.model.is_activation_checkpointing)

    def _embed_pieces(self, input_ids: Tensor) -> Tensor:
        return unit(self.model.get_input_embeddings()(input_ids))

    def _encode_packed_classes(self) -> Tensor:
        """A trainable encoder reads every class name in every step, so their pieces stay packed on the device."""
        if self._class_pieces is None:
            with torch.inference_mode(False):
                ids = pad_sequence(list(map(torch.tensor, self.class_token_ids)), batch_first=True, padding_value=-1)
                packed = pack_pieces(ids.clamp(min=0), ids >= 0)
                self._class_pieces = PackedPieces(*(tensor.to(self.model.device) for tensor in packed))
        return self._pool(encode_packed(self.model, self._class_pieces, first_only=self.name_pooling != "mean"))

    def _pool(self, states: Tensor) -> Tensor:
        """(K, L, E), zero where padded -> (K, E)"""
        if self.name_pooling == "mean":
            return normalize(states.mean(1), dim=-1) * states.shape[-1] ** 0.5
        return states[:, 0]

    def _encode_without_padding(self, names: list[tuple[int, ...]]) -> Tensor:
        by_length = defaultdict(list)
        for position, name in enumerate(names):
            by_length[len(name)].append(position)
        encoded = []
        for positions in by_length.values():
            input_ids = torch.tensor([names[position] for position in positions], device=self.model.device)
            pooled = self._pool(self.model(input_ids=input_ids).last_hidden_state)
            pieces = self._embed_pieces(input_ids[:, 1:-1] if input_ids.shape[1] > 2 else input_ids)
            encoded.append(torch.stack([pooled, pieces.mean(1), pieces[:, -1]], dim=1))
        order = torch.tensor([position for positions in by_length.values() for position in positions])
        return torch.cat(encoded)[order.argsort()]
