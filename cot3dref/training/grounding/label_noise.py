"""Wrong labels like those of a point-cloud classifier, learnt from the training scenes' `predicted_label` column."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from modeling_cot3dref import Scene

OWN_GUESS_SHARE = 0.4  # The rest are drawn anew, so that a room's mistakes cannot be learnt by heart.


class LabelNoise:
    def __init__(self, scenes: Iterable[Scene]) -> None:
        self._guesses: dict[str, list[str]] = defaultdict(list)
        self._errors: dict[str, list[str]] = defaultdict(list)
        self._labels: list[str] = []
        for scene in scenes:
            self._labels += scene.labels
            for label, guess in zip(scene.labels, scene.predicted_labels or (), strict=False):
                self._guesses[label].append(guess)
                if guess != label:
                    self._errors[label].append(guess)

    @property
    def knows_guesses(self) -> bool:
        return bool(self._guesses)

    def guess(self, scene: Scene, extra_errors: float, rng: np.random.Generator) -> tuple[str, ...]:
        """A classifier does better on its own training scans than elsewhere; `extra_errors` makes up for that."""
        draws = rng.random((len(scene), 3)).tolist()
        guesses = []
        for label, own, (wrong, kept, pick) in zip(
            scene.labels, scene.predicted_labels or scene.labels, draws, strict=True
        ):
            if wrong < extra_errors:
                guesses.append(self.error(label, pick))
            else:
                guesses.append(own if kept < OWN_GUESS_SHARE else _pick(self._guesses.get(label) or [own], pick))
        return tuple(guesses)

    def error(self, label: str, draw: float) -> str:
        """A label that this one is mistaken for. `draw` is uniform in 0-1."""
        return _pick(self._errors.get(label) or self._labels, draw)


def _pick(labels: Sequence[str], draw: float) -> str:
    return labels[int(draw * len(labels))]
