"""The web server, the workers and the scheduler. Each is a function that runs until it gets SIGTERM."""

import gc
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from billiard.process import current_process
from celery.signals import worker_process_init, worker_shutting_down
from django.conf import settings
from django.utils.log import configure_logging
from gunicorn.app.base import BaseApplication

from connections.broker import QUICK_QUEUE
from hivehub.celery import app
from pipelines.engine import health, leaving, presence, scheduler
from pipelines.engine.dispatch import broker_queue

FOR_WEB = ("hivehub.wsgi", "gunicorn.workers.gthread", "kombu.transport.redis")
FOR_WORKERS = (
    *app.conf.include,
    "celery.apps.worker",
    "billiard.popen_fork",
    "billiard.sharedctypes",
    "billiard.synchronize",
    "celery.backends.base",
    "celery.concurrency.prefork",
    "celery.events.dispatcher",
    "celery.events.receiver",
    "celery.worker.consumer",
    "cffi.cparser",
    "kombu.transport.redis",
    "pipelines.steps.transfer.running",
    "connections.connectors.mysql.source",
    "connections.connectors.mysql.scripts",
    "connections.connectors.hive.pool",
    "hivehub.urls",
)


def load(*modules: str) -> None:
    """Once, before forking, so that all processes share one copy and no Run or request waits for an import."""
    gc.collect()  # what a migration left makes room for the imports
    # Imports make no garbage worth the time spent looking for it.
    gc.disable()
    for module in modules:
        import_module(module)
    import_module("pipelines.steps").step_kinds()
    import_module("connections.connectors.registry").all_connectors()
    health.complaints()  # a first query fills Django's caches
    # Looking through what is loaded by now would copy it into each process.
    gc.freeze()
    gc.enable()


class WebServer(BaseApplication):
    def __init__(self, address: str, processes: int, answers_any_name: bool) -> None:
        self._address, self._processes, self._answers_any_name = address, processes, answers_any_name
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": self._address,
            "workers": self._processes,
            "threads": max(32 // self._processes, 8),
            "preload_app": True,
            "graceful_timeout": 2,
            "control_socket_disable": True,
            # Which proxy to believe is for the settings to say.
            "secure_scheme_headers": {},
            "loglevel": "warning",
            "on_starting": lambda arbiter: configure_logging(settings.LOGGING_CONFIG, settings.LOGGING),
            "post_worker_init": lambda worker: presence.keep_reporting("web"),
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        if self._answers_any_name:
            settings.ALLOWED_HOSTS = ["*"]
        return import_module("hivehub.wsgi").application


def work_on_steps(queues: Sequence[str], slots: int) -> None:
    def report_from_first_slot(**details: object) -> None:
        if current_process().index == 0:
            presence.keep_reporting(f"worker for {', '.join(queues)}")

    leaving.prepare()
    worker_process_init.connect(report_from_first_slot, weak=False)
    worker_shutting_down.connect(lambda **details: leaving.begin(), weak=False)
    _work(queues=list(map(broker_queue, queues)), concurrency=slots, prefetch_multiplier=1)


def work_on_short_tasks(also_ticks: bool) -> None:
    """They have a process of their own, so that long Steps never hold them up. The scheduler may share it."""
    if also_ticks:
        threading.Thread(target=scheduler.tick_for_ever, daemon=True).start()
    _work(queues=[QUICK_QUEUE], pool_cls="threads", concurrency=16, prefetch_multiplier=0)


def _work(**options: Any) -> None:
    os.environ |= {"C_FORCE_ROOT": "1", "CELERY_SKIP_CHECKS": "1"}
    # Celery announces its shutdown there, past all logging.
    sys.__stdout__ = Path(os.devnull).open("w")  # type: ignore[misc]  # noqa: SIM115
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(quiet=True, loglevel="WARNING", **alone, **options).start()
