"""The instance query extractor of IFRP-T2P, which cuts a raw point cloud into labelled objects."""

from dataclasses import dataclass

import torch
from torch import Tensor
from transformers.utils import ModelOutput

from .configuration_segmenter import SegmenterConfig
from .hub.model import TaskModel
from .segmentation.decoder import Proposals, QueryDecoder
from .segmentation.instances import Instances, confident_queries, measure_instances
from .segmentation.losses import LOSS_WEIGHTS, describe_truth, query_losses, vote_losses
from .segmentation.points import PointVoter, Votes, Voxels, seed_affinities
from .segmentation.seeds import balanced_sample, seed_indices

POINTS_AT_ONCE = 2048


@dataclass
class SegmenterOutput(ModelOutput):
    """For B clouds and Q queries.

    Args:
        loss: The weighted sum of `losses`, if the true instances were given.
        class_logits: (B, Q, C + 1) where the last is "no object".
        queries: (B, Q, D) before filtering.
        instances: Each cloud's `Instances`, if the true ones were not given.
        losses: Each loss by name, unweighted.
    """

    loss: Tensor | None = None
    class_logits: Tensor | None = None
    queries: Tensor | None = None
    instances: list[Instances] | None = None
    losses: dict[str, Tensor] | None = None


class SegmenterModel(TaskModel):
    config_class = SegmenterConfig
    base_model_prefix = "segmenter"
    main_input_name = "points"
    float32_parts = ("decoder",)

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__(config)
        self.voter = PointVoter(config)
        self.decoder = QueryDecoder(config)
        self.post_init()

    def forward(
        self,
        points: Tensor,
        counts: Tensor,
        effort: int | Tensor = 1,
        instance_labels: Tensor | None = None,
        class_labels: Tensor | None = None,
    ) -> SegmenterOutput:
        """Args:
        points: (P, 6) xyz in metres and rgb in 0-255, of B clouds end to end. Each has its ground at z = 0.
        counts: (B,) the points of each.
        effort: Multiplies the number of queries and of samples.
        instance_labels: (P,) each point's true instance within its cloud, or -1.
        class_labels: (B, N) each true instance's class, padded with -1.
        """
        config, voxels = self.config, self.voter.voxelize(points, counts)
        clouds = torch.arange(len(points), device=points.device).split(counts.tolist())
        sampled = torch.stack([self._sample(voxels, cloud, config.num_samples * int(effort)) for cloud in clouds])
        samples = self.voter(voxels, sampled)
        seeded = seed_indices(samples, config.num_queries * int(effort))
        seeds = Votes(*(part[torch.arange(len(clouds))[:, None], seeded] for part in samples))
        keys = [voxels.at(scale, sampled) for scale in range(len(config.widths) - 1, 0, -1)]
        layers = self.decoder(seeds, samples, keys)
        output = {"class_logits": layers[-1].class_logits, "queries": layers[-1].queries}
        if instance_labels is None or class_labels is None:
            parts = zip(clouds, zip(*seeds, strict=True), zip(*layers[-1], strict=True), strict=True)
            instances = [self._instances(voxels, cloud, Votes(*own), Proposals(*last)) for cloud, own, last in parts]
            return SegmenterOutput(instances=instances, **output)
        with torch.autocast(points.device.type, enabled=False):
            classes = len(config.class_names)
            truth = describe_truth(points[:, :3], counts, instance_labels, class_labels, sampled, classes)
            losses = vote_losses(samples, truth, config.voxel_size) | query_losses(layers, truth, seeded)
        loss = torch.stack([LOSS_WEIGHTS[name] * value for name, value in losses.items()]).sum()
        return SegmenterOutput(loss=loss, losses=losses, **output)

    @torch.no_grad()
    def _sample(self, voxels: Voxels, cloud: Tensor, count: int) -> Tensor:
        classes = torch.cat([self.voter(voxels, part).class_logits.max(-1).indices for part in _even_parts(cloud)])
        return cloud[balanced_sample(classes[: len(cloud)], voxels.rows[0][cloud], count)]

    @torch.no_grad()
    def _instances(self, voxels: Voxels, cloud: Tensor, seeds: Votes, proposals: Proposals) -> Instances:
        """A point that is in several masks goes to the one with the highest probability times score."""
        kept, labels, scores = confident_queries(proposals, self.config.score_threshold, self.config.overlap_threshold)
        queries, seeds = proposals.queries[kept], Votes(*(part[None, kept] for part in seeds))
        owners = []
        for part in _even_parts(cloud):
            votes = self.voter(voxels, part[None])
            logits = self.decoder.mask_module(queries[None], votes.features, seed_affinities(seeds, votes))[0]
            claims, claimants = (logits.sigmoid() * (logits > 0) * scores[:, None]).max(0)
            owners.append(claimants.masked_fill(claims == 0, -1))
        return measure_instances(queries, labels, scores, voxels.points[cloud], torch.cat(owners)[: len(cloud)])


def _even_parts(indices: Tensor) -> Tensor:
    """Parts of one size, the last padded, which bounds both the memory and the kernels that a CPU prepares."""
    padding = indices[-1:].expand(-len(indices) % POINTS_AT_ONCE)
    return torch.cat([indices, padding]).view(-1, POINTS_AT_ONCE)
