from django.db import models

from pipelines.models.definitions import Pipeline
from pipelines.models.runs import Run


class TriggerKey(models.Model):
    """Lets a program repeat its request for a Run without getting a second one. It lasts as long as the Run."""

    pipeline = models.ForeignKey(Pipeline, models.CASCADE, related_name="+")
    key = models.CharField(max_length=200)
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")
    # Of the parameters and the date that were asked for.
    digest = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["pipeline", "key"], name="one_run_per_trigger_key")]

    def __str__(self) -> str:
        return self.key
