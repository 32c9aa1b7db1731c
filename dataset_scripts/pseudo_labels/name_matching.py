"""Match a sentence's nouns to a scene's labels: by their words where that works, else by sentence embeddings."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch

from dataset_scripts.pseudo_labels.names import LOOSE, name_fit, name_key
from dataset_scripts.pseudo_labels.noun_phrases import NounPhrase
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.scenes.scene import Scene, class_name

# Phrases -> (len(phrases), D) unit vectors.
Embedder = Callable[[Sequence[str]], np.ndarray]

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LEAST_COSINE = 0.6
BATCH_SIZE = 128


def embed_with_minilm(phrases: Sequence[str]) -> np.ndarray:
    tokenizer, model = _load_minilm()
    inputs = tokenizer(list(phrases), padding=True, truncation=True, max_length=32, return_tensors="pt")
    with torch.inference_mode():
        summed = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(1)
    return torch.nn.functional.normalize(summed, dim=-1).numpy()


@cache
def _load_minilm() -> tuple[Any, Any]:
    """On first use and outside any labeller, so that a labeller is cheap to send to a worker process."""
    from transformers import AutoModel, AutoTokenizer

    return load_cached_first(AutoTokenizer, EMBEDDING_MODEL), load_cached_first(AutoModel, EMBEDDING_MODEL).eval()


class SceneLabels:
    """A scene's distinct labels, in lower case and without numbering, and which of them each object has."""

    def __init__(self, scene: Scene) -> None:
        self.of_objects = [class_name(label) for label in scene.labels]
        names, self.classes = np.unique(self.of_objects, return_inverse=True)
        self.names: list[str] = names.tolist()
        self.keys = frozenset(name_key(name) for name in self.names if name)

    def fits_by_words(self, noun: str) -> np.ndarray:
        return np.array([name_fit(noun, name) for name in self.names])


class NameMatcher:
    def __init__(self, embedder: Embedder | None = embed_with_minilm) -> None:
        self.embedder = embedder
        self.vectors: dict[str, np.ndarray] = {}

    def match(self, phrases: Iterable[NounPhrase], labels: SceneLabels) -> dict[str, np.ndarray]:
        """For each noun, how well it fits each of the scene's N objects, (N,) from 0 to 1."""
        fits = {noun: labels.fits_by_words(noun) for noun in dict.fromkeys(phrase.name for phrase in phrases)}
        unmatched = [noun for noun, fit in fits.items() if not fit.any()]
        if unmatched and self.embedder:
            vectors = self._embed([*unmatched, *labels.names], self.embedder)
            for noun, cosines in zip(unmatched, vectors[: len(unmatched)] @ vectors[len(unmatched) :].T, strict=True):
                fits[noun] = np.where((cosines >= LEAST_COSINE) & (cosines == cosines.max()), LOOSE, 0.0)
        return {noun: fit[labels.classes] for noun, fit in fits.items()}

    def _embed(self, phrases: list[str], embedder: Embedder) -> np.ndarray:
        new = [phrase for phrase in dict.fromkeys(phrases) if phrase not in self.vectors]
        for start in range(0, len(new), BATCH_SIZE):
            batch = new[start : start + BATCH_SIZE]
            self.vectors.update(zip(batch, embedder(batch), strict=True))
        return np.stack([self.vectors[phrase] for phrase in phrases])
