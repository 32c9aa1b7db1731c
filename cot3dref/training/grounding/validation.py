"""Scoring a model on the validation splits while it trains, and fitting its scores to them at the end."""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

from accelerate import Accelerator
from tqdm import tqdm

from cot3dref.evaluation.calibration import calibrate
from cot3dref.evaluation.metrics import summarize
from cot3dref.evaluation.predictions import Benchmark, open_benchmark, predict
from cot3dref.training.grounding.settings import ValidationSettings
from dataset_scripts.loading import available_splits
from modeling_cot3dref import CoT3DRefModel, CoT3DRefProcessor, GroundingPipeline

FEWEST_TO_CALIBRATE_AGAIN = 200  # rows, of which the threshold rests on the lowest five


def validation_benchmarks(
    datasets: Sequence[str], scenes: Sequence[str], with_points: bool, max_rows: int | None
) -> dict[str, Benchmark]:
    benchmarks: dict[str, Benchmark] = {}
    for number, dataset in enumerate(datasets):
        if "validation" in available_splits(dataset):
            name = Path(dataset).name + f"-{number}" * (Path(dataset).name in benchmarks)
            benchmarks[name] = open_benchmark(dataset, "validation", scenes, with_points, max_rows)
    return benchmarks


class Validator:
    def __init__(
        self,
        accelerator: Accelerator,
        settings: ValidationSettings,
        model: CoT3DRefModel,
        processor: CoT3DRefProcessor,
        datasets: Sequence[str],
        scenes: Sequence[str],
    ) -> None:
        self.accelerator, self.settings, self.model, self.processor = accelerator, settings, model, processor
        reads_points = processor.object_encoder == "points"
        self.labels = ["true"] if reads_points else settings.labels
        self.benchmarks = validation_benchmarks(datasets, scenes, reads_points, settings.max_rows)

    def __call__(self) -> dict[str, float]:
        accuracies, counts = {}, {}
        for name, benchmark in self.benchmarks.items():
            for labels in self.labels:
                records = predict(self._pipeline(), benchmark.with_labels(labels), self.accelerator)
                accuracies[f"{name}/{labels}"] = summarize(records)["accuracy"]["overall"]["value"]
                counts[f"{name}/rows"] = float(len(records))
        if not accuracies:
            return {}
        if self.accelerator.is_main_process:
            tqdm.write("Validation: " + ", ".join(f"{k} {v:.1%}" for k, v in accuracies.items()), sys.stderr)
        return accuracies | counts | {"score": mean(accuracies.values())}

    def calibrate(self, knows_absence: bool, is_calibrated: bool = False) -> None:
        """A model that never saw a target go missing cannot tell, and always answers `found`.

        One that `is_calibrated`, by the model it started from, is fitted again only on enough rows to do better.
        """
        benchmarks = [benchmark.with_labels(self.labels[0]) for benchmark in self.benchmarks.values()]
        if is_calibrated:
            benchmarks = [benchmark for benchmark in benchmarks if len(benchmark.rows) >= FEWEST_TO_CALIBRATE_AGAIN]
        else:
            self.model.config.found_threshold = 0.0
        if benchmarks and self.settings.times:
            false_alarms = self.settings.false_alarms if knows_absence else None
            calibrate(self._pipeline(), benchmarks, false_alarms, self.accelerator)

    def _pipeline(self) -> GroundingPipeline:
        return GroundingPipeline(self.model.eval(), processor=self.processor, device=self.accelerator.device)
