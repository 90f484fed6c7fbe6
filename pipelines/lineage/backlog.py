"""What is still to be traced. That is a short task of its own, so that no Step waits for it."""

from django.db.models import QuerySet

from connections import broker
from pipelines.models import Attempt, Pipeline


def pipelines() -> QuerySet[Pipeline]:
    return Pipeline.objects.filter(current__isnull=False, current__traced=None).order_by()


def attempts() -> QuerySet[Attempt]:
    return Attempt.objects.filter(is_traced=False, ended_at__isnull=False).order_by("ended_at")


def ask_for_tracing() -> None:
    if (attempts().exists() or pipelines().exists()) and broker.backlog(broker.QUICK_QUEUE) == 0:
        broker.send("trace", broker.QUICK_QUEUE)


def trace() -> None:
    # Only the process that parses HQL holds the parser.
    from pipelines.lineage import tracing

    tracing.catch_up()
