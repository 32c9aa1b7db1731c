"""A sentence with some words changed, and where its spans have gone."""

from dataclasses import dataclass, replace

from .chain import NO_SPAN, Chain, Span


@dataclass(frozen=True)
class EditedSentence:
    """`growths` holds, for each changed word, where it ended in the old text and how much longer it became."""

    text: str
    growths: tuple[tuple[int, int], ...] = ()

    def map_span(self, span: Span) -> Span:
        """The place in `text` of the words that stood at `span` in the old text."""
        if tuple(span) == NO_SPAN:
            return NO_SPAN
        start, end = (place + sum(growth for after, growth in self.growths if after <= place) for place in span)
        return start, end

    def map_spans(self, chain: Chain) -> Chain:
        return replace(
            chain,
            target_span=self.map_span(chain.target_span),
            anchors=tuple(replace(anchor, span=self.map_span(anchor.span)) for anchor in chain.anchors),
        )
