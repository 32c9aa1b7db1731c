"""Direct comparison of words with objects' names, which lets labels that were never trained on work."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from ..structures import SceneEncoding, Words, per_scene, per_sentence

NUM_MATCHES = 4
LONGEST_QUOTED_LABEL = 12


def name_vectors(labels: Tensor, class_logits: Tensor, classes: Tensor) -> Tensor:
    """What to compare words with: each object's likely class, then the three encodings of its given label.

    `labels` (S, N, 3, E), `class_logits` (S, N, C), `classes` (C, E) -> (S, N, 4, E)
    """
    likely_class = class_logits.detach().softmax(-1).to(classes.dtype) @ classes
    return normalize(torch.cat([likely_class[:, :, None].to(labels.dtype), labels], dim=2), dim=-1)


def match_words(words: Words, names: Tensor) -> Tensor:
    """Cosines between each word and each of `names` (S, N, 4, E) -> (B, N, T, 4); 0 for padding."""
    num_scenes, num_objects = names.shape[:2]
    num_sentences, num_words = words.bias.shape
    matches = []
    for vectors, half in zip((normalize(words.states, dim=-1), words.pieces), names.chunk(2, dim=2), strict=True):
        vectors = per_scene(vectors * (words.bias == 0)[..., None], num_scenes)
        matches += [(vectors @ name.mT).view(num_sentences, num_words, num_objects) for name in half.unbind(2)]
    return torch.stack(matches, dim=2).permute(0, 3, 1, 2).contiguous()


def quoted_shares(scene: SceneEncoding, words: Words, word_logits: Tensor) -> Tensor:
    """(B, N) how much of a step's words, `word_logits` (B, T), is each object's label, piece for piece."""
    assert scene.label_token_ids is not None and scene.label_indices is not None and words.input_ids is not None
    lengths = (scene.label_token_ids >= 0).sum(-1, keepdim=True) - 2  # without the tokens that open and close it
    pieces = scene.label_token_ids[:, 1 : LONGEST_QUOTED_LABEL + 1]
    width = pieces.shape[1]
    inside = torch.arange(width, device=pieces.device) < lengths
    windows = pad(words.input_ids, (0, width - 1), value=-1).unfold(1, width, 1)
    starts_here = ((windows[:, :, None] == pieces) | ~inside).all(-1)
    covered = pad(word_logits.softmax(-1), (0, width - 1)).unfold(1, width, 1)[:, :, None] * inside
    shares = (covered.sum(-1) * starts_here).sum(1).clamp(max=1)
    return shares.gather(1, per_sentence(scene.label_indices, len(shares)))
