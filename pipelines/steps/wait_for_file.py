"""Waits until a file is there, and has stopped growing."""

import hashlib
import time
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from connections.connectors.base import Traits
from connections.connectors.storage import paths
from connections.connectors.storage.base import Entry, Storage
from pipelines import durations, results
from pipelines.durations import Duration
from pipelines.schema import Template
from pipelines.steps.base import NotYet
from pipelines.steps.sensor import Sensor

if TYPE_CHECKING:
    from pipelines.engine.context import StepContext

LISTED_FILES = 1000
# How far the storage's clock may be behind the worker's.
CLOCK_DOUBT_SECONDS = 300


class WaitForFile(Sensor):
    label = "Wait for a file"
    summary = "Go on once a file is there, and whole."
    rank = 6

    connection: Annotated[str, Traits(refers_to=Storage)] = ""
    files: Annotated[
        Template,
        Field(title="File", description="With wildcards, one that fits is enough.", pattern=r"\S"),
        Traits(placeholder="in/orders_{{ ds }}*.csv"),
    ]
    unchanged_for: Annotated[
        Duration, Field(description="So that a file that is still being written is not taken.")
    ] = "10s"

    @property
    def described(self) -> str:
        return self.files

    def run(self, context: StepContext) -> results.StepResult:
        storage, pattern = context.connector(self.connection, Storage), context.renderer.text(self.files)
        if not (found := paths.find(storage, pattern, context)):
            raise self.not_yet(f"{pattern} in {storage.name}")
        if (left := durations.parse(self.unchanged_for) - _unchanged_for(found, context)) > timedelta():
            raise NotYet(f"{pattern} to stay unchanged for {self.unchanged_for}", left)
        rows = [(entry.path, entry.size) for entry in found[:LISTED_FILES]]
        return results.StepResult(found[0].path, ["path", "bytes"], rows)


def _unchanged_for(found: list[Entry], context: StepContext) -> timedelta:
    state, now = hashlib.sha256(repr(found).encode()).hexdigest(), time.time()
    seen, _, since = context.step_run.handover.partition(" ")
    if seen != state:
        context.hand_over(f"{state} {(since := str(now))}")
    return timedelta(seconds=now - min(float(since), max(entry.modified for entry in found) + CLOCK_DOUBT_SECONDS))


STEP = WaitForFile
