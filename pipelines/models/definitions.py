"""What people define."""

import json
import uuid
from collections.abc import Collection
from difflib import get_close_matches
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from connections import encryption, secret_sources
from connections.connectors.errors import Problem
from connections.models import Connection
from pipelines.name_variables import mentioned_in

if TYPE_CHECKING:
    from pipelines.definition import Definition


class PipelineQuerySet(models.QuerySet["Pipeline"]):
    def named(self, name: str) -> Pipeline:
        if found := self.select_related("current").filter(name__iexact=name.strip()).first():
            return found
        nearest = get_close_matches(name, self.values_list("name", flat=True), n=1)
        remedy = f"Did you mean “{nearest[0]}”?" if nearest else "Create or apply it first."
        raise Problem(f"There is no Pipeline “{name}”. {remedy}")

    def named_any(self, lowered: Collection[str]) -> PipelineQuerySet:
        return self.alias(lowered=Lower("name")).filter(lowered__in=lowered)


class Pipeline(models.Model):
    name = models.CharField(max_length=100)
    current = models.ForeignKey("PipelineVersion", models.SET_NULL, null=True, related_name="+")
    connections = models.ManyToManyField(Connection, related_name="pipelines")
    is_paused = models.BooleanField(default=False)
    next_run_at = models.DateTimeField(null=True, db_index=True)
    # Where it was last applied from, if anywhere.
    repository = models.CharField(max_length=300, blank=True)
    file = models.TextField(blank=True)
    is_read_only = models.BooleanField(default=False)
    is_edited_since_applied = models.BooleanField(default=False)

    objects = PipelineQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_pipeline_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pipeline", args=[self.name])

    @property
    def version(self) -> PipelineVersion:
        assert self.current
        return self.current

    @property
    def definition(self) -> Definition:
        return self.version.definition


class PipelineVersion(models.Model):
    """Never changed once saved."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    # JSON as text, since PostgreSQL's own JSON type would reorder the Steps.
    content = models.TextField()
    # JSON of the variables in its names of Connections and tables, with the values that they had.
    variables = models.TextField(default="{}")
    # How it came about, if not in the editor.
    note = models.TextField(blank=True)
    author = models.CharField(max_length=150)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pipeline", "number"], name="one_version_per_number")]

    def __str__(self) -> str:
        return f"version {self.number}"

    def get_absolute_url(self) -> str:
        return f"{reverse('pipeline-versions', args=[self.pipeline.name])}?number={self.number}"

    @property
    def previous(self) -> PipelineVersion | None:
        return self.pipeline.versions.filter(number=self.number - 1).first()

    @property
    def definition(self) -> Definition:
        return _parse(self.content, self.variables)


@lru_cache(maxsize=2048)
def _parse(content: str, variables: str) -> Definition:
    from pipelines.definition import Definition

    return Definition.parse(json.loads(content), json.loads(variables))


class Draft(models.Model):
    """A Pipeline being built or edited in the browser. It need not be valid yet."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    base = models.ForeignKey(PipelineVersion, models.CASCADE, null=True)
    content = models.TextField()
    changed_at = models.DateTimeField(auto_now=True)

    def __str__(self) -> str:
        return str(self.id)


class VariableQuerySet(models.QuerySet["Variable"]):
    def for_names_in(self, content: object) -> dict[str, str]:
        """The values that a definition's names may call for. No secret is among them."""
        return {v.name: v.value for v in self.filter(name__in=mentioned_in(json.dumps(content)), is_secret=False)}


class Variable(models.Model):
    name = models.CharField(max_length=100, unique=True)
    sealed_value = models.TextField()
    is_secret = models.BooleanField(default=False)
    # The file or environment variable that a secret is read from at each use, if it is not stored.
    source = models.TextField(blank=True)

    objects = VariableQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> str:
        return secret_sources.text(self.source) if self.source else encryption.unseal_json(self.sealed_value)


class Pool(models.Model):
    """Limits how many Steps run at once, across all Pipelines."""

    name = models.CharField(max_length=100, unique=True)
    slots = models.PositiveIntegerField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class ConsoleQuery(models.Model):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    connection = models.CharField(max_length=100)
    database = models.TextField(blank=True)
    sql = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.sql


class TriggerKey(models.Model):
    """A program's own name for a Run that it asked for, so that asking again starts no second one."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    run = models.OneToOneField("Run", models.CASCADE, related_name="+")
    # Of the parameters and the date that were asked for.
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pipeline", "key"], name="one_run_per_trigger_key")]

    def __str__(self) -> str:
        return self.key
