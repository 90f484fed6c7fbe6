"""Makes the staged rows the table's rows, and finishes a publish that a crash cut short."""

import time
from contextlib import suppress

from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.errors import Refused
from connections.connectors.hive.session import Session
from connections.connectors.storage.base import new_folder
from pipelines.transfer.plan import MARKER, Plan
from pipelines.transfer.request import Intent, Request, Supervisor
from pipelines.transfer.staging import Staging

OLD_STATEMENT_SECONDS = 60


def intend_move(plan: Plan, folder: str, rows: int, raw_bytes: int, session: Session) -> Intent:
    request, storage = plan.request, plan.request.hive.linked_storage
    assert storage
    name, partition, location = request.table, request.partition, storage.uri(folder)
    statements, current = [], plan.table
    if not plan.table and partition:
        # Each partition has a folder of its own, so the table's stays empty.
        storage.make(root := new_folder(request.installation, "tables"))
        statements.append(plan.creation(storage.uri(root)))
    elif not plan.table:
        statements.append(plan.creation(location))
    if partition:
        current = HiveCatalog(session).find(name, partition) if plan.table else None
        statements.append(hql.add_partition(name, partition, location))
    if current:
        statements.append(hql.set_location(name, partition, location))
    statements.append(hql.set_statistics(name, partition, rows, raw_bytes))
    replaced = storage.own_folder(current.location, request.installation) if current else None
    return Intent(session.ticket, [(sql, {}) for sql in statements], rows, folder, True, replaced, is_atomic=True)


def intend_insert(plan: Plan, staging: Staging, rows: int, settings: dict[str, str], session: Session) -> Intent:
    request = plan.request
    statements: list[tuple[str, dict[str, str]]] = [(sql, {}) for sql in staging.declarations()]
    if not plan.table:
        statements.append((plan.creation(), {}))
    statements.append((hql.overwrite(request.table, request.partition, plan.insert_order, staging.table), settings))
    is_atomic = bool(plan.table and plan.table.is_transactional)
    return Intent(session.ticket, statements, rows, staging.folder, False, None, is_atomic)


def publish(plan: Plan, intent: Intent, session: Session, supervisor: Supervisor) -> None:
    supervisor.will_publish(intent)
    has_changed = False
    try:
        for statement, settings in intent.statements:
            session.execute(statement, supervisor, settings)
            has_changed = intent.moves
    except Refused as refused:
        if not has_changed and (intent.is_atomic or not refused.may_have_written):
            supervisor.did_not_publish()
        raise
    if intent.moves and (not plan.table or (plan.request.partition and not intent.replaced_folder)):
        _confirm_move(plan.request, intent, session, supervisor)
    supervisor.published(intent)


def _confirm_move(request: Request, intent: Intent, session: Session, supervisor: Supervisor) -> None:
    """IF NOT EXISTS does nothing when someone else made the table first, and Hive may alter what it creates."""
    storage, catalog = request.hive.linked_storage, HiveCatalog(session)
    table = catalog.find(request.table)
    holder = catalog.find(request.table, request.partition) if request.partition else table
    is_ours = table and table.is_external and table.properties.get(MARKER) == request.installation
    if not (
        is_ours and holder and storage and storage.own_folder(holder.location, request.installation) == intent.folder
    ):
        supervisor.did_not_publish()
        raise Transient(f"{request.table} was changed by someone else during the transfer. Try again.")


def recover(request: Request, intent: Intent, session: Session, supervisor: Supervisor) -> bool:
    """Returns whether the publish is now complete. If not, its rows are gone and must be copied again."""
    supervisor.log("An earlier Attempt stopped while publishing. Ending its session.")
    if intent.ticket != session.ticket:
        session.end_other(intent.ticket)
    _wait_until_unlocked(request, session)
    if not intent.folder:
        if intent.is_atomic:
            supervisor.did_not_publish()
        return False
    intent.ticket = session.ticket
    supervisor.will_publish(intent)
    for statement, settings in intent.statements:
        session.execute(statement, supervisor, settings)
    if intent.moves:
        _confirm_move(request, intent, session, supervisor)
    supervisor.published(intent)
    return True


def _wait_until_unlocked(request: Request, session: Session) -> None:
    deadline = time.monotonic() + OLD_STATEMENT_SECONDS
    # Refused where the table is not there yet, or the server keeps no locks.
    with suppress(Refused):
        while HiveCatalog(session).is_being_written(request.table):
            if time.monotonic() > deadline:
                raise Problem(f"A statement is still writing to {request.table}. Let it end, then retry.")
            time.sleep(0.5)
