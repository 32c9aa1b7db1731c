"""Paraphrases from a sequence-to-sequence model, kept only where they say the same about the same objects."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import torch

from dataset_scripts.pseudo_labels.name_matching import Embedder, SceneLabels, embed_with_minilm
from dataset_scripts.pseudo_labels.parsing import parse
from dataset_scripts.sources.name_spans import find_names
from dataset_scripts.synthetic.language.color_names import COLOR_NAMES
from dataset_scripts.synthetic.language.phrases import NUMBERS, ORDINALS
from modeling_cot3dref.errors import InputError
from modeling_cot3dref.hub.pretrained import load_cached_first
from modeling_cot3dref.scenes.scene import Scene

from .chain import NO_SPAN, Chain
from .rows import Row

# Sentences -> some rewordings of each.
Rewriter = Callable[[Sequence[str]], list[list[str]]]

DEFAULT_MODEL = "google/flan-t5-base"
LEAST_COSINE = 0.8
BATCH_SIZE = 16
# Embeddings hardly notice these words, yet each can change the answer. Words in one string mean the same.
_DECISIVE = (
    *("left leftmost", "right rightmost", "middle center centre", "corner", "end", "front", "back", "not no without"),
    *("top upper higher highest", "bottom lower lowest", "tall taller tallest", "short shorter shortest", "last"),
    *("large larger largest big bigger biggest", "small smaller smallest little", "long longer longest", "same"),
    *("wide wider widest", "dark darker darkest", "light lighter lightest", "open", "closed", "round", "square"),
    *("alone itself", "opposite across", "foot", "head", "gray grey", "tan", "wood wooden"),
    *("facing looking", "side", "kitchen", "bathroom", "bedroom"),
    *(name for name in COLOR_NAMES if name != "gray"),
    *(f"{word} {number}" for number, word in enumerate(NUMBERS) if number > 1),
    *ORDINALS,
)
_MEANING_OF = {word: words for words in _DECISIVE for word in words.split()}


@dataclass(frozen=True)
class Seq2SeqRewriter:
    """Samples `samples` rewordings of each sentence. `model` is a folder or a Hub id, loaded on first use."""

    model: str = DEFAULT_MODEL
    prompt: str = "Rewrite this sentence in other words: {}"
    samples: int = 4
    seed: int = 0

    def __call__(self, texts: Sequence[str]) -> list[list[str]]:
        tokenizer, model = _load(self.model)
        outputs: list[str] = []
        for start in range(0, len(texts), BATCH_SIZE):
            prompts = [self.prompt.format(text) for text in texts[start : start + BATCH_SIZE]]
            inputs = tokenizer(prompts, padding=True, return_tensors="pt")
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(self.seed + zlib.crc32(" ".join(prompts).encode()))
                ids = model.generate(
                    **inputs,
                    do_sample=True,
                    top_p=0.9,
                    num_return_sequences=self.samples,
                    max_new_tokens=inputs["input_ids"].shape[1] + 4,
                )
            outputs += tokenizer.batch_decode(ids, skip_special_tokens=True)
        return [outputs[start : start + self.samples] for start in range(0, len(outputs), self.samples)]


@cache
def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    try:
        return load_cached_first(AutoTokenizer, name), load_cached_first(AutoModelForSeq2SeqLM, name).eval()
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{name}: cannot load it as a sequence-to-sequence model: {cause}") from error


def paraphrase_rows(
    rows: Sequence[Row], scene: Scene, rewriter: Rewriter | None = None, embedder: Embedder = embed_with_minilm
) -> list[Row]:
    """At most one new row for each of `rows`: the first rewording that is new and keeps the meaning and the nouns."""
    originals = [row for row in rows if not row.augmentation]
    if not originals:
        return []
    label_keys = SceneLabels(scene).keys
    rewordings = (rewriter or Seq2SeqRewriter())([row.utterance for row in originals])
    added = []
    for row, texts in zip(originals, rewordings, strict=True):
        meaning = _meaning(row.utterance, row.target_label, label_keys)
        for text in map(str.strip, texts):
            if _words(text) == _words(row.utterance) or _meaning(text, row.target_label, label_keys) != meaning:
                continue
            chain = _move_spans(row.chain, row.utterance, text)
            old, new = embedder([row.utterance, text])
            if chain and old @ new >= LEAST_COSINE:
                added.append(
                    replace(row, id=f"{row.id}-paraphrase", utterance=text, chain=chain, augmentation="paraphrase")
                )
                break
    return added


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower().replace("n't", " not").replace("on top of", "on"))


def _meaning(text: str, target_label: str, label_keys: frozenset[str]) -> tuple:
    """The objects in the order named, their relations, and the decisive words with the object that each follows."""
    graph = parse(text, target_label.lower(), label_keys)
    things = sorted((thing for thing in graph.things if thing.span != NO_SPAN), key=lambda thing: thing.span)
    ends = [thing.span[1] for thing in things]
    parts = [text[start:end] for start, end in zip([0, *ends], [*ends, len(text)], strict=True)]
    decisive = [[_MEANING_OF[word] for word in _words(part) if word in _MEANING_OF] for part in parts]
    links = {(link.subject, link.relation, link.objects, link.negated) for link in graph.links}
    return [thing.name for thing in things], links, decisive


def _move_spans(chain: Chain, old: str, new: str) -> Chain | None:
    """The chain with each span on the same noun in the new text, or None if one of them is gone."""
    spans = sorted({chain.target_span, *(anchor.span for anchor in chain.anchors)} - {NO_SPAN})
    found = find_names(new, [old[start:end] for start, end in spans])
    if NO_SPAN in found or found != sorted(found):
        return None
    moved = dict(zip(spans, found, strict=True)) | {NO_SPAN: NO_SPAN}
    anchors = tuple(replace(anchor, span=moved[anchor.span]) for anchor in chain.anchors)
    return replace(chain, target_span=moved[chain.target_span], anchors=anchors)
