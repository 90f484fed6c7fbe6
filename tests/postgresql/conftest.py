"""These need HiveHub's own state in PostgreSQL. tests/deployment/test_postgresql.py runs them so."""

import json
from contextlib import ExitStack
from itertools import count

import pytest
from django.conf import settings
from django.db import connection

from hivehub import home
from tests.support.hub import background

collect_ignore_glob = [] if connection.vendor == "postgresql" else ["test_*.py"]


@pytest.fixture
def machine(hub, tmp_path):
    """Starts a command in a home of its own, which shares only the database, Redis and the keys."""
    numbers = count()

    def start(*arguments, **env):
        (folder := tmp_path / f"machine {next(numbers)}").mkdir()
        home.write_private(folder / "keys.json", json.dumps(home.keys()))
        env |= {"HIVEHUB_HOME": str(folder), "REDIS_URL": settings.CELERY_BROKER_URL}
        process = started.enter_context(background(*arguments, log=folder / "log", env=env))
        process.log = folder / "log"
        return process

    with ExitStack() as started:
        yield start
