"""The chain head as the paper's authors coded it. Objects read the slots' first choices in one unmasked pass."""

import torch
from torch import Tensor, nn

from ...configuration_cot3dref import CoT3DRefConfig
from ...nn.layers import DecoderLayer
from ...nn.padding import MASKED
from ...structures import IGNORED, ChainLabels, Fused, SceneEncoding, Words, per_sentence
from .head import ChainResult
from .losses import binary_loss, class_loss
from .search import FoundChain, search_with_pins

HEAD_DROPOUT = 0.15


def _head(width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Dropout(HEAD_DROPOUT), nn.Linear(width, outputs))


class ReleasedHead(nn.Module):
    """A slot that the sentence does not use points at a filler. With one slot, it is the authors' baseline."""

    def __init__(self, config: CoT3DRefConfig) -> None:
        super().__init__()
        width, steps = config.hidden_size, config.num_steps
        self.parallel = _head(width, steps)
        sizes = config.chain_num_heads, config.chain_intermediate_size, config.dropout
        self.decoder = DecoderLayer(width, *sizes) if steps > 1 else None
        self.output = _head(width, steps) if steps > 1 else None
        self.names = _head(width, (len(config.class_names) + 1) * steps) if config.text_class_weight else None
        self.distractor = _head(width, 1) if config.distractor_weight else None

    def forward(
        self,
        fused: Fused,
        scene: SceneEncoding,
        words: Words,
        labels: ChainLabels | None = None,
        pins: Tensor | None = None,
    ) -> ChainResult:
        """As `ChainHead`, but logits are not normalised, no step is tied to words, and the target is always found."""
        count = len(fused.objects)
        is_real, log_priors = per_sentence(scene.mask, count), per_sentence(scene.log_priors, count)
        embedded = self.parallel[:-1](fused.objects)
        parallel_logits = self.parallel[-1](embedded).float().mT + log_priors[:, None]

        def decode(chosen: Tensor) -> Tensor:
            if self.decoder is None or self.output is None:
                return parallel_logits
            memory = embedded.gather(1, chosen[..., None].expand(-1, -1, embedded.shape[-1]))
            objects = self.decoder(fused.objects, log_priors, memory, torch.zeros_like(memory[..., 0]))
            return self.output(objects).float().mT + log_priors[:, None]

        first_choices = parallel_logits.argmax(-1)
        logits = decode(first_choices)
        is_target = torch.arange(logits.shape[1], device=logits.device) == logits.shape[1] - 1
        active = is_real.gather(1, logits.argmax(-1)) | is_target

        def search(fixed: Tensor) -> FoundChain:
            found = logits if pins is None else decode(torch.where(fixed >= 0, fixed, first_choices))
            among_real = found.masked_fill(~is_real[:, None], MASKED)
            objects = torch.where(fixed >= 0, fixed, among_real.argmax(-1)).masked_fill(~active, -1)
            return FoundChain(objects, torch.where(is_target[:, None], among_real, found))

        losses = {} if labels is None else self._losses(fused, is_real, log_priors, parallel_logits, logits, labels)
        word_logits = (torch.arange(words.bias.shape[1], device=logits.device) > 0) * MASKED
        word_logits, certain = word_logits.expand(*active.shape, -1), torch.full_like(logits[..., 0], -MASKED)
        return ChainResult(search_with_pins(search, active, pins), parallel_logits, word_logits, certain, losses)

    def _losses(
        self, fused: Fused, is_real: Tensor, log_priors: Tensor, parallel: Tensor, final: Tensor, labels: ChainLabels
    ) -> dict[str, Tensor]:
        """Every slot counts the same, as in the authors' code."""
        is_filler = ~is_real & (log_priors > MASKED)
        no_object = is_filler.byte().argmax(-1, keepdim=True).masked_fill(~is_filler.any(-1, keepdim=True), IGNORED)
        objects = torch.where(labels.objects >= 0, labels.objects, no_object)
        losses = {"parallel": class_loss(parallel, objects)}
        if self.decoder is not None:
            losses["chain"] = class_loss(final, objects)
        if self.names is not None:
            name_logits = self.names(fused.words[:, 0]).unflatten(-1, (-1, objects.shape[1])).mT
            no_name = name_logits.shape[-1] - 1
            losses["text_class"] = class_loss(name_logits, labels.classes.masked_fill(~labels.used, no_name))
        if self.distractor is not None:
            losses["distractor"] = binary_loss(self.distractor(fused.objects)[..., 0], labels.distractors, is_real)
        return losses
