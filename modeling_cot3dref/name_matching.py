"""Direct comparison of words with objects' names, which lets labels that were never trained on work."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .structures import Words, per_scene

NUM_MATCHES = 4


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
    cosines = [
        per_scene(vectors, num_scenes) @ half.flatten(1, 2).mT
        for vectors, half in zip((normalize(words.states, dim=-1), words.pieces), names.chunk(2, dim=2), strict=True)
    ]
    matches = torch.cat([half.view(num_sentences, num_words, num_objects, 2) for half in cosines], dim=-1)
    return (matches * (words.bias == 0)[:, :, None, None]).transpose(1, 2).contiguous()
