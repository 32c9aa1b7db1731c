"""IFRP-T2P, which finds a described position in a city's raw point cloud."""

import hashlib
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModel, PreTrainedModel
from transformers.utils import ModelOutput

from .configuration_localizer import LocalizerConfig
from .hub.model import TaskModel
from .localization.cell_instances import Cells
from .localization.coarse import CoarseStage
from .localization.fine import FineStage
from .localization.layers import Hints
from .modeling_segmenter import SegmenterModel
from .nn.padding import MASKED

CELLS_AT_ONCE = 128
# Those that change an index without changing a weight. They are part of its format.
INDEXING_SETTINGS = ("cell_size", "cell_stride", "max_instances")
EXTRACTOR_SETTINGS = ("voxel_size", "num_passes", "num_queries", "num_samples", "score_threshold", "overlap_threshold")


@dataclass
class LocalizerOutput(ModelOutput):
    """For B descriptions of H hints, and the R cells that each retrieves, with K instances and G spots each.

    Args:
        loss: The sum of `losses`, in training.
        candidates, similarities: (B, R) places in the map, from the most similar.
        offsets: (B, R, 2) the regressed position, in metres from each cell's centre.
        spot_logits: (B, R, G) the re-ranker's, for the spots in each cell's middle.
        shares: (B, H, R, K, G) the probability that a hint means an instance, if the position is that spot.
        losses: Each loss by name.
    """

    loss: Tensor | None = None
    candidates: Tensor | None = None
    similarities: Tensor | None = None
    offsets: Tensor | None = None
    spot_logits: Tensor | None = None
    shares: Tensor | None = None
    losses: dict[str, Tensor] | None = None


class LocalizerModel(TaskModel):
    config_class = LocalizerConfig
    base_model_prefix = "localizer"
    float32_parts = ("extractor", "coarse", "fine")  # So an index serves in every precision.

    def __init__(self, config: LocalizerConfig, text_model: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.text_encoder = AutoModel.from_config(config.text_config) if text_model is None else text_model
        self.text_encoder.pooler = None
        self.extractor = SegmenterModel(config.extractor_config)  # type: ignore[arg-type]
        self.coarse, self.fine = CoarseStage(config), FineStage(config)
        self.post_init()

    def train(self, mode: bool = True) -> "LocalizerModel":
        super().train(mode)
        for frozen in (self.text_encoder, self.extractor):
            frozen.requires_grad_(False).eval()
        return self

    def fingerprint(self, with_coarse: bool = True) -> str:
        """Of all that a map's index depends on. Rounding the weights to a bundle's float16 leaves it as it is."""
        config: Any = self.config
        settings = [getattr(config, name) for name in INDEXING_SETTINGS]
        settings += [getattr(config.extractor_config, name) for name in EXTRACTOR_SETTINGS]
        digest = hashlib.sha256(repr(list(map(float, settings))).encode())
        weights = (*self.extractor.parameters(), *(self.coarse.parameters() if with_coarse else ()))
        digest.update(torch.cat([weight.detach().flatten()[:64] for weight in weights]).half().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]

    @torch.no_grad()
    def embed_cells(self, cells: Cells) -> Tensor:
        """(N, E) on the CPU, for `cells` (N,)."""
        parts = (slice(start, start + CELLS_AT_ONCE) for start in range(0, len(cells.labels), CELLS_AT_ONCE))
        return torch.cat([self.coarse.embed_cells(cells.at(part).to(self.device)).cpu() for part in parts])

    def read_hints(
        self, input_ids: Tensor, attention_mask: Tensor, hint_index: Tensor, text_states: Tensor | None = None
    ) -> Hints:
        if text_states is None:
            text_states = self.text_encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        return Hints(text_states.float(), (attention_mask == 0) * MASKED, hint_index)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        hint_index: Tensor,
        cells: Cells,
        cell_embeddings: Tensor | None = None,
        text_states: Tensor | None = None,
        cell_numbers: Tensor | None = None,
        true_offsets: Tensor | None = None,
    ) -> LocalizerOutput:
        """Args:
        input_ids, attention_mask: (U, T) the distinct hints.
        hint_index: (B, H) each description's hints among them, padded with -1.
        cells, cell_embeddings: A map's, (N,) and (N, E). They may stay on the CPU.
        text_states: (U, T, E) stands in for running the text encoder.
        cell_numbers: (B,) trains the coarse stage, with each description's own cell as `cells` (B,).
        true_offsets: (B, C, 2) trains the fine stage on `cells` (B, C).
        """
        hints = self.read_hints(input_ids, attention_mask, hint_index, text_states)
        if cell_numbers is not None:
            loss = self.coarse.loss(hints, cells, cell_numbers)
            return LocalizerOutput(loss=loss, losses={"contrastive": loss})
        if true_offsets is not None:
            losses = self.fine.losses(hints, cells, true_offsets)
            return LocalizerOutput(loss=losses["position"] + losses["matching"], losses=losses)
        embeddings = self.embed_cells(cells) if cell_embeddings is None else cell_embeddings
        texts = self.coarse.embed_texts(hints).to(embeddings.device)
        with torch.autocast(embeddings.device.type, enabled=False):
            similarities = texts @ embeddings.T
        similarities, candidates = similarities.topk(min(self.config.num_candidates, len(embeddings)))
        offsets, matching = self.fine(hints, cells.at(candidates.to(cells.labels.device)).to(self.device))
        return LocalizerOutput(None, candidates, similarities, offsets, *matching)
