"""The Celery tasks. Their messages hold the name of a queue at most."""

from celery import shared_task

from pipelines.engine import alerts, health, leaving, retention, sweep, worker
from pipelines.lineage import backlog

# Acknowledged late, so that a worker whose slots are full keeps no calls from an idle one.
shared_task(leaving.passing_on_sigterm()(worker.work), name="work", acks_late=True)
shared_task(health.beat, name="beat")
shared_task(sweep.sweep, name="sweep")
shared_task(alerts.send_due, name="send_alerts")
shared_task(retention.prune_if_due, name="prune")
shared_task(backlog.trace, name="trace")
