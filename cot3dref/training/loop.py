"""The train loop. It knows nothing of the task: the model returns its own loss."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from numpy.random import SeedSequence
from torch import Tensor, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from cot3dref.training.machines import from_main
from cot3dref.training.optimization import build_optimizer, rate_factor
from cot3dref.training.run_folder import RunFolder
from cot3dref.training.settings import Recipe
from modeling_cot3dref import InputError

LOG_EVERY = 50
READ_ON_THE_HOST = ["label_token_ids"]


@dataclass
class Progress:
    """Attributes:
    seconds: Spent in training steps, of which `waiting_seconds` for data.
    """

    step: int = 0
    seconds: float = 0.0
    waiting_seconds: float = 0.0
    best_step: int | None = None
    best_metrics: dict[str, float] = field(default_factory=dict)


def own_loss(model: Any, batch: dict[str, Any]) -> Any:
    return model(**batch)


class TrainLoop:
    """Args:
    batches: Maps a batch's number, counted over all epochs, to the model's arguments; `len` is one epoch's count.
    validate: Returns figures by name, the same on every process. The highest `score` is best.
    objective: Maps the model and a batch to an output with `loss` and `losses`.
    """

    def __init__(
        self,
        accelerator: Accelerator,
        recipe: Recipe,
        model: nn.Module,
        batches: Any,
        validate: Callable[[], dict[str, float]],
        folder: RunFolder,
        objective: Callable[[Any, dict[str, Any]], Any] = own_loss,
    ) -> None:
        self.accelerator, self.recipe, self.batches, self.validate = accelerator, recipe, batches, validate
        self.model, self.folder, self.objective = model.train(), folder, objective
        optimizer = build_optimizer(model, recipe.optimizer, has_bf16=accelerator.mixed_precision == "bf16")
        self.wrapped, self.optimizer = accelerator.prepare(model, optimizer)
        self.trainable = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.batches_per_step = recipe.accumulation_steps * accelerator.num_processes
        self.total_steps = -(-recipe.epochs * len(batches) // self.batches_per_step)
        self._pins_batches = accelerator.device.type == "cuda"  # Only a pinned batch may be sent without waiting.
        self.progress = Progress()
        self.best_weights: dict[str, Tensor] = {}
        self._losses: dict[str, list[Tensor]] = defaultdict(list)

    def run(self) -> Progress:
        """Train, from the folder's checkpoint if it has one, and leave the model with its best weights."""
        self._resume()
        self.accelerator.init_trackers("cot3dref", asdict(self.recipe))
        try:
            self._train()
        finally:
            for tracker in self.accelerator.trackers:
                tracker.finish()
        self.model.load_state_dict(self.best_weights, strict=False)
        return self.progress

    def _train(self) -> None:
        recipe, progress, total = self.recipe, self.progress, self.total_steps
        times = recipe.validation.times
        validation_steps = {total * (number + 1) // times for number in range(times)}
        first, rank = progress.step * self.batches_per_step, self.accelerator.process_index
        numbers = range(first + rank, total * self.batches_per_step, self.accelerator.num_processes)
        workers, pin = recipe.data.workers, self._pins_batches
        loader = iter(DataLoader(self.batches, batch_size=None, sampler=numbers, num_workers=workers, pin_memory=pin))
        hidden = not self.accelerator.is_main_process
        with tqdm(initial=progress.step, total=total, desc="Training", disable=hidden, mininterval=1) as bar:
            while progress.step < total:
                self._step(loader)
                bar.update()
                must_save = progress.step % recipe.checkpoint_steps == 0 or progress.step in validation_steps
                if must_save or progress.step % LOG_EVERY == 0 or progress.step == total:
                    bar.set_postfix(loss=f"{self._log_losses():.3f}", refresh=False)
                if progress.step in validation_steps:
                    self._validate()
                if must_save and self.accelerator.is_main_process:
                    self._save()

    def _step(self, loader: Any) -> None:
        recipe, accelerator, progress = self.recipe, self.accelerator, self.progress
        started = time.perf_counter()
        torch.manual_seed(SeedSequence([recipe.seed, progress.step, accelerator.process_index]).generate_state(1)[0])
        factor = rate_factor(recipe.optimizer, progress.step, self.total_steps, recipe.epochs)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_rate"] * factor
        for remaining in reversed(range(recipe.accumulation_steps)):
            asked = time.perf_counter()
            batch = send_to_device(
                next(loader), accelerator.device, non_blocking=self._pins_batches, skip_keys=READ_ON_THE_HOST
            )
            progress.waiting_seconds += time.perf_counter() - asked
            with accelerator.no_sync(self.wrapped) if remaining else nullcontext():
                with accelerator.autocast():
                    output = self.objective(self.wrapped, batch)
                accelerator.backward(output.loss / recipe.accumulation_steps)
            for name, loss in {"total": output.loss, **output.losses}.items():
                self._losses[name].append(loss.detach())
        if recipe.optimizer.max_grad_norm:
            accelerator.unscale_gradients()
            nn.utils.clip_grad_norm_(self.trainable, recipe.optimizer.max_grad_norm, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()
        progress.step += 1
        progress.seconds += time.perf_counter() - started

    def _log_losses(self) -> float:
        """The only place that waits for a GPU. It runs before every checkpoint, so none is spoilt."""
        means = {
            name: self.accelerator.reduce(torch.stack(losses).float().mean(), "mean").item()
            for name, losses in self._losses.items()
        }
        self._losses.clear()
        weight_norm = torch.nn.utils.get_total_norm(self.trainable)
        if not torch.isfinite(weight_norm + means["total"]):
            raise InputError(
                f"the loss stopped being finite by step {self.progress.step}; nothing was saved since. "
                "Lower optimizer.learning_rate, or set mixed_precision=no"
            )
        logged = {f"loss/{name}": mean for name, mean in means.items()}
        self.accelerator.log(logged | {"learning_rate": self.optimizer.param_groups[0]["lr"]}, self.progress.step)
        return means["total"]

    def _validate(self) -> None:
        metrics = self.validate()
        self.model.train()
        self.accelerator.log({f"validation/{name}": value for name, value in metrics.items()}, self.progress.step)
        if metrics and metrics["score"] >= self.progress.best_metrics.get("score", -torch.inf):
            self.progress.best_step, self.progress.best_metrics = self.progress.step, metrics
            self.best_weights = {name: weight.cpu().clone() for name, weight in self._changing_weights().items()}

    def _changing_weights(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.model.named_parameters() if not parameter.requires_grad}
        return {name: weight for name, weight in self.model.state_dict().items() if name not in frozen}

    def _save(self) -> None:
        scaler = self.accelerator.scaler
        state = {"progress": asdict(self.progress), "weights": self._changing_weights(), "best": self.best_weights}
        state |= {"optimizer": self.optimizer.state_dict(), "scaler": scaler.state_dict() if scaler else {}}
        self.folder.save_checkpoint(state)

    def _resume(self) -> None:
        if (state := from_main(self.accelerator, self.folder.load_checkpoint)) is None:
            return
        self.progress, self.best_weights = Progress(**state["progress"]), state["best"]
        self.model.load_state_dict(self.model.state_dict() | state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(state["scaler"])
