"""The Celery tasks. Their messages hold the name of a queue at most."""

from celery import shared_task

from pipelines.engine import alerts, health, sweep, worker

shared_task(worker.work, name="work")
shared_task(health.beat, name="beat")
shared_task(sweep.sweep, name="sweep")
shared_task(alerts.send_due, name="send_alerts")
