"""A run's curves, for TensorBoard."""

import time
from pathlib import Path
from typing import Any

from accelerate.tracking import GeneralTracker, on_main_process
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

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
