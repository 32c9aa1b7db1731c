"""From a localization model's output to ranked positions, and the instance that each hint matched."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from .bearings import spot_offsets
from .map_index import MapIndex

SAME_PLACE = 5.0  # metres


class Candidates:
    """The R cells that description number `row` retrieved."""

    def __init__(self, outputs: Mapping[str, Any], row: int, index: MapIndex, stride: float) -> None:
        self.index, self.cells = index, outputs["candidates"][row].cpu().numpy()
        self.centres = index.centres[self.cells, :2].numpy()
        self.positions = self.centres + outputs["offsets"][row].detach().cpu().numpy()
        self.cities = np.array([index.cities[cell] for cell in self.cells])
        self._shares = outputs["shares"][row].detach()
        logits = outputs["spot_logits"][row].detach().cpu()
        spots = (self.centres[:, None] + spot_offsets(stride).numpy()).reshape(-1, 2)
        self._same_city = self.cities[:, None] == self.cities
        is_near = (cdist(self.positions, spots) <= SAME_PLACE) & self._same_city.repeat(logits.shape[1], axis=1)
        # (R, R G) the probability of each spot, where it is near the candidate's position
        self._near = is_near * logits.flatten().double().softmax(0).numpy()
        self.scores = self._near.sum(1).clip(max=1)

    def reranked(self, count: int) -> list[int]:
        """By the probability that the true position is within 5 m. Of several that are that close, the best stays."""
        is_same = (cdist(self.positions, self.positions) <= SAME_PLACE) & self._same_city
        kept: list[int] = []
        for candidate in np.argsort(-self.scores, kind="stable").tolist():
            if len(kept) < count and not is_same[candidate, kept].any():
                kept.append(candidate)
        return kept

    def place(self, candidate: int) -> dict[str, Any]:
        return {
            "position": self.positions[candidate].round(2).tolist(),
            "score": float(self.scores[candidate]),
            "city": str(self.cities[candidate]),
            "cell_id": self.index.cell_ids[self.cells[candidate]],
            "cell_center": self.centres[candidate].tolist(),
        }

    def matches(self, candidate: int, hints: Sequence[str], class_names: Sequence[str]) -> list[dict[str, Any]]:
        """As seen from the likeliest spot near the candidate. No two hints get one instance."""
        owner, spot = divmod(int(self._near[candidate].argmax()), self._shares.shape[-1])
        shares = self._shares[: len(hints), owner, :, spot].cpu().numpy()
        choices = np.hstack([shares, np.diag(1 - shares.sum(1))])
        cell, centre = self.index.cells.at(self.cells[owner]), self.index.centres[self.cells[owner]]
        matches = []
        for hint, instance in zip(*linear_sum_assignment(choices, maximize=True), strict=True):
            match = {"text": hints[hint], "label": None, "box": None, "score": float(choices[hint, instance])}
            if instance < shares.shape[1] and cell.labels[instance] >= 0:
                box = cell.boxes[instance] + torch.cat([centre, torch.zeros(3)])
                match |= {"label": class_names[int(cell.labels[instance])], "box": box.numpy().round(2).tolist()}
            matches.append(match)
        return matches
