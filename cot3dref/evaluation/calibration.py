"""Fitting a model's scores and its `found` flag to held-out rows."""

from collections.abc import Sequence

import numpy as np
from accelerate import Accelerator
from accelerate.utils import gather_object
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from cot3dref.evaluation.predictions import Benchmark, ground_rows
from modeling_cot3dref import GroundingPipeline

TEMPERATURES = (0.25, 8.0)
SMALLEST_PROBABILITY = 1e-30


def calibrate(
    pipeline: GroundingPipeline,
    benchmarks: Sequence[Benchmark],
    false_alarms: float | None,
    accelerator: Accelerator | None = None,
) -> None:
    """Set `score_temperature` and, so that no benchmark has more than `false_alarms`, `found_threshold`."""
    config = pipeline.model.config
    config.score_temperature = 1.0
    answers, thresholds = [], []
    for benchmark in benchmarks:
        rows = [
            (result["target"]["probabilities"], list(map(scene.index_of, target_ids)), result["presence"])
            for number, scene, result in ground_rows(pipeline, benchmark, accelerator, top_k=0, details=True)
            if (target_ids := benchmark.rows[number]["target_ids"])
        ]
        rows = gather_object(rows) if accelerator else rows
        answers += [(probabilities, targets[0]) for probabilities, targets, _ in rows if len(targets) == 1]
        if rows:
            thresholds.append(np.quantile([presence for *_, presence in rows], false_alarms or 0, method="lower"))
    if not answers:
        return
    config.score_temperature = fit_temperature(answers)
    if false_alarms is not None:
        config.found_threshold = float(min(thresholds))


def fit_temperature(answers: Sequence[tuple[Sequence[float], int]]) -> float:
    """The temperature under which the true targets are likeliest. Each answer is (probabilities, target)."""
    logits = np.full((len(answers), max(len(probabilities) for probabilities, _ in answers)), -np.inf)
    for row, (probabilities, _) in zip(logits, answers, strict=True):
        row[: len(probabilities)] = np.log(np.maximum(probabilities, SMALLEST_PROBABILITY))
    true_logits = logits[np.arange(len(answers)), [target for _, target in answers]]

    def loss(temperature: float) -> float:
        return float((logsumexp(logits / temperature, axis=1) - true_logits / temperature).mean())

    return float(minimize_scalar(loss, bounds=TEMPERATURES, method="bounded").x)
