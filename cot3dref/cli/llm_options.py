"""The options that let a language model order the anchors, for every command that runs the pseudo-labeller."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from cot3dref import InputError
from cot3dref.cli.device_option import add_device_argument

if TYPE_CHECKING:
    from dataset_scripts.pseudo_labels import LlmOrderer


def add_llm_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--llm", metavar="MODEL", help="let this language model order the anchors, in place of the relation graph")
    add("--llm-url", metavar="URL", help="an OpenAI-compatible server that runs --llm; without it the model runs here")
    add("--llm-cache", type=Path, metavar="DIR", help="for its replies (default: ~/.cache/cot3dref/llm-orders)")
    add_device_argument(parser)


def llm_orderer(args: argparse.Namespace) -> "LlmOrderer | None":
    from cot3dref.devices import checked_device
    from dataset_scripts.pseudo_labels.llm_clients import chat_model
    from dataset_scripts.pseudo_labels.llm_ordering import LlmOrderer, default_cache_folder

    device = checked_device(args.device)
    if args.llm:
        model = chat_model(args.llm, args.llm_url, str(device) if device else None)
        return LlmOrderer(model, args.llm_cache or default_cache_folder())
    if args.llm_url or args.llm_cache:
        raise InputError("--llm-url and --llm-cache need --llm, the model's name")
    return None
