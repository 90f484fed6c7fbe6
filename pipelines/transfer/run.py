"""A transfer from start to end."""

from contextlib import ExitStack, suppress

from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.session import Session
from connections.connectors.source import Source
from pipelines.transfer import publish, rehearsal
from pipelines.transfer.copying import Copy
from pipelines.transfer.extremes import Extremes, compare
from pipelines.transfer.formats import FormatCheck
from pipelines.transfer.plan import Plan, make_plan
from pipelines.transfer.request import Counts, Intent, Request, Supervisor, identity
from pipelines.transfer.staging import FolderStaging, SessionStaging, Staging, drop_quietly


def transfer(request: Request, supervisor: Supervisor) -> int:
    """Replace the target's rows with the source's. Returns how many there are."""
    supervisor.phase("planning")
    with request.hive.borrow() as session:
        unfinished = supervisor.lock(_identity(request, session, supervisor))
        if unfinished and publish.recover(request, unfinished, session, supervisor):
            supervisor.count(Counts(None, unfinished.rows, unfinished.rows, unfinished.rows))
            return unfinished.rows
        with ExitStack() as cleanup:
            with request.source.open_source(request.selection) as source:
                plan = make_plan(request, source, HiveCatalog(session).find(request.table))
                if not plan.table:
                    _ensure_database(request, session, supervisor)
                staging = _open_staging(plan, session, supervisor, cleanup)
                discarding = cleanup.enter_context(ExitStack())
                discarding.callback(_discard, staging)
                staged = _Staged(plan, staging, session, supervisor)
                staged.fill(source)
            intent = staged.verify()
            supervisor.phase("publishing")
            # Old files read rightly under the wider types, but new files would not under the old.
            for statement in plan.alterations(request.table):
                session.execute(statement, supervisor)
            # From here on the record of the intent decides what becomes of the files.
            discarding.pop_all()
            publish.publish(plan, intent, session, supervisor)
    return intent.rows


class _Staged:
    def __init__(self, plan: Plan, staging: Staging, session: Session, supervisor: Supervisor) -> None:
        self._plan, self._staging, self._session, self._supervisor = plan, staging, session, supervisor
        self._extremes = Extremes(plan.schema)
        self._format = FormatCheck(plan, session.major_version)
        self._sizes: list[int] = []

    def fill(self, source: Source) -> None:
        supervisor = self._supervisor
        for change in self._plan.changes:
            supervisor.notice(change)
        supervisor.phase("copying")
        observers = [self._extremes.observe, lambda group: self._sizes.append(group.get_total_buffer_size())]
        if not self._plan.moves:
            observers.append(self._format.observe)
        copy = Copy(supervisor, self._staging, self._plan.schema, self._session.major_version)
        self._counts = copy.run(source, observers)
        for column, count in source.zero_dates.items():
            supervisor.notice(f"Column “{column}” holds {count:,} all-zero date(s), which arrive as NULL.")

    def verify(self) -> Intent:
        plan, staging, session, counts = self._plan, self._staging, self._session, self._counts
        self._supervisor.phase("verifying")
        counts.verified = rows = staging.stored_rows()
        self._supervisor.count(counts)
        if not counts.read == counts.written == rows:
            raise Problem(
                f"{counts.read:,} rows were read and {counts.written:,} written, but the stored files hold "
                f"{rows:,}. Nothing was published. Check the storage, then try again."
            )
        if not rows:
            _refuse_wiping(plan, session)
        sample = self._extremes.sample()
        compare(sample, staging.read_back(sample))
        self._supervisor.log(f"The files hold {rows:,} row(s), and Hive read back each column's extremes exactly.")
        if plan.moves and staging.folder:
            return publish.intend_move(plan, staging.folder, rows, sum(self._sizes), session)
        for statement in staging.declarations():
            session.execute(statement)
        needed = self._format.settings(self._extremes)
        settings = rehearsal.settle_settings(plan, self._format, needed, staging.table, session, self._supervisor)
        return publish.intend_insert(plan, staging, rows, settings, session)


def _identity(request: Request, session: Session, supervisor: Supervisor) -> str:
    key = ("location", request.table.database)
    if key not in session.memory:
        session.memory[key] = _ensure_database(request, session, supervisor)
    return identity(session.memory[key], request.table)


def _ensure_database(request: Request, session: Session, supervisor: Supervisor) -> str:
    catalog, database = HiveCatalog(session), request.table.database
    if location := catalog.database_location(database):
        return location
    # A source that cannot be read should leave no empty database behind.
    with request.source.open_source(request.selection) as source:
        make_plan(request, source, None)
    session.execute(hql.create_database(database), supervisor)
    return catalog.database_location(database) or ""


def _open_staging(plan: Plan, session: Session, supervisor: Supervisor, cleanup: ExitStack) -> Staging:
    staging: Staging
    if storage := plan.request.hive.linked_storage:
        staging = FolderStaging(plan, session, storage)
        assert staging.folder
        supervisor.will_write(staging.folder)
        storage.make(staging.folder)
        if storage.drawback:
            supervisor.notice(storage.drawback)
    else:
        supervisor.log("This Connection has no storage, so the files travel inside statements.")
        staging = SessionStaging(plan, session, supervisor)
    if not plan.moves:
        cleanup.callback(drop_quietly, session, staging.table)
    return staging


def _discard(staging: Staging) -> None:
    # The sweep deletes what is left, and the fault that led here matters more.
    with suppress(Problem):
        staging.discard()


def _refuse_wiping(plan: Plan, session: Session) -> None:
    request = plan.request
    if plan.table and not request.allow_empty and HiveCatalog(session).has_rows(request.table, request.partition):
        raise Problem(
            f"The source has no rows, and {request.table} has some, so it was left as it is. "
            "If it should be emptied, set “allow_empty” on the Step."
        )
