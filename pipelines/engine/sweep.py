"""Deletes the folders that transfers left behind, once no table needs them."""

import logging
from contextlib import suppress
from datetime import timedelta

from django.utils import timezone

from connections import acting, errands
from connections.connectors.catalog import Table
from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.storage.base import Storage
from connections.models import Connection, connector_named
from pipelines.engine import strays
from pipelines.models import ACTIVE, Installation, Leftover

SPARE_TABLE = "table:"
AFTER_A_FAILURE = timedelta(minutes=10)

logger = logging.getLogger(__name__)


def sweep() -> None:
    errands.forget_old()
    # The HiveHub that a backup came from may still be using what its copy would delete.
    if Installation.own().restored_from:
        return
    strays.look_if_due()
    due = Leftover.objects.filter(keep_until__lte=timezone.now())
    due = due.exclude(target__sealed_intent__gt="").exclude(attempt__status__in=ACTIVE)
    for leftover in list(due.order_by("id")):
        later = timezone.now() + AFTER_A_FAILURE
        # Putting it off first also keeps a second sweep from taking the same one.
        if not due.filter(id=leftover.id).update(keep_until=later):
            continue
        try:
            owner = leftover.attempt and leftover.attempt.step_run.run.version.definition.owner.strip()
            with acting.person.set(owner or None):
                _delete_unless_used(leftover)
            leftover.delete()
        except Problem as problem:
            logger.warning("Could not yet delete %s: %s", leftover.uri, problem.message)
            Leftover.objects.filter(id=leftover.id).update(error=problem.message)
            # Waiting for a dead server once for each folder would take up all of the worker's threads.
            if problem.dead_connection or isinstance(problem, Transient):
                due.filter(connection=leftover.connection_id).update(keep_until=later, error=problem.message)


def _delete_unless_used(leftover: Leftover) -> None:
    from connections.connectors.hive.catalog import HiveCatalog

    if not leftover.target:
        strays.delete(leftover)
        return
    hive, installation = connector_named(leftover.connection.name, HiveServer2), Installation.own_name()
    if leftover.uri.startswith(SPARE_TABLE):
        with hive.borrow() as session:
            session.execute(hql.drop_temporary(TableName.parse(leftover.uri.removeprefix(SPARE_TABLE), hive.database)))
        return
    storage = _storage_of(leftover.uri, hive, installation)
    if not storage or not (folder := storage.own_folder(leftover.uri, installation)):
        return
    if "/tables/" in folder:
        name = TableName.parse(str(leftover.target), hive.database)
        with hive.borrow() as session:
            catalog = HiveCatalog(session)
            table = catalog.find(name)
            partition = catalog.find(name, leftover.partition) if table and _names_one(leftover, table) else None
        # By its random name alone, since a moved NameNode or mount changes the rest of a location.
        if any(found and found.location.rstrip("/").endswith(folder) for found in (table, partition)):
            return
    storage.impatient().remove(folder)


def _storage_of(uri: str, hive: HiveServer2, installation: str) -> Storage | None:
    """Hive's Connection may have been given another storage since."""
    if hive.linked_storage and hive.linked_storage.own_folder(uri, installation):
        return hive.linked_storage
    for connection in Connection.objects.that_are(Storage):
        with suppress(Problem):
            if (storage := connector_named(connection.name, Storage)).own_folder(uri, installation):
                return storage
    return None


def _names_one(leftover: Leftover, table: Table) -> bool:
    return bool(leftover.partition) and set(leftover.partition) == {column.name for column in table.partition_columns}
