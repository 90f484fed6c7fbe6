"""The Celery application."""

import gc
import os
import warnings
from importlib import import_module

import django
from celery import Celery
from celery.exceptions import SecurityWarning
from celery.signals import worker_init

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hivehub.settings")

# Its messages are JSON, so the danger that Celery sees in running as root is not there.
warnings.filterwarnings("ignore", category=SecurityWarning)

app = Celery("hivehub", include=["connections.errands", "pipelines.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()


@worker_init.connect
def load_drivers(**details: object) -> None:
    """Once, before the worker forks, so that no Run waits for an import."""
    django.setup()
    for module in (
        "pipelines.steps.transfer.running",
        "connections.connectors.mysql.source",
        "connections.connectors.mysql.scripts",
        "connections.connectors.hive.pool",
        "hivehub.urls",
    ):
        import_module(module)
    import_module("pipelines.steps").step_kinds()
    import_module("connections.connectors.registry").all_connectors()
    # What is loaded by now is never garbage, and looking through it would copy it into each process.
    gc.freeze()
