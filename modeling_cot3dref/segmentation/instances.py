"""Instances: choosing them among the queries by confidence, and measuring their masks."""

from typing import NamedTuple

import torch
from torch import Tensor

from .decoder import Proposals


class Instances(NamedTuple):
    """K instances of one cloud, from the most confident.

    Attributes:
        queries: (K, D)
        labels: (K,) places in `config.class_names`.
        scores: (K,) the class's probability times the mean probability inside the mask.
        centres, point_counts, colors: (K, 3), (K,) and (K, 3) in 0-255, over each one's points.
        point_instances: (P,) each point's instance, or -1.
    """

    queries: Tensor
    labels: Tensor
    scores: Tensor
    centres: Tensor
    point_counts: Tensor
    colors: Tensor
    point_instances: Tensor


def confident_queries(
    proposals: Proposals, score_threshold: float, overlap_threshold: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The queries of one cloud that are kept, their labels and their scores, each (K,). The best always stays."""
    masks = (proposals.mask_logits > 0).float()
    sizes = masks.sum(1).clamp(min=1)
    probabilities, labels = proposals.class_logits.softmax(-1)[:, :-1].max(-1)
    scores = probabilities * (proposals.mask_logits.sigmoid() * masks).sum(1) / sizes
    with torch.autocast(masks.device.type, enabled=False):
        is_inside = (masks @ masks.T / sizes[:, None] > overlap_threshold).cpu().numpy()
    order = scores.argsort(descending=True, stable=True)
    kept = order[:1].tolist()
    for query in order[1 : int((scores >= score_threshold).sum())].tolist():
        if not is_inside[query, kept].any():
            kept.append(query)
    return order.new_tensor(kept), labels[kept], scores[kept]


def measure_instances(queries: Tensor, labels: Tensor, scores: Tensor, points: Tensor, owners: Tensor) -> Instances:
    """`owners` (P,) gives each of `points` (P, 6) to one of K instances, or to -1. Those with no point go."""
    counts = (owners + 1).bincount(minlength=len(labels) + 1)[1:]
    sums = points.new_zeros(len(labels) + 1, 6).index_add_(0, owners + 1, points)[1:]
    kept = counts > 0
    means = sums[kept] / counts[kept, None]
    renumbered = torch.cat([kept.cumsum(0) - 1, owners.new_tensor([-1])])
    return Instances(
        queries[kept].float(), labels[kept], scores[kept], means[:, :3], counts[kept], means[:, 3:], renumbered[owners]
    )
