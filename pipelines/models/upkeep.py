"""What the engine keeps in order to stay safe and tidy."""

import secrets

from django.db import models
from django.utils import timezone

from connections.models import Connection
from pipelines.models.definitions import Pipeline, PipelineVersion
from pipelines.models.runs import Attempt, Run, Status, StepRun


class Installation(models.Model):
    """One row. Its name marks the tables and folders that this database accounts for."""

    name = models.CharField(max_length=20)
    # Shows whether a home has this database's keys.
    sealed_key_check = models.TextField(blank=True)
    # From a restore until a person resumes: when its backup was taken, and the Pipelines that it paused.
    restored_from = models.DateTimeField(null=True)
    paused_pipelines = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def own_name(cls) -> str:
        return cls.own().name

    @classmethod
    def own(cls) -> Installation:
        return cls.objects.get_or_create(id=1, defaults={"name": secrets.token_hex(6)})[0]


class Target(models.Model):
    """A Hive table, whichever Connection reaches it: its lock, and any publish under way."""

    identity = models.TextField(unique=True)
    holder = models.ForeignKey(StepRun, models.SET_NULL, null=True, related_name="targets")
    sealed_intent = models.TextField(blank=True)
    # The sources whose rows last replaced all of it.
    replaced_from = models.JSONField(default=list)
    # For each list of patterns, the shards that it found last time.
    shards = models.JSONField(default=dict)
    # The replace that can be undone, until when, and the folders that it switched.
    undoable = models.ForeignKey(StepRun, models.SET_NULL, null=True, related_name="undoable_targets")
    undoable_until = models.DateTimeField(null=True)
    switches = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.identity.rpartition(" ")[2]


class Watermark(models.Model):
    """How far one source has been copied into a Target."""

    target = models.ForeignKey(Target, models.CASCADE, related_name="watermarks")
    source = models.TextField()
    column = models.TextField()
    # A digest of the Connection and the filter under which it was taken.
    scope = models.CharField(max_length=64)
    # The Step that used it last.
    pipeline = models.ForeignKey(Pipeline, models.SET_NULL, null=True, related_name="watermarks")
    step = models.CharField(max_length=310)
    is_for_append = models.BooleanField()
    facts = models.JSONField(default=dict)
    rows = models.BinaryField(default=b"")
    # Why the last Run stopped at it, and whether only a person can lift that.
    doubt = models.TextField(blank=True)
    is_blocked = models.BooleanField(default=False)
    # Part of an intent. Its value passes to the one that it supersedes when the rows are published.
    is_pending = models.BooleanField(default=False)
    supersedes = models.ForeignKey("self", models.CASCADE, null=True, related_name="+")
    moved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["step", "source"]

    def __str__(self) -> str:
        return f"{self.source} → {self.target}"

    @property
    def value(self) -> str:
        return self.facts.get("set_to") or self.facts.get("shown", "")


class Seat(models.Model):
    """The connections that a running Attempt may hold to one server."""

    attempt = models.ForeignKey(Attempt, models.CASCADE)
    connection = models.CharField(max_length=100, db_index=True)
    count = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.count} to {self.connection}"


class Leftover(models.Model):
    """A folder in storage, or a spare table in Hive, that should go unless a table turns out to use it."""

    connection = models.ForeignKey(Connection, models.CASCADE)
    # None for a stray folder, whose Connection is the storage that it was found in.
    target = models.ForeignKey(Target, models.CASCADE, null=True)
    uri = models.TextField(db_index=True)
    partition = models.JSONField(default=dict)
    attempt = models.ForeignKey(Attempt, models.SET_NULL, null=True)
    keep_until = models.DateTimeField()
    # Why the last try at deleting it failed.
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.uri


class Heartbeat(models.Model):
    """When the scheduler last ticked, and when each queue last carried a task to a worker."""

    name = models.CharField(max_length=120, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class Process(models.Model):
    """A web server, worker or scheduler, as it last described itself."""

    # Its machine and its number there.
    name = models.CharField(max_length=300)
    role = models.TextField()
    version = models.CharField(max_length=50)
    key_fingerprints = models.JSONField()
    started_at = models.DateTimeField()
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["role", "name"]

    def __str__(self) -> str:
        return f"{self.role} at {self.name}"


class Chore(models.Model):
    """Upkeep that comes round again: when it is next due, and how it went."""

    name = models.CharField(max_length=20, primary_key=True)
    due_at = models.DateTimeField(default=timezone.now)
    done_at = models.DateTimeField(null=True)
    # Where its next turn goes on, if the last one ran out of time.
    position = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name


class Tally(models.Model):
    """A Pipeline's running totals, which outlast its Runs."""

    pipeline = models.OneToOneField(Pipeline, models.CASCADE, primary_key=True)
    # Runs, by how they ended.
    succeeded = models.BigIntegerField(db_default=0)
    failed = models.BigIntegerField(db_default=0)
    cancelled = models.BigIntegerField(db_default=0)
    needs_attention = models.BigIntegerField(db_default=0)
    seconds = models.FloatField(db_default=0)
    rows_written = models.BigIntegerField(db_default=0)
    failed_attempts = models.BigIntegerField(db_default=0)
    last_status = models.CharField(max_length=20, db_default="")
    # In seconds since 1970.
    last_success = models.FloatField(db_default=0)

    def __str__(self) -> str:
        return f"totals of {self.pipeline}"


class PastRun(models.Model):
    """What backfills, sensors and `depends_on_past` still need of a Run that retention removed. It has the Run's id."""

    id = models.BigIntegerField(primary_key=True)
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="past_runs", db_index=False)
    version = models.ForeignKey(PipelineVersion, models.CASCADE, related_name="+")
    trigger = models.CharField(max_length=20, choices=Run.Trigger)
    status = models.CharField(max_length=20, choices=Status)
    interval_start = models.DateTimeField()
    # The status of each Step that did not succeed.
    other_steps = models.JSONField()

    is_active = False

    class Meta:
        indexes = [models.Index(fields=["pipeline", "interval_start"])]

    def __str__(self) -> str:
        return f"Run {self.id}"

    def get_absolute_url(self) -> str:
        return self.pipeline.get_absolute_url()


class Alert(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="alerts")
    event = models.CharField(max_length=20)
    # An address, or the name of a webhook.
    recipient = models.CharField(max_length=320)
    connection = models.CharField(max_length=100, blank=True)
    subject = models.TextField()
    body = models.TextField()
    dead_connection = models.CharField(max_length=100, blank=True, db_index=True)
    # Until its Pipeline succeeds again.
    is_open = models.BooleanField(db_index=True)
    created_at = models.DateTimeField(auto_now_add=True)
    # None once it was sent, or given up.
    send_at = models.DateTimeField(null=True, db_index=True)
    tries = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.subject
