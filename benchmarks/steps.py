"""What the engine itself costs."""

import time
from collections.abc import Iterator
from statistics import median

from hivehub.sandbox.layout import Layout
from pipelines.engine import commands, firing
from pipelines.models import Pipeline, Run, StepRun
from tests.support.hub import Server, save, sql, start

HEADINGS = ("Work", "Time")
SELECT = sql("SELECT 1")
CHAIN = 20
SENSORS = 500


def measure(server: Server, layout: Layout) -> Iterator[tuple[str, str]]:
    chain = save({f"s{n}": SELECT | ({"after": f"s{n - 1}"} if n else {}) for n in range(CHAIN)})
    yield f"A Step in a chain of {CHAIN}", _ms(median(_finish(chain).seconds or 0 for _ in range(5)) / CHAIN)
    yield "Trigger to first Step", _ms(_trigger_delay())
    yield "Due time to first Step", _ms(_due_delay())
    for items in (1_000, 10_000):
        run = _finish(save(sql("SELECT {{ item }}", for_each=f"range({items})")))
        yield f"for_each over {items:,} items", f"{run.seconds:.1f} s"
    sensor = {"kind": "wait_for_sql", "connection": "mysql_default", "sql": "SELECT 0", "interval": "5s"}
    waiting = start({f"s{n}": sensor for n in range(SENSORS)})
    while StepRun.objects.filter(run=waiting, attempt=None).exists():
        time.sleep(0.2)
    yield f"Trigger to first Step, beside {SENSORS} sensors that look every 5 s", _ms(_trigger_delay())
    commands.cancel(waiting, "benchmark")


def _finish(pipeline: Pipeline) -> Run:
    run = start(pipeline)
    while run.is_active:
        time.sleep(0.25)
        run.refresh_from_db()
    assert run.status == "succeeded", run.error
    return run


def _trigger_delay() -> float:
    pipeline = save(SELECT)
    runs = [_finish(pipeline) for _ in range(25)]
    return median((run.started_at - run.created_at).total_seconds() for run in runs if run.started_at)


def _due_delay() -> float:
    pipeline = save(SELECT, schedule="every 1s")
    time.sleep(8)
    firing.set_paused(pipeline, True, "benchmark")
    return median((run.started_at - run.interval_end).total_seconds() for run in pipeline.runs.exclude(started_at=None))


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"
