"""Checking a card before it is published. The Hub checks the metadata again when it receives the files."""

import re
from pathlib import Path

import yaml
from huggingface_hub import DatasetCard, ModelCard, RepoCard, SpaceCard
from huggingface_hub.repocard import REGEX_YAML_BLOCK

from modeling_cot3dref import InputError
from modeling_cot3dref.scenes.readers.table_files import read_text
from modeling_cot3dref.storage.atomic_folder import CARD

CARD_CLASSES = {"model": ModelCard, "dataset": DatasetCard, "space": SpaceCard}
# What a card must have a heading for, and the words that count as one.
TOPICS = {
    "model": {"results": "result|evaluat|accuracy|metric|benchmark", "training data": "data|train", "limits": "limit"},
    "dataset": {"method": "method", "licence": "licen[cs]e"},
    "space": {"limits": "limit", "licence": "licen[cs]e"},
}


def read_card(path: Path, card_class: type[RepoCard], owner: str) -> RepoCard:
    text = read_text(path)
    if not REGEX_YAML_BLOCK.search(text):
        raise InputError(f"{owner}: its {CARD} must begin with YAML metadata between two lines of ---")
    try:
        return card_class(text)
    except (yaml.YAMLError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{owner}: the metadata of its {CARD} is not valid ({error})") from error


def check_card(folder: Path, kind: str, owner: str, public: bool) -> None:
    card = read_card(folder / CARD, CARD_CLASSES[kind], owner)
    licence = card.data.get("license")
    if not licence or (public and licence == "unknown"):
        raise InputError(f"{owner}: its {CARD} names no licence; set `license` in the metadata")
    for topic, words in TOPICS[kind].items():
        if not re.search(rf"^#+ .*({words})", card.text, re.IGNORECASE | re.MULTILINE):
            raise InputError(f"{owner}: its {CARD} has no heading for the {topic}")
