"""The record of what ran. Only `pipelines.engine` changes a status."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from django.db import models
from django.urls import reverse
from django.utils import timezone

from pipelines import results
from pipelines.models.definitions import Pipeline, PipelineVersion

if TYPE_CHECKING:
    from pipelines.steps.base import Step


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    NEEDS_ATTENTION = "needs_attention", "Needs attention"


ACTIVE = (Status.QUEUED, Status.RUNNING, Status.WAITING)


class Wait(models.TextChoices):
    """What a waiting StepRun waits for."""

    STEPS = "steps", "earlier Steps"
    TURN = "turn", "its turn among the items"
    POOL = "pool", "a slot in its pool"
    TIME = "time", "its next try"
    ITEMS = "items", "its items"


class Timed(models.Model):
    status = models.CharField(max_length=20, choices=Status)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        abstract = True

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def counted_from(self) -> datetime | None:
        return self.started_at

    @property
    def seconds(self) -> float | None:
        return ((self.ended_at or timezone.now()) - start).total_seconds() if (start := self.counted_from) else None

    @property
    def cause(self) -> str:
        return self.error.partition("\n")[0]

    @property
    def error_detail(self) -> str:
        return self.error.partition("\n")[2]


class Backfill(models.Model):
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="backfills")
    first_day = models.DateField()
    last_day = models.DateField()
    parallel = models.PositiveIntegerField()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.first_day} to {self.last_day}"

    def get_absolute_url(self) -> str:
        return reverse("backfill", args=[self.id])


class RunQuerySet(models.QuerySet["Run"]):
    def latest_of(self, pipelines: models.QuerySet[Pipeline]) -> RunQuerySet:
        """The newest of these Runs, for each of those Pipelines."""
        newest = self.filter(pipeline=models.OuterRef("id")).order_by("-id").values("id")[:1]
        return Run.objects.filter(id__in=pipelines.order_by().values(last=models.Subquery(newest)))


class Run(Timed):
    class Trigger(models.TextChoices):
        MANUAL = "manual", "By hand"
        SCHEDULE = "schedule"
        BACKFILL = "backfill"
        PIPELINE = "pipeline", "Another Pipeline"

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="runs")
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+")
    trigger = models.CharField(max_length=20, choices=Trigger)
    started_by = models.CharField(max_length=150, blank=True)
    backfill = models.ForeignKey(Backfill, models.SET_NULL, null=True, related_name="runs")
    caller = models.ForeignKey("Attempt", models.SET_NULL, null=True, related_name="called_runs")
    params = models.JSONField(default=dict)
    interval_start = models.DateTimeField()
    interval_end = models.DateTimeField()
    created_at = models.DateTimeField(default=timezone.now)
    # Why it has not been let in yet; empty once it has.
    held_for = models.TextField(blank=True)
    is_late = models.BooleanField(default=False)
    cancel_requested = models.BooleanField(default=False)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["status", "pipeline"]),
            models.Index(fields=["status", "id"]),
            models.Index(fields=["trigger", "id"]),
            models.Index(fields=["pipeline", "interval_start"]),
            models.Index(fields=["created_at", "status", "pipeline"]),
            models.Index(fields=["status", "created_at"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["pipeline", "interval_end"],
                condition=models.Q(trigger="schedule"),
                name="one_run_per_tick",
            )
        ]

    def __str__(self) -> str:
        return f"Run {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    @property
    def counted_from(self) -> datetime:
        return self.created_at

    @property
    def is_timed(self) -> bool:
        return self.trigger in (self.Trigger.SCHEDULE, self.Trigger.BACKFILL)

    @property
    def ds(self) -> str:
        return self.interval_start.astimezone(self.version.definition.zone).date().isoformat()


class StepRun(Timed):
    run = models.ForeignKey(Run, models.CASCADE, related_name="step_runs")
    name = models.CharField(max_length=100)
    # An item, a table or a chunk has its Step as the parent, and its position or name as the key.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="items")
    key = models.CharField(max_length=200, blank=True)
    packed_item = models.TextField(blank=True)
    waits_for = models.CharField(max_length=10, choices=Wait, blank=True)
    # Why it waits, or was skipped.
    note = models.TextField(blank=True)
    # When it is to be queued; once queued, since when.
    due_at = models.DateTimeField(null=True)
    queue = models.CharField(max_length=100)
    pool = models.CharField(max_length=100, blank=True)
    priority = models.IntegerField(default=0)
    # A sensor that looks again yields to fresh work.
    is_looking_again = models.BooleanField(default=False)
    # Skipped because an earlier Step failed, rather than by choice.
    is_blocked = models.BooleanField(default=False)
    failures = models.PositiveIntegerField(default=0)
    interruptions = models.PositiveIntegerField(default=0)
    attempt = models.ForeignKey("Attempt", models.SET_NULL, null=True, related_name="+")
    # What an Attempt has achieved, so that a retry does not do it again. Running the Step afresh clears it.
    handover = models.TextField(blank=True)
    is_undoing = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["status", "queue", "-priority", "is_looking_again", "id"]),
            models.Index(fields=["status", "waits_for", "due_at"]),
            models.Index(fields=["pool", "status", "waits_for", "-priority", "id"]),
            models.Index(fields=["parent", "status", "waits_for"]),
            models.Index(fields=["run", "status"]),
            models.Index(fields=["run", "key"]),
        ]
        constraints = [models.UniqueConstraint(fields=["run", "name", "key"], name="one_step_run_per_key")]

    def __str__(self) -> str:
        return f"{self.name}[{self.key}]" if self.key else self.name

    def get_absolute_url(self) -> str:
        return f"{reverse('run', args=[self.run_id])}?step={self.id}"

    @property
    def step(self) -> Step:
        return self.run.version.definition.step(self.name)

    @property
    def item(self) -> Any:
        return results.unpack(self.packed_item) if self.packed_item else None

    @property
    def result(self) -> results.StepResult:
        return self.attempt.result if self.attempt and self.status == Status.SUCCEEDED else results.StepResult()


class Attempt(Timed):
    step_run = models.ForeignKey(StepRun, models.CASCADE, related_name="attempts")
    number = models.PositiveIntegerField()
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+")
    worker = models.CharField(max_length=200)
    heartbeat_at = models.DateTimeField()
    # When a worker last took it up, which for a sensor is its latest look.
    resumed_at = models.DateTimeField()
    phase = models.CharField(max_length=200, blank=True)
    rows_expected = models.BigIntegerField(null=True)
    rows_read = models.BigIntegerField(null=True)
    rows_written = models.BigIntegerField(null=True)
    rows_verified = models.BigIntegerField(null=True)
    # The Connection that could not be reached, where that is why it failed.
    dead_connection = models.CharField(max_length=100, blank=True)
    published_table = models.CharField(max_length=300, blank=True)
    notices = models.JSONField(default=list)
    packed_result = models.TextField(blank=True)
    # Whether what it read and wrote has been worked out, which happens after it has ended.
    is_traced = models.BooleanField(default=False)

    class Meta:
        ordering = ["number"]
        indexes = [
            models.Index(fields=["status", "heartbeat_at"]),
            models.Index(fields=["ended_at"], condition=models.Q(is_traced=False), name="attempts_to_trace"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["step_run", "number"], name="one_attempt_per_number"),
            models.UniqueConstraint(
                fields=["step_run"], condition=models.Q(ended_at=None), name="one_open_attempt_per_step_run"
            ),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.number}"

    @property
    def result(self) -> results.StepResult:
        return results.unpack_result(self.packed_result)

    @property
    def rate(self) -> int | None:
        seconds = ((self.ended_at or timezone.now()) - self.resumed_at).total_seconds()
        return round(self.rows_read / seconds) if self.rows_read and seconds > 0 else None


class LogChunk(models.Model):
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="chunks")
    # The Attempt's own, so that the end of a Run's log is found without reading the rest.
    run = models.ForeignKey(Run, models.CASCADE, related_name="chunks", db_index=False)
    is_statement = models.BooleanField(default=False)
    text = models.TextField()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["run", "is_statement", "id"])]

    def __str__(self) -> str:
        return self.text
