"""Carries out an intent, and finishes one that a crash cut short."""

import time
from contextlib import suppress

from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.errors import Refused
from connections.connectors.hive.session import Session
from pipelines.transfer import foreign_tables, places
from pipelines.transfer.intent import Intent, Witness
from pipelines.transfer.plan import MARKER
from pipelines.transfer.request import Request
from pipelines.transfer.supervisor import Supervisor

OLD_STATEMENT_SECONDS = 60


def publish(request: Request, intent: Intent, session: Session, supervisor: Supervisor, is_again: bool = False) -> None:
    """The intent must have been stored."""
    with session.altering(request.table.database):
        _publish(request, intent, session, supervisor, is_again)


def _publish(request: Request, intent: Intent, session: Session, supervisor: Supervisor, is_again: bool) -> None:
    has_changed, is_marked, is_relocated = is_again or bool(intent.file_moves), True, None
    for path, to in intent.file_moves:
        assert request.hive.linked_storage
        request.hive.linked_storage.move(path, to)
    for statement in intent.statements:
        if statement.role == "relocates" and is_relocated is None:
            is_relocated = places.relocate_at_once(request, intent.switches, session, supervisor)
            has_changed |= is_relocated
        if statement.role == "relocates" and is_relocated:
            continue
        if statement.role == "once" and is_again and _took_effect(request, intent.witness, session, supervisor):
            continue
        try:
            session.execute(
                hql.unless_there(statement.sql) if is_again else statement.sql, supervisor, statement.settings
            )
        except Refused as refused:
            if statement.role == "optional":
                supervisor.log(f"The table does not take HiveHub's count of batches: {refused.detail[:200]}")
                is_marked = False
                continue
            if not has_changed and (intent.is_atomic or not refused.may_have_written):
                supervisor.did_not_publish()
            raise
        has_changed |= statement.role != "prepares"
    if intent.new_root or is_again:
        _confirm(request, intent, session, supervisor, is_again)
    supervisor.published(intent, is_marked)


def _confirm(request: Request, intent: Intent, session: Session, supervisor: Supervisor, is_again: bool) -> None:
    """Hive may alter what it creates, and IF NOT EXISTS does nothing where someone else came first."""
    if not intent.new_root and not intent.switches:
        return
    table = HiveCatalog(session).find(request.table)
    is_ours = table and table.is_external and table.properties.get(MARKER) == request.installation
    if not table or not is_ours or intent.new_root not in ("", places.place_of(request, table).folder):
        supervisor.did_not_publish()
        raise Transient(f"{request.table} was changed by someone else during the transfer. Try again.")
    added = [switch for switch in intent.switches if is_again and switch.new and not switch.old]
    found = places.find(request, table, [switch.partition for switch in added], session)
    for switch in added:
        if not (place := found.get(places.key_of(switch.partition))) or place.folder != (
            switch.new and switch.new.folder
        ):
            raise Problem(f"Someone else added a partition to {request.table} meanwhile. Drop it, then retry.")


def recover(request: Request, intent: Intent, session: Session, supervisor: Supervisor) -> None:
    """Afterwards the publish is complete, or else its rows are gone and must be copied again."""
    supervisor.log("An earlier Attempt stopped while publishing. Ending its session.")
    if intent.ticket != session.ticket:
        session.end_other(intent.ticket)
    _wait_until_unlocked(request, session)
    if intent.is_abandoned:
        supervisor.did_not_publish()
    elif intent.is_durable or (intent.witness and _took_effect(request, intent.witness, session, supervisor)):
        intent.ticket = session.ticket
        supervisor.will_publish(intent)
        publish(request, intent, session, supervisor, is_again=True)
    elif intent.is_atomic:
        supervisor.did_not_publish()


def _took_effect(request: Request, witness: Witness | None, session: Session, supervisor: Supervisor) -> bool:
    assert witness
    if witness.receipt:
        return bool(session.execute(witness.receipt, supervisor))
    if partitions := [(partition, "") for partition in witness.partitions if partition]:
        # Files may have reached a partition that Hive had yet to record.
        session.execute(hql.unless_there(hql.add_partitions(request.table, partitions)), supervisor)
    if foreign_tables.footprint(request.table, witness.partitions, session) == witness.footprint:
        return False
    [(missing,)] = session.execute(witness.count_missing, supervisor)
    if missing:
        raise Problem(
            f"The files of {request.table} have changed, but it lacks {missing:,} of the appended rows. It has no "
            "transactions, so HiveHub cannot tell what happened. Compare it with the source."
        )
    return True


def _wait_until_unlocked(request: Request, session: Session) -> None:
    deadline = time.monotonic() + OLD_STATEMENT_SECONDS
    # Refused where the table is not there yet, or the server keeps no locks.
    with suppress(Refused):
        while HiveCatalog(session).is_being_written(request.table):
            if time.monotonic() > deadline:
                raise Problem(f"A statement is still writing to {request.table}. Let it end, then retry.")
            time.sleep(0.5)
