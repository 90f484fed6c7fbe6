"""What the engine keeps in order to stay safe and tidy."""

import secrets

from django.db import models
from django.utils import timezone

from connections.models import Connection
from pipelines.models.definitions import Pipeline
from pipelines.models.runs import Attempt, Run, StepRun


class Installation(models.Model):
    """One row. Its name marks the tables and folders that this database accounts for."""

    name = models.CharField(max_length=20)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def own_name(cls) -> str:
        return cls.objects.get_or_create(id=1, defaults={"name": secrets.token_hex(6)})[0].name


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
    target = models.ForeignKey(Target, models.CASCADE)
    uri = models.TextField(db_index=True)
    partition = models.JSONField(default=dict)
    attempt = models.ForeignKey(Attempt, models.SET_NULL, null=True)
    keep_until = models.DateTimeField()

    def __str__(self) -> str:
        return self.uri


class Heartbeat(models.Model):
    """When the scheduler last ticked, and when each queue last carried a task to a worker."""

    name = models.CharField(max_length=120, unique=True)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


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
