"""A tokenizer's options for the length of a batch. The tokenizer itself would remember them, and save them."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..limits import MAX_WORD_PIECES

NO_PADDING = (False, "do_not_pad")


@dataclass
class Lengths:
    padding: bool | str
    max_length: int | None
    truncation: bool | str
    pad_to_multiple_of: int | None

    def __post_init__(self) -> None:
        if self.padding not in (True, "longest", "max_length", *NO_PADDING):
            raise InputError(f"padding must be True, False, 'longest' or 'max_length', not {self.padding!r}")
        for name, least in (("max_length", 3), ("pad_to_multiple_of", 1)):
            if getattr(self, name) not in (None, *range(least, 513)):
                raise InputError(f"{name} must be a whole number from {least} to 512, not {getattr(self, name)!r}")

    @property
    def cut_to(self) -> int | None:
        if self.truncation in (False, None, "do_not_truncate"):
            return None
        return min(self.max_length or MAX_WORD_PIECES, MAX_WORD_PIECES)

    def padded(self, counts: Sequence[int]) -> int:
        """The length of a batch whose sentences have these `counts` of tokens."""
        if self.padding in NO_PADDING and min(counts) < max(counts):
            raise InputError("the sentences differ in length, so they need padding")
        length = self.max_length or MAX_WORD_PIECES if self.padding == "max_length" else max(counts)
        if length < max(counts):
            raise InputError(f"a sentence has {max(counts)} tokens, and max_length is {length}; pass truncation=True")
        return length + -length % (self.pad_to_multiple_of or 1)
