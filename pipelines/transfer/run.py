"""A transfer into Hive from start to end."""

from collections.abc import Callable
from contextlib import closing

from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.errors import Missing, MissingDatabase
from connections.connectors.hive.session import Session
from connections.connectors.hive.tables import HiveTable
from connections.connectors.scripts import Limit
from pipelines.transfer import own_tables, publish, retention
from pipelines.transfer.batch import Batch, Stage
from pipelines.transfer.foreign_tables import Loader
from pipelines.transfer.intake import Intake
from pipelines.transfer.intent import Intent, Receipt, Statement
from pipelines.transfer.ledger import Ledger
from pipelines.transfer.plan import Plan
from pipelines.transfer.planning import make_plan
from pipelines.transfer.recalling import recall
from pipelines.transfer.request import Request, identity
from pipelines.transfer.staging import Staging
from pipelines.transfer.supervisor import Counts, Supervisor
from pipelines.transfer.workspace import Workspace

# Brings the rows into staging. Returns None where there is nothing to do.
Gather = Callable[[Intake, Workspace], tuple[Batch, Staging | None] | None]


def read_source(intake: Intake, workspace: Workspace) -> tuple[Batch, Staging | None] | None:
    plan, supervisor = intake.plan, workspace.supervisor
    intake.survey()
    if intake.is_quiet and plan.table:
        return None
    for change in plan.changes:
        supervisor.notice(change)
    if not (storage := plan.request.hive.linked_storage):
        supervisor.log("This Connection has no storage, so the files travel inside statements.")
    elif storage.drawback:
        supervisor.notice(storage.drawback)
    stage = Stage(intake, workspace)
    stage.fill()
    return stage.verify(), stage.table


def transfer(request: Request, supervisor: Supervisor, gather: Gather = read_source) -> Receipt:
    supervisor.phase("planning")
    with request.session() as session:
        _take_target(request := request.suited_to(session), session, supervisor)
        receipt = supervisor.receipt() or _copy(request, session, supervisor, gather)
        supervisor.count(Counts(None, receipt.rows + len(receipt.rejects), receipt.rows, receipt.rows))
        if request.keep_from:
            retention.expire(request, session, supervisor)
    if request.sql_after and supervisor.receipt():
        request.hive.run_script(request.sql_after, request.options, Limit(0, 0), supervisor)
    return receipt


def undo(request: Request, supervisor: Supervisor) -> None:
    supervisor.phase("undoing")
    with request.session() as session:
        _take_target(request, session, supervisor)
        if not supervisor.receipt():
            supervisor.will_publish(intent := own_tables.intend_undo(request, supervisor.last_switches(), session))
            publish.publish(request, intent, session, supervisor)


def find_target(request: Request, session: Session, supervisor: Supervisor) -> None:
    key = ("location", request.table.database)
    if key not in session.memory:
        session.memory[key] = _ensure_database(request, session, supervisor)
    supervisor.find_target(identity(session.memory[key], request.table))


def _take_target(request: Request, session: Session, supervisor: Supervisor) -> None:
    find_target(request, session, supervisor)
    if unfinished := supervisor.lock():
        publish.recover(request, unfinished, session, supervisor)


def _copy(request: Request, session: Session, supervisor: Supervisor, gather: Gather) -> Receipt:
    table = _find_table(request, session, supervisor)
    ledger = _open_ledger(request, table, supervisor) if request.only_new_files else None
    if ledger and not ledger.unloaded:
        supervisor.remember({ledger.origin.name: mark} if (mark := ledger.next_mark([])) else {})
        supervisor.log("There is no new file.")
        return Receipt(0)
    with (
        closing(Intake(request, table, supervisor, ledger)) as intake,
        Workspace(request, session, supervisor) as workspace,
    ):
        plan = intake.plan
        batch, staged = gather(intake, workspace) or (None, None)
        if not batch or not _changes_anything(plan, batch, intake):
            supervisor.remember(intake.marks(is_publishing=False))
            supervisor.log("There is nothing new.")
            return batch.receipt if batch else Receipt(0)
        _refuse_wiping(plan, batch, intake, session)
        loader = staged and Loader(plan, batch, staged, workspace)
        for statement in [*plan.additions(request.table), *plan.new_properties()]:
            session.execute(statement, supervisor)
        intent = loader.intend(intake.alive) if loader else own_tables.intend(plan, batch, intake.alive, workspace)
        _publish(plan, intent, intake, workspace)
    _report_lost_comments(plan, session, supervisor)
    return intent.receipt


def _open_ledger(request: Request, table: HiveTable | None, supervisor: Supervisor) -> Ledger:
    [origin] = request.origins
    return Ledger(origin, recall(origin, request, table, supervisor), request.mode == "upsert", supervisor)


def _publish(plan: Plan, intent: Intent, intake: Intake, workspace: Workspace) -> None:
    request, supervisor = plan.request, workspace.supervisor
    if marks := intake.marks(is_publishing=True):
        counts = {mark.marker: str(mark.batch) for mark in marks.values()}
        intent.statements.append(Statement(hql.set_properties(request.table, counts), "optional"))
    supervisor.phase("publishing")
    # From here on the record of the intent decides what becomes of the files.
    workspace.kept = workspace.folders
    supervisor.will_publish(intent, marks)
    publish.publish(request, intent, workspace.session, supervisor)
    workspace.kept = [intent.new_root, *(switch.new.folder or "" for switch in intent.switches if switch.new)]


def _changes_anything(plan: Plan, batch: Batch, intake: Intake) -> bool:
    request = plan.request
    if batch.receipt.rows or not plan.table or request.mode == "replace" or (request.replaces and not plan.dynamic):
        return True
    has_lost_keys = (
        not feed.window or (feed.new and feed.new.keys_digest != feed.old.keys_digest) for feed in intake.feeds
    )
    return request.deletes and any(has_lost_keys)


def _find_table(request: Request, session: Session, supervisor: Supervisor) -> HiveTable | None:
    try:
        return HiveCatalog(session).describe(request.table.database, request.table.table)
    except Missing as missing:
        if isinstance(missing, MissingDatabase):  # dropped since this session last saw it
            _ensure_database(request, session, supervisor)
        return None


def _ensure_database(request: Request, session: Session, supervisor: Supervisor) -> str:
    catalog, database = HiveCatalog(session), request.table.database
    if location := catalog.database_location(database):
        return location
    # A source that cannot be read should leave no empty database behind. New files need not have come yet.
    if not request.only_new_files:
        supervisor.connections(request.origins[0].connector, 1)
        with request.origins[0].open() as source:
            make_plan(request, source, None)
    try:
        session.execute(hql.create_database(database), supervisor)
    except Problem:
        if not catalog.database_location(database):  # another table's transfer may have come first
            raise
    return catalog.database_location(database) or ""


def _refuse_wiping(plan: Plan, batch: Batch, intake: Intake, session: Session) -> None:
    request = plan.request
    if batch.receipt.rows or not plan.table or request.allow_empty:
        return
    has_keys = intake.alive and any(map(len, intake.alive.batches()))
    if not has_keys and HiveCatalog(session).has_rows(request.table, plan.load.scope()):
        raise Problem(
            f"The source has no rows, and {request.table} has some, so it was left as it is. "
            "If it should be emptied, set “allow_empty” on the Step."
        )


def _report_lost_comments(plan: Plan, session: Session, supervisor: Supervisor) -> None:
    """Most metastores keep comments in Latin-1, and none keeps a long one."""
    new = {m.target.name: m.source.comment for m in plan.stored_mappings if not m.existing_type and m.source.comment}
    comment = "" if plan.table else plan.comment
    doubtful = [name for name, text in new.items() if not text.isascii()]
    lost = [
        f"“{m.target.name}”"
        for m in plan.stored_mappings
        if new.get(m.target.name, m.target.comment) != m.target.comment
    ]
    if (doubtful or not comment.isascii()) and (table := HiveCatalog(session).find(plan.request.table)):
        stored = {column.name: column.comment for column in table.columns}
        lost += [f"“{name}”" for name in doubtful if stored.get(name, "").count("?") > new[name].count("?")]
        lost += ["the table"] * (table.comment.count("?") > comment.count("?"))
    if lost:
        supervisor.notice(f"Hive's metastore could not keep the comment of {', '.join(dict.fromkeys(lost))} as it is.")
