"""The extractor's losses: on each point's vote, and on the queries after Hungarian matching."""

from typing import NamedTuple

import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from .decoder import Proposals
from .points import Votes

LOSS_WEIGHTS = {"point_class": 2.0, "point_centre": 2.0, "point_radius": 1.0, "class": 2.0, "mask": 5.0, "dice": 2.0}
SMALLEST_MATCH = 0.2  # Dice. A query cannot learn an instance far from its seed.
WORST_OVERLAP, BEST_OVERLAP = 0.25, 0.75  # Between these IoUs, a query's wanted confidence rises from 0 to 1.


class Truth(NamedTuple):
    """The true instances of S points in each of B clouds.

    Attributes:
        owners: (B, S) each point's instance, or N for the background.
        classes: (B, N + 1) each instance's class; C for the background and for padding.
        centres, radii: (B, N + 1, 3) and (B, N + 1), over all points of the cloud.
    """

    owners: Tensor
    classes: Tensor
    centres: Tensor
    radii: Tensor


@torch.no_grad()
def describe_truth(
    xyz: Tensor, counts: Tensor, instances: Tensor, classes: Tensor, samples: Tensor, num_classes: int
) -> Truth:
    """`instances` (P,) are places in `classes` (B, N), both -1 for none. `samples` (B, S) index the P points."""
    classes = functional.pad(classes, (0, 1), value=-1)
    owners = instances % classes.shape[1]
    slots = torch.repeat_interleave(counts) * classes.shape[1] + owners
    sizes = slots.bincount(minlength=classes.numel()).clamp(min=1)
    centres = xyz.new_zeros(classes.numel(), 3).index_add_(0, slots, xyz) / sizes[:, None]
    spreads = slots.bincount((xyz - centres[slots]).square().sum(1), minlength=classes.numel()) / sizes
    shape = classes.shape
    return Truth(owners[samples], classes % (num_classes + 1), centres.view(*shape, 3), spreads.sqrt().view(shape))


def vote_losses(votes: Votes, truth: Truth, smallest_radius: float) -> dict[str, Tensor]:
    owners = truth.owners
    is_object = (owners < truth.classes.shape[1] - 1).float()
    weights = is_object / is_object.sum().clamp(min=1)
    radii = truth.radii.gather(1, owners).clamp(min=smallest_radius)
    offsets = truth.centres.gather(1, owners[..., None].expand(-1, -1, 3)) - votes.points[..., :3]
    classes = truth.classes.gather(1, owners)
    return {
        "point_class": functional.cross_entropy(votes.class_logits.flatten(0, 1), classes.flatten()),
        "point_centre": ((votes.directions - offsets / radii[..., None]).abs().sum(-1) * weights).sum(),
        "point_radius": ((votes.log_radii - radii.log()).abs() * weights).sum(),
    }


def query_losses(layers: list[Proposals], truth: Truth, seeds: Tensor) -> dict[str, Tensor]:
    """The mean over the layers, each matched by itself. `seeds` (B, Q) index the S points."""
    slots = torch.arange(truth.classes.shape[1], device=seeds.device)
    true_masks = (truth.owners[:, None] == slots[:, None]).float()
    losses = [_layer_losses(layer, truth, true_masks, truth.owners.gather(1, seeds)) for layer in layers]
    return {name: torch.stack([layer[name] for layer in losses]).mean() for name in losses[0]}


def _layer_losses(layer: Proposals, truth: Truth, true_masks: Tensor, seed_owners: Tensor) -> dict[str, Tensor]:
    """Both mask losses come as (B, Q, N + 1) tables, which serve as the matching's costs too."""
    logits, background = layer.mask_logits, true_masks.shape[1] - 1
    shares, true_sizes = logits.sigmoid(), true_masks.sum(-1)[:, None]
    mask = (functional.softplus(logits).sum(-1, keepdim=True) - logits @ true_masks.mT) / logits.shape[-1]
    dice = 1 - (2 * shares @ true_masks.mT + 1) / (shares.sum(-1, keepdim=True) + true_sizes + 1)
    log_classes = layer.class_logits.log_softmax(-1)
    log_true_classes = log_classes.gather(2, truth.classes[:, None].expand_as(dice))
    with torch.no_grad():
        costs = LOSS_WEIGHTS["mask"] * mask + LOSS_WEIGHTS["dice"] * dice
        costs -= LOSS_WEIGHTS["class"] * log_true_classes.exp()
        owners = match_queries(costs, dice < 1 - SMALLEST_MATCH, true_sizes[:, 0] > 0, seed_owners)[..., None]
        is_object = owners < background
        weights = is_object / (owners == owners.mT).sum(-1, keepdim=True)  # Each instance counts once.
        weights /= weights.sum().clamp(min=1)
        cut = (logits > 0).float()
        shared = cut @ true_masks.mT
        overlaps = (shared / (cut.sum(-1, keepdim=True) + true_sizes - shared).clamp(min=1)).gather(2, owners)
        wanted = is_object * ((overlaps - WORST_OVERLAP) / (BEST_OVERLAP - WORST_OVERLAP)).clamp(0, 1)
    return {
        "class": -(wanted * log_true_classes.gather(2, owners) + (1 - wanted) * log_classes[..., -1:]).mean(),
        "mask": (mask.gather(2, owners) * weights).sum(),
        "dice": (dice.gather(2, owners) * weights).sum(),
    }


def match_queries(costs: Tensor, allowed: Tensor, present: Tensor, seed_owners: Tensor) -> Tensor:
    """(B, Q) the instance that each query learns: its Hungarian match if that is `allowed`, or else its seed's.

    `costs` and `allowed` are (B, Q, N + 1), and `present` is (B, N + 1). The last instance is the background.
    """
    owners, allowed, present = seed_owners.cpu().numpy().copy(), allowed.cpu(), present.cpu()
    for cloud, cloud_costs in enumerate(costs.nan_to_num(0, 0, 0).cpu().numpy()):
        instances = present[cloud, :-1].numpy().nonzero()[0]
        queries, columns = linear_sum_assignment(cloud_costs[:, instances])
        kept = allowed[cloud].numpy()[queries, instances[columns]]
        owners[cloud, queries[kept]] = instances[columns[kept]]
    return torch.from_numpy(owners).to(costs.device)
