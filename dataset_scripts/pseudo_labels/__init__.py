"""Chains of anchors for sentences that only name their target. See docs/pseudo-labels.md."""

from dataset_scripts.pseudo_labels.labeller import PLACERS, PseudoLabeller
from dataset_scripts.pseudo_labels.llm_clients import ChatEndpoint, LocalChatModel, chat_model
from dataset_scripts.pseudo_labels.llm_ordering import LlmOrderer

__all__ = ["PLACERS", "ChatEndpoint", "LlmOrderer", "LocalChatModel", "PseudoLabeller", "chat_model"]
