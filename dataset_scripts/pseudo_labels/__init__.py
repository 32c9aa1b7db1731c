"""Chains of anchors for sentences that only name their target. See docs/pseudo-labels.md."""

from dataset_scripts.pseudo_labels.labeller import LOCALIZERS, PseudoLabeller

__all__ = ["LOCALIZERS", "PseudoLabeller"]
