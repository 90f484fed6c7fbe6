"""What the engine keeps in order to stay safe and tidy."""

import secrets

from django.db import models

from connections.models import Connection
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

    def __str__(self) -> str:
        return self.identity.rpartition(" ")[2]


class Leftover(models.Model):
    """A folder in storage that should go unless a table turns out to use it."""

    connection = models.ForeignKey(Connection, models.CASCADE)
    target = models.ForeignKey(Target, models.CASCADE)
    uri = models.TextField()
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
