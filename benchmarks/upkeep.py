"""Metrics, retention, backup and restore in a crowded home. It leaves the home crowded, less its oldest Runs."""

import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from django.db import connection
from django.test import override_settings

from accounts.models import Role
from benchmarks.scale import Visitor
from hivehub.home import home
from hivehub.sandbox.layout import Layout
from pipelines.engine import retention
from pipelines.models import Pipeline, StepRun
from tests.support import crowd
from tests.support.hub import Server, save, start, value, wait
from tests.support.people import person
from tests.upkeep.homes import Home

HEADINGS = ("With 1,000 Pipelines and a million StepRuns", "Median", "Slowest")
PRUNING_SECONDS = 15


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, str, str]]:
    if StepRun.objects.count() < 1_000_000:
        crowd.fill()
    admin, pipeline = Visitor(server, person(Role.ADMIN)), save(value("1"))
    yield "/metrics", *admin.times("/metrics")
    yield "The Health page", *admin.times("/health/")
    with ThreadPoolExecutor() as beside, tempfile.TemporaryDirectory() as folder:
        yield "A Run of one Step", *_runs_during(beside.submit(time.sleep, 3), pipeline)
        started, file = time.monotonic(), Path(folder, "backup.zip")
        backup = beside.submit(Home(home()), "backup", file)
        yield "… during a backup", *_runs_during(backup, pipeline)
        yield f"hivehub backup, {file.stat().st_size / 1e6:.0f} MB", f"{time.monotonic() - started:.0f} s", ""
        started = time.monotonic()
        Home(Path(folder, "restored"), DATABASE_URL="")("restore", file)
        yield "hivehub restore, into SQLite", f"{time.monotonic() - started:.0f} s", ""
        yield "A Run of one Step during retention", *_runs_during(pruning := beside.submit(_prune), pipeline)
        yield "Runs removed in a second", f"{pruning.result() / PRUNING_SECONDS:,.0f}", ""


def _prune() -> int:
    with closing(connection), override_settings(KEEP_RUNS_DAYS=20):
        return retention.prune(PRUNING_SECONDS)["Runs"]


def _runs_during(work: Future[Any], pipeline: Pipeline) -> tuple[str, str]:
    taken = []
    while not work.done():
        taken.append(wait(start(pipeline)).seconds * 1000)
        time.sleep(0.1)
    work.result()
    return f"{median(taken):.0f} ms", f"{max(taken):.0f} ms"
