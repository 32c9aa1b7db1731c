"""What household and workplace things are called, what they are for, and where they are found. Model-labelled."""

from dataset_scripts.lexicon.entries import Thing, Trait, things, traits
from dataset_scripts.lexicon.held_out import held_out_names, is_held_out
from dataset_scripts.lexicon.meanings import LabelIndex, is_known, means, might_mean, other_labels, thing_of

__all__ = [
    "LabelIndex",
    "Thing",
    "Trait",
    "held_out_names",
    "is_held_out",
    "is_known",
    "means",
    "might_mean",
    "other_labels",
    "thing_of",
    "things",
    "traits",
]
