"""The Hive tables that Pipelines touch. Only `pipelines.lineage` writes these, and they outlive the Runs."""

from typing import Any

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from connections.models import Connection
from pipelines.models.definitions import Pipeline, PipelineVersion
from pipelines.models.runs import Run, StepRun


def pass_to_twin(collector: Any, field: Any, tables: Any, using: str) -> None:
    """The tables of a deleted Connection stay, if another reaches the same Hive."""
    from pipelines.lineage.hives import twin_of

    twin = twin_of(tables[0].connection)
    kept = tables.exclude(name__in=twin.tables.values("name")) if twin else tables.none()
    collector.add_field_update(field, twin, list(kept))
    models.CASCADE(collector, field, tables.exclude(id__in=[table.id for table in kept]), using)


class TableQuerySet(models.QuerySet["Table"]):
    def in_use(self) -> TableQuerySet:
        return self.filter(Q(last_load__isnull=False) | Exists(Link.objects.filter(table=OuterRef("id"))))

    def written(self) -> TableQuerySet:
        feeds = Link.objects.filter(table=OuterRef("id"), is_feed=True)
        return self.filter(Q(last_load__isnull=False) | Exists(feeds))


class Table(models.Model):
    # One Connection stands for all that reach the same Hive.
    connection = models.ForeignKey(Connection, pass_to_twin, related_name="tables")
    name = models.CharField(max_length=300)
    last_load = models.ForeignKey("Load", models.SET_NULL, null=True, related_name="+")

    objects = TableQuerySet.as_manager()

    class Meta:
        ordering = ["name", "id"]
        constraints = [models.UniqueConstraint(fields=["name", "connection"], name="one_table_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("table", args=[self.connection.name, self.name])


class Link(models.Model):
    """A Step that feeds a table, or reads it."""

    table = models.ForeignKey(Table, models.CASCADE, related_name="links")
    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="links")
    step = models.CharField(max_length=100)
    is_feed = models.BooleanField()
    # Where the rows come from, or go to: each as its kind, Connection and name.
    ends = models.JSONField(default=list)
    # None while only the definition says so.
    ran_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["table", "is_feed", "pipeline", "step"], name="one_link_per_step")
        ]

    def __str__(self) -> str:
        return f"{self.step} {'feeds' if self.is_feed else 'reads'} {self.table}"


class TracedVersion(models.Model):
    """The version of a Pipeline that its Links are true of."""

    pipeline = models.OneToOneField(Pipeline, models.CASCADE, related_name="traced")
    version = models.OneToOneField(PipelineVersion, models.CASCADE, related_name="traced")

    def __str__(self) -> str:
        return f"{self.pipeline}, {self.version}"


class Load(models.Model):
    class How(models.TextChoices):
        REPLACE = "replace", "Replaced"
        PARTITIONS = "partitions", "Replaced partitions"
        APPEND = "append", "Appended"
        UPSERT = "upsert", "Upserted"
        CHANGE = "change", "Changed"
        UNDO = "undo", "Undid a replace"

    table = models.ForeignKey(Table, models.CASCADE, related_name="loads", db_index=False)
    pipeline = models.ForeignKey(Pipeline, models.SET_NULL, null=True, related_name="loads")
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="loads")
    step_run = models.ForeignKey(StepRun, models.SET_NULL, null=True, related_name="loads")
    # With its item's key, if it has one.
    step = models.CharField(max_length=310)
    at = models.DateTimeField()
    how = models.CharField(max_length=10, choices=How)
    # Those that it brought, and those in the table after it. None where Hive does not tell.
    rows = models.BigIntegerField(null=True)
    total = models.BigIntegerField(null=True)
    usual_rows = models.BigIntegerField(null=True)
    is_flagged = models.BooleanField(default=False)
    # Who took the flag off.
    accepted_by = models.CharField(max_length=150, blank=True)

    class Meta:
        ordering = ["-at", "-id"]
        indexes = [
            models.Index(fields=["table", "at"]),
            models.Index(fields=["at"], condition=Q(is_flagged=True), name="flagged_loads"),
        ]

    def __str__(self) -> str:
        return f"{self.step} into {self.table}"

    @property
    def oddity(self) -> str:
        rows, usual = self.rows or 0, self.usual_rows or 0
        return f"{rows:,} row{'s' * (rows != 1)}, far {'more' if rows > usual else 'fewer'} than the usual {usual:,}"
