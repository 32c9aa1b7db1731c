"""The chain head: from fused objects and words to a chain of objects. It knows nothing of backbones."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import mlp
from ...structures import ChainLabels, Fused, SceneEncoding, Words, per_sentence
from ..name_matching import quoted_pieces
from ..scene_context import NUM_COLORS
from .decoder import ChainDecoder, DecoderContext
from .losses import (
    binary_loss,
    in_order_of_mention,
    in_preferred_order,
    presence_loss,
    referring_loss,
    text_loss,
)
from .pathway import MentionHead, PathwayHead, Steps
from .pointing import ObjectPointer, PresenceHead, naming_clues
from .search import FoundChain, beam_search, choose_best, search_with_pins
from .verification import Checks, FitHead, UnmatchedHead

WHOLLY_QUOTED = 0.9


class ChainResult(NamedTuple):
    """See `CoT3DRefOutput` for the shapes."""

    chain: FoundChain
    parallel_logits: Tensor
    word_logits: Tensor
    presence_logits: Tensor
    losses: dict[str, Tensor]
    checks: Checks | None = None
    is_quoted: Tensor | bool = False  # (B,) whether some object's label is the target's very words


class ChainHead(nn.Module):
    """`none` has the target's step alone, `parallel` adds the anchors, and the other two add the decoder."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width = config.hidden_size
        self.config = config
        self.mentions = MentionHead(config)
        self.pathway = PathwayHead(config) if config.num_steps > 1 else None
        self.object_mapping = mlp(width, width, width)
        self.parallel = ObjectPointer(config)
        self.presence = PresenceHead(config)
        self.decoder = ChainDecoder(config) if config.chain_head in ("causal", "non_causal") else None
        self.distractor = mlp(width, width // 4, 1) if config.distractor_weight else None
        self.fit = FitHead(config) if config.verification else None
        self.unmatched = UnmatchedHead(config) if config.verification else None

    def forward(
        self,
        fused: Fused,
        scene: SceneEncoding,
        words: Words,
        labels: ChainLabels | None = None,
        pins: Tensor | None = None,
    ) -> ChainResult:
        """With `labels`, `causal` follows the true chain."""
        assert scene.naming is not None
        steps = mentions = self.mentions(fused.words, words.bias, scene.naming.classes)
        used_logits = words.bias[:, :0]
        if self.pathway is not None:
            steps, used_logits = self.pathway(mentions.states, fused.words, words.bias, scene.naming.classes)

        objects = fused.objects + self.object_mapping(fused.objects)
        log_priors = per_sentence(scene.log_priors, len(objects))
        clues = naming_clues(steps, scene, words)
        parallel_logits = self.parallel(steps.states[:, None], objects, clues)[:, 0] + log_priors[:, None]
        evidence = self.presence(steps.states, objects, clues, log_priors)
        presence_logits = evidence.logsumexp(-1)
        located = parallel_logits.detach().softmax(-1).to(objects.dtype) @ objects
        context = DecoderContext(steps.states + located, objects, clues, scene)

        if labels is None:
            # The anchors end at the first unused slot, and one that is not in the room is stepped over.
            anchors = (used_logits > 0).cummin(1).values & (presence_logits[:, :-1] > 0)
            active = nn.functional.pad(anchors, (0, 1), value=True)
            quoted = self._quoted_shares(scene, words, steps)
            bonus = nn.functional.pad(self.config.exact_label_bonus * quoted[:, None], (0, 0, active.shape[1] - 1, 0))
            chain = search_with_pins(partial(self._search, context, parallel_logits, bonus, active), active, pins)
            checks = self._check(context, fused, words, steps, evidence, chain)
            is_quoted = quoted.amax(-1) > WHOLLY_QUOTED
            return ChainResult(chain, parallel_logits, steps.word_logits, presence_logits, {}, checks, is_quoted)

        losses = {"text_class": text_loss(mentions, in_order_of_mention(labels))}
        if self.pathway is not None:
            labels = in_preferred_order(labels, steps)
            ending = binary_loss(used_logits, labels.used[:, :-1], torch.ones_like(used_logits))
            losses["text_class"] = (losses["text_class"] + text_loss(steps, labels)) / 2 + ending
        chain = self._follow_labels(context, parallel_logits, labels)
        losses["parallel"] = referring_loss(parallel_logits, labels, self.config.anchor_weight)
        losses["presence"] = presence_loss(presence_logits, labels)
        if self.decoder is not None:
            losses["chain"] = referring_loss(chain.log_probs, labels, self.config.anchor_weight)
        if self.distractor is not None:
            mask = per_sentence(scene.mask, len(objects))
            losses["distractor"] = binary_loss(self.distractor(fused.objects)[..., 0], labels.distractors, mask)
        checks = self._check(context, fused, words, steps, evidence, chain)
        if checks is not None and labels.checks is not None:
            losses |= checks.losses(labels.checks)
        return ChainResult(chain, parallel_logits, steps.word_logits, presence_logits, losses, checks)

    def _quoted_shares(self, scene: SceneEncoding, words: Words, steps: Steps) -> Tensor:
        """(B, N) how much of the target's words is each object's label, for models with an `exact_label_bonus`."""
        mask = per_sentence(scene.mask, len(words.bias))
        if not self.config.exact_label_bonus or scene.given is None:
            return mask * 0.0
        quoted = quoted_pieces(words.input_ids, scene.given.token_ids[scene.given.labels])
        return (steps.word_logits[:, -1, :, None].softmax(1) * quoted).sum(1) * mask

    def _check(
        self, context: DecoderContext, fused: Fused, words: Words, steps: Steps, evidence: Tensor, chain: FoundChain
    ) -> Checks | None:
        if self.fit is None or self.unmatched is None:
            return None
        _, objects, clues, scene = context
        assert clues is not None and scene.context is not None
        fits, holds = self.fit(steps.states, objects, clues[:, -1], evidence[:, -1], chain, scene)
        colors = scene.context.features[..., -NUM_COLORS:]
        return Checks(fits, holds, self.unmatched(fused.words, words.pieces, words.matches, steps, evidence, colors))

    def _search(
        self, context: DecoderContext, parallel_logits: Tensor, bonus: Tensor, active: Tensor, fixed: Tensor
    ) -> FoundChain:
        def decode(chosen: Tensor, steps: slice = slice(None)) -> Tensor:
            assert self.decoder is not None
            return self.decoder(context, chosen, steps) + bonus[:, None, steps]

        if self.decoder is not None and self.decoder.causal:
            return beam_search(decode, active, fixed, self.config.beam_width)
        chain = choose_best(parallel_logits + bonus, active, fixed)
        if self.decoder is None:
            return chain
        return choose_best(decode(chain.objects[:, None])[:, 0], active, fixed)

    def _follow_labels(self, context: DecoderContext, parallel_logits: Tensor, labels: ChainLabels) -> FoundChain:
        active, free = labels.objects >= 0, torch.full_like(labels.objects, -1)
        if self.decoder is None or not self.decoder.causal:
            return self._search(context, parallel_logits, torch.zeros_like(parallel_logits), active, free)
        hidden = torch.rand_like(active, dtype=torch.float) < self.config.anchor_dropout * self.training
        logits = self.decoder(context, labels.objects.masked_fill(hidden, -1)[:, None])[:, 0]
        return choose_best(logits, active, free)
