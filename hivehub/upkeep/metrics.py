"""Prometheus metrics. All are read from the database, so every web process gives the same answer."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from typing import Any

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from pipelines.engine import health, presence
from pipelines.models import ACTIVE, Alert, Installation, Leftover, Pipeline, Run, Status, StepRun, Watermark
from pipelines.models.upkeep import Chore

_ENDS = ("succeeded", "failed", "cancelled", "needs_attention")
# Each row is the values of the labels, and then the number.
type Rows = Iterable[Sequence[Any]]


class Everything(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _of_hivehub()
        yield from _of_work()
        yield from _of_pipelines()


def _metric(name: str, meaning: str, labels: Sequence[str], rows: Rows) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = kind(f"hivehub_{name}", meaning, labels=labels)
    for *values, number in rows:
        metric.add_metric(values, number)
    return metric


def _single(name: str, meaning: str, number: float) -> Metric:
    return _metric(name, meaning, [], [[number]])


def _of_hivehub() -> Iterator[Metric]:
    yield _metric("info", "The version of the process that answered.", ["version"], [(version("hivehub"), 1)])
    yield _single("healthy", "Whether a Run could start now.", not health.complaints())
    yield _single("paused_by_restore", "Whether it waits to be resumed.", bool(Installation.own().restored_from))
    roles = [role.partition(" ")[0] for role in presence.alive().values_list("role", flat=True)]
    counts = [(role, roles.count(role)) for role in ("web", "worker", "scheduler")]
    yield _metric("processes", "Processes that are alive.", ["role"], counts)
    done = [(chore.name, chore.done_at.timestamp()) for chore in Chore.objects.all() if chore.done_at]
    yield _metric("upkeep_last_success_timestamp_seconds", "When a chore was last done.", ["chore"], done)
    yield _single(
        "undeletable_folders", "Folders that the sweep failed on.", Leftover.objects.exclude(error="").count()
    )
    waiting = Alert.objects.filter(send_at__isnull=False)
    yield _single("unsent_alerts", "Alerts that are still to be sent.", waiting.count())


def _of_work() -> Iterator[Metric]:
    statuses, now = (*ACTIVE, Status.NEEDS_ATTENTION), timezone.now()
    runs = dict(Run.objects.filter(status__in=statuses).order_by().values_list("status").annotate(Count("id")))
    yield _metric("open_runs", "Runs that are not over.", ["status"], [(s.value, runs.get(s, 0)) for s in statuses])
    steps = StepRun.objects.filter(status__in=ACTIVE).order_by()
    counts = {("default", status.value): 0 for status in ACTIVE}
    counts |= {(queue, status): n for queue, status, n in steps.values_list("queue", "status").annotate(Count("id"))}
    yield _metric("open_steps", "Steps that are not over.", ["queue", "status"], [(*k, n) for k, n in counts.items()])
    oldest = steps.filter(status=Status.QUEUED).values_list("queue").annotate(Min("due_at"))
    waits = {"default": 0.0} | {queue: (now - since).total_seconds() for queue, since in oldest if since}
    yield _metric("queue_wait_seconds", "How long the oldest queued Step has waited.", ["queue"], waits.items())
    doubted = Watermark.objects.filter(is_pending=False).exclude(doubt="")
    yield _single("watermarks_in_doubt", "Watermarks that wait for a person.", doubted.count())


def _of_pipelines() -> Iterator[Metric]:
    tallied = (*_ENDS, "seconds", "rows_written", "failed_attempts", "last_status", "last_success")
    found = Pipeline.objects.values("name", "is_paused", "next_run_at", *(f"tally__{name}" for name in tallied))
    pipelines, now = list(found), timezone.now()

    def each(name: str, meaning: str, numbers: Iterable[Any]) -> Metric:
        named = zip(pipelines, numbers, strict=True)
        return _metric(name, meaning, ["pipeline"], ((pipeline["name"], number or 0) for pipeline, number in named))

    def tally(name: str) -> list[Any]:
        return [pipeline[f"tally__{name}"] for pipeline in pipelines]

    # Zeros too, or Prometheus would miss the first failure's increase.
    ended = ((pipeline["name"], end, pipeline[f"tally__{end}"] or 0) for pipeline in pipelines for end in _ENDS)
    yield _metric("runs_total", "Runs that ended. A retried Run ends again.", ["pipeline", "status"], ended)
    yield each("run_seconds_total", "The time from trigger to end of those Runs.", tally("seconds"))
    yield each("rows_written_total", "Rows written by Attempts that succeeded.", tally("rows_written"))
    yield each("failed_attempts_total", "Attempts that failed, retried or not.", tally("failed_attempts"))
    yield each("last_success_timestamp_seconds", "When a Run last succeeded; 0 if none has.", tally("last_success"))
    is_failing = (status in (Status.FAILED, Status.NEEDS_ATTENTION) for status in tally("last_status"))
    yield each("failing", "Whether the last Run to end failed or needs attention.", is_failing)
    yield each("paused", "Whether the Pipeline is paused.", (pipeline["is_paused"] for pipeline in pipelines))
    delays = (max((now - (pipeline["next_run_at"] or now)).total_seconds(), 0) for pipeline in pipelines)
    yield each("schedule_delay_seconds", "How long the next Run is overdue.", delays)
