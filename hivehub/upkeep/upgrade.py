"""Brings the database to this version of HiveHub, and never back."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from filelock import FileLock

from hivehub.home import home
from hivehub.upkeep import schema
from pipelines.models import Installation

_POSTGRESQL_LOCK = int.from_bytes(b"migrate")

logger = logging.getLogger(__name__)


def upgrade() -> None:
    if not _is_needed():
        return
    with alone():
        if not _is_needed():  # another process came first
            return
        if (applied := schema.applied(MigrationLoader(connection))) and connection.vendor == "sqlite":
            _back_up(len(applied))
        migrate("an upgrade")


def migrate(actor: str) -> None:
    call_command("migrate", verbosity=0)
    if restored_from := Installation.own().restored_from:
        from pipelines.engine import restoring

        restoring.pause(restored_from, actor)


def _is_needed() -> bool:
    migrator = MigrationExecutor(connection)
    schema.refuse_newer(migrator.loader)
    return bool(migrator.migration_plan(migrator.loader.graph.leaf_nodes()))


@contextmanager
def alone() -> Iterator[None]:
    """Several homes may share PostgreSQL."""
    if connection.vendor == "sqlite":
        with FileLock(home() / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_POSTGRESQL_LOCK])
    try:
        yield
    finally:
        connection.close()


def _back_up(stage: int) -> None:
    from hivehub.upkeep import backup

    # An upgrade that fails again and again overwrites its own file, and never the one from before it began.
    path = backup.own_folder() / f"before-upgrade-{timezone.now():%Y-%m-%d}-{stage}.zip"
    logger.warning("The database needs an upgrade, and is first being backed up to %s.", path)
    backup.write(path, with_keys=True)
