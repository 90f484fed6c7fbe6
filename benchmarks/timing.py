"""One Run, timed from its trigger to its end."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import psutil

from hivehub.sandbox.control import Sandbox
from hivehub.sandbox.layout import Layout
from pipelines.models import Pipeline
from tests.support.hub import start, step

ROUNDS = 3


class Timing(NamedTuple):
    seconds: float
    # Of the process that ran it.
    cpu_seconds: float
    peak_bytes: int
    rows: int


def time_run(pipeline: Pipeline, workers: psutil.Process) -> Timing:
    before = {child.pid: sum(child.cpu_times()[:2]) for child in workers.children(recursive=True)}
    run, worker, peak = start(pipeline), None, 0
    while run.is_active:
        time.sleep(0.05)
        if not worker and (attempt := step(run).attempt):
            worker = psutil.Process(int(attempt.worker.rpartition(":")[2]))
        peak = max(peak, worker.memory_info().rss if worker else 0)
        run.refresh_from_db(fields=["status", "error", "ended_at"])
    assert worker and run.status == "succeeded", run.error
    return Timing(run.seconds, sum(worker.cpu_times()[:2]) - before[worker.pid], peak, step(run).attempt.rows_verified)


@contextmanager
def profiles_up(layout: Layout, *names: str) -> Iterator[None]:
    box = Sandbox(layout.folder)
    with ExitStack() as stack:
        for name in names:
            if box.add(name):
                stack.callback(box.remove, name)
        yield
