"""Direct comparison of words with objects' names, which lets labels that were never trained on work."""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from ..configuration_cot3dref import CoT3DRefConfig
from ..nn.layers import mlp
from ..structures import GivenNames, SceneEncoding, Words, per_scene, per_sentence

NUM_COSINES = 4
LONGEST_QUOTED_NAME = 12
COSINE_SCALE, ADAPTER_BIAS = 2.5, -8.0  # Before any training, only nearly the same words mean a name.
UNKNOWN_NAME_SHARE = 0.03  # of the labels in training, so that the adapter is not the only witness


def unit(vectors: Tensor) -> Tensor:
    """Zero stays zero, in float16 too."""
    return normalize(vectors, dim=-1, eps=1e-4)


class NameAdapter(nn.Module):
    """Learns what the text encoder does not know: that "settee" means a couch, and "something to sit on" any seat."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        size = config.name_adapter_size
        self.words = mlp(2 * config.text_size, 2 * size, size)
        self.names = mlp(3 * config.text_size, 3 * size, size)

    def name_codes(self, names: Tensor) -> Tensor:
        """`names` (K, 3, E), as `encode_names` gives them -> (K, A)"""
        return _code(self.names, unit(names))

    def forward(self, states: Tensor, pieces: Tensor, codes: Tensor) -> Tensor:
        """The logits (..., T, K) that words, `states` and `pieces` (..., T, E), mean the names `codes` (..., K, A)."""
        return (_code(self.words, torch.stack([unit(states), pieces], dim=-2)) @ codes.mT).float() + ADAPTER_BIAS


def _code(layers: nn.Module, vectors: Tensor) -> Tensor:
    """(..., V, E) unit vectors -> (..., A): what is learnt, and the first two of them as they are."""
    learnt = layers(vectors.flatten(-2) * vectors.shape[-1] ** 0.5)
    learnt = learnt * learnt.shape[-1] ** -0.25
    return torch.cat([learnt, COSINE_SCALE * vectors[..., :2, :].flatten(-2).to(learnt.dtype)], dim=-1)


def name_vectors(labels: Tensor, class_logits: Tensor, classes: Tensor) -> Tensor:
    """What to compare words with: each object's likely class, then the three encodings of its given label.

    `labels` (S, N, 3, E), `class_logits` (S, N, C), `classes` (C, E) -> (S, N, 4, E)
    """
    likely_class = class_logits.detach().softmax(-1).to(classes.dtype) @ classes
    return unit(torch.cat([likely_class[:, :, None].to(labels.dtype), labels], dim=2))


def match_words(words: Words, scene: SceneEncoding, adapter: NameAdapter | None) -> Tensor:
    """(B, N, T, `config.num_matches`), 0 for padding: four cosines, then whether the word quotes the object's label
    and its own numbered name, then whether the adapter takes it to mean that label."""
    assert scene.naming is not None and scene.naming.vectors is not None
    num_scenes, num_objects = scene.mask.shape
    is_word = (words.bias == 0)[..., None]
    shape = *words.bias.shape, num_objects
    matches = []
    for vectors, half in zip((unit(words.states), words.pieces), scene.naming.vectors.chunk(2, dim=2), strict=True):
        vectors = per_scene(vectors * is_word, num_scenes)
        matches += [(vectors @ name.mT).view(shape) for name in half.unbind(2)]
    if scene.context is not None:
        matches += [quoted.to(matches[0].dtype) for quoted in _quoted_names(words.input_ids, scene.given, shape)]
    if adapter is not None:
        matches.append((_meant(words, scene, adapter).view(shape) * is_word).to(matches[0].dtype))
    return torch.stack(matches, dim=-1).transpose(1, 2).contiguous()


@torch.no_grad()
def _meant(words: Words, scene: SceneEncoding, adapter: NameAdapter) -> Tensor:
    """(S, B / S * T, N). The adapter learns from its own loss alone."""
    assert scene.given is not None and scene.naming is not None and scene.naming.codes is not None
    codes, labels = scene.naming.codes, scene.given.labels
    states, pieces = (per_scene(x, len(labels)) for x in (words.states, words.pieces))
    meant = (adapter(states, pieces, codes[labels]) / 2).sigmoid()
    if adapter.training:
        meant = meant * (torch.rand(len(codes), device=codes.device) > UNKNOWN_NAME_SHARE)[labels][:, None]
    return meant


def _quoted_names(input_ids: Tensor, given: GivenNames | None, shape: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    nowhere = input_ids.new_zeros(shape, dtype=torch.bool)
    if given is None:
        return nowhere, nowhere
    labels = quoted_pieces(input_ids, given.token_ids[given.labels])
    if given.own_token_ids is None:
        return labels, nowhere
    return labels, quoted_pieces(input_ids, given.own_token_ids.flatten(1, 2)).view(*shape, -1).any(-1)


def quoted_pieces(input_ids: Tensor, names: Tensor) -> Tensor:
    """(B, T, N) whether each piece of `input_ids` (B, T) is part of a whole quotation of each of `names` (S, N, L)."""
    width = min(names.shape[-1] - 2, LONGEST_QUOTED_NAME)
    # The token that opens a name is no part of it, and nor is the last before the padding.
    pieces, inside = (per_sentence(x, len(input_ids))[:, None] for x in (names[..., 1:], names[..., 2:] >= 0))
    following = pad(input_ids, (0, width), value=-2).unfold(1, width + 1, 1)[:, :, None, :width]
    inside = inside[..., :width]
    covers = ((following == pieces[..., :width]) | ~inside).all(-1, keepdim=True) & inside
    quoted = covers[..., 0].clone()
    for offset in range(1, min(width, input_ids.shape[1])):
        quoted[:, offset:] |= covers[:, :-offset, :, offset]
    return quoted
