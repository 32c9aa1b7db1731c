"""A run's curves, for TensorBoard and for any other of Accelerate's trackers."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate.tracking import LOGGER_TYPE_TO_CLASS, GeneralTracker, get_available_trackers, on_main_process
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from modeling_cot3dref import InputError
from modeling_cot3dref.storage.full_disk import reporting_full_disk


class Curves(GeneralTracker):
    """TensorBoard's own writer works in a thread, whose death on a full disk can leave training waiting for ever."""

    name, requires_logging_directory, tracker = "curves", False, None

    def __init__(self, run_folder: Path) -> None:
        super().__init__()
        # A resumed run has a new file, since the last one may end in half a record.
        self._path = run_folder / "tensorboard" / f"events.out.tfevents.{time.time_ns()}"

    @on_main_process
    def log(self, values: dict[str, float], step: int | None = None, **_: Any) -> None:
        summary = Summary(value=[Summary.Value(tag=name, simple_value=value) for name, value in values.items()])
        with reporting_full_disk(self._path):
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(Event(wall_time=time.time(), step=step, summary=summary).SerializeToString())


def trackers(run_folder: Path, report_to: Sequence[str]) -> list[GeneralTracker | str]:
    """TensorBoard's curves are always written. Accelerate would pass over a tracker that is not installed."""
    installed = list(map(str, get_available_trackers()))
    names = {*report_to, *(installed if "all" in report_to else ())} - {"all", "tensorboard"}
    for name in names:
        if name not in LOGGER_TYPE_TO_CLASS:
            raise InputError(f"no tracker is named {name!r}; there are {', '.join(LOGGER_TYPE_TO_CLASS)} and all")
        if name not in installed:
            raise InputError(f"the tracker {name} is not installed; run `pip install {name}`")
    return [Curves(run_folder), *sorted(names)]
