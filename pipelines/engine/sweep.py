"""Deletes the folders that transfers left behind, once no table needs them."""

import logging
from datetime import timedelta

from django.utils import timezone

from connections import acting, errands
from connections.connectors.catalog import Table
from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.server import HiveServer2
from connections.models import connector_named
from pipelines.models import ACTIVE, Draft, Installation, Leftover

DRAFT_LIFETIME = timedelta(days=30)
SPARE_TABLE = "table:"
AFTER_A_FAILURE = timedelta(minutes=10)

logger = logging.getLogger(__name__)


def sweep() -> None:
    now = timezone.now()
    errands.forget_old()
    Draft.objects.filter(changed_at__lt=now - DRAFT_LIFETIME).delete()
    due = Leftover.objects.filter(keep_until__lte=now, target__sealed_intent="").exclude(attempt__status__in=ACTIVE)
    for id in list(due.values_list("id", flat=True)):
        # Putting it off first also keeps a second sweep from taking the same one.
        if due.filter(id=id).update(keep_until=now + AFTER_A_FAILURE):
            leftover = Leftover.objects.get(id=id)
            try:
                owner = leftover.attempt and leftover.attempt.step_run.run.version.definition.owner.strip()
                with acting.person.set(owner or None):
                    _delete_unless_used(leftover)
                leftover.delete()
            except Problem as problem:
                logger.warning("Could not yet delete %s: %s", leftover.uri, problem.message)


def _delete_unless_used(leftover: Leftover) -> None:
    from connections.connectors.hive.catalog import HiveCatalog

    hive, installation = connector_named(leftover.connection.name, HiveServer2), Installation.own_name()
    if leftover.uri.startswith(SPARE_TABLE):
        with hive.borrow() as session:
            session.execute(hql.drop_temporary(TableName.parse(leftover.uri.removeprefix(SPARE_TABLE), hive.database)))
        return
    storage = hive.linked_storage
    if not storage or not (folder := storage.own_folder(leftover.uri, installation)):
        return
    if "/tables/" in folder:
        name = TableName.parse(str(leftover.target), hive.database)
        with hive.borrow() as session:
            catalog = HiveCatalog(session)
            table = catalog.find(name)
            partition = catalog.find(name, leftover.partition) if table and _names_one(leftover, table) else None
        if any(found and storage.own_folder(found.location, installation) == folder for found in (table, partition)):
            return
    storage.remove(folder)


def _names_one(leftover: Leftover, table: Table) -> bool:
    return bool(leftover.partition) and set(leftover.partition) == {column.name for column in table.partition_columns}
