"""Run one job for each scan in several processes, in order, with a progress bar."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

import torch
from tqdm import tqdm

Task = TypeVar("Task")
Result = TypeVar("Result")

TASKS_AHEAD_PER_WORKER = 4  # Finished scans wait in memory until they are written.

_job: Callable[[Any], Any]


def map_scans(job: Callable[[Task], Result], tasks: Sequence[Task], workers: int) -> Iterator[Result]:
    """`map(job, tasks)`. Each worker keeps one copy of `job`, so a model that it loads is loaded once."""
    workers = min(workers, len(tasks))
    results = _map_in_processes(job, tasks, workers) if workers > 1 else map(job, tasks)
    yield from tqdm(results, total=len(tasks), unit="scan", disable=None)


def _map_in_processes(job: Callable[[Task], Result], tasks: Sequence[Task], workers: int) -> Iterator[Result]:
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(job,))
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(_run, task))
            if len(pending) >= workers * TASKS_AHEAD_PER_WORKER:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise ChildProcessError("a worker was killed, perhaps for lack of memory; try fewer --workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Callable[[Any], Any]) -> None:
    global _job
    _job = job
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """The workers of a killed build would otherwise wait for ever, holding the lock on its folder."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(task: Any) -> Any:
    return _job(task)
