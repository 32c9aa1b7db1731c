"""Train and score every combination of chain head, data fraction and seed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from cot3dref.evaluation.metrics import summarize
from cot3dref.evaluation.predictions import Benchmark, open_benchmark, predict
from cot3dref.loading import load_model
from cot3dref.training.recipe import load_recipe
from cot3dref.training.runs import RunInputs
from cot3dref.training.tasks import train
from modeling_cot3dref import GroundingPipeline, InputError
from modeling_cot3dref.pipeline_grounding import Questions
from modeling_cot3dref.storage.files import write_whole

NO_DISTRACTOR = "-no-distractor"


@dataclass
class Sweep:
    """Attributes:
    heads: Chain heads; one that ends in `-no-distractor` trains without that loss.
    labels: What a `labels` model sees when it is scored.
    """

    recipe: str
    overrides: Sequence[str]
    inputs: RunInputs
    heads: Sequence[str]
    fractions: Sequence[float]
    seeds: Sequence[int]
    split: str
    labels: str


class SharedTextPipeline(GroundingPipeline):
    """The runs of a sweep score the same batches with the same frozen text encoder, which is most of the work."""

    text_states: dict[tuple, torch.Tensor]

    def _forward(self, questions: Questions) -> dict[str, Any]:
        tensors = questions.inputs
        if self.model.config.freeze_text_encoder:
            key = tuple(map(tuple, tensors["input_ids"].tolist()))
            if key not in self.text_states:
                self.text_states[key] = self.model.text_encoder(**tensors.to(self.device)).states
            tensors["text_states"] = self.text_states[key]
        return super()._forward(questions)


def run_sweep(sweep: Sweep, out: Path) -> pd.DataFrame:
    """One row for each run. Runs and scores that `out` already holds are not made again."""
    if load_recipe(sweep.recipe, sweep.overrides).task != "grounding":
        raise InputError(f"{sweep.recipe}: a sweep is over chain heads, so it needs a grounding recipe")
    text_states: dict[tuple, torch.Tensor] = {}
    rows = []
    for seed, fraction, head in product(sweep.seeds, sweep.fractions, sweep.heads):
        settings = [f"model.chain_head={head.removesuffix(NO_DISTRACTOR)}", f"data.fraction={fraction}", f"seed={seed}"]
        settings += ["model.distractor_weight=0"] * head.endswith(NO_DISTRACTOR)
        folder = out / f"{head}-fraction{fraction:g}-seed{seed}"
        training = train(load_recipe(sweep.recipe, [*sweep.overrides, *settings]), sweep.inputs, folder)
        if training is None:
            continue  # Only the main process scores.
        scores = folder / f"{sweep.split}-{sweep.labels}.json"
        if not scores.exists():
            model, processor = load_model(folder)
            pipeline = SharedTextPipeline(model, processor=processor, device=sweep.inputs.device)
            pipeline.text_states = text_states
            figures = summarize(predict(pipeline, _benchmark(sweep, processor.object_encoder == "points")))
            write_whole(scores, json.dumps(figures, indent=1).encode())
        accuracy = {name: figure["value"] for name, figure in json.loads(scores.read_bytes())["accuracy"].items()}
        rows.append({"head": head, "fraction": fraction, "seed": seed, "seconds": training["seconds"]} | accuracy)
    return pd.DataFrame(rows)


def _benchmark(sweep: Sweep, reads_points: bool) -> Benchmark:
    benchmark = open_benchmark(sweep.inputs.datasets[0], sweep.split, sweep.inputs.scenes, reads_points)
    return benchmark if reads_points else benchmark.with_labels(sweep.labels)
