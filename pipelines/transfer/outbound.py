"""A transfer out of Hive into MySQL, all or nothing."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import pyarrow as pa

from connections.connectors.catalog import Column, Table
from connections.connectors.errors import Problem
from connections.connectors.hive import types
from connections.connectors.mysql import destination, literals, writer
from connections.connectors.mysql.catalog import MySQLCatalog
from connections.connectors.mysql.connector import MySQL
from connections.connectors.mysql.literals import Slot
from connections.connectors.mysql.quoting import quote as mysql_name
from connections.connectors.mysql.session import Session as MySQLSession
from connections.connectors.source import find_column
from pipelines.transfer.hive_rows import HiveRows, verify
from pipelines.transfer.supervisor import Counts, Reporter


@dataclass(frozen=True)
class Export(HiveRows):
    mysql: MySQL
    database: str
    table: str
    mode: str
    # The rows of the target that a replace deletes.
    where: str
    key: list[str]
    update_only: bool
    sql_before: str
    sql_after: str

    def secrets(self) -> list[str]:
        return self.hive.secrets() + self.mysql.secrets()

    def key_among(self, columns: list[Column], table: Table | None) -> list[str]:
        key = self.key or (table.key if table and self.mode == "upsert" else [])
        if self.mode == "upsert" and not key:
            raise Problem("An upsert finds rows by their key, and the target has no primary key. Give “key”.")
        return [find_column(name, [column.name for column in columns]) for name in key]


@dataclass
class ExportPlan:
    table: Table | None
    columns: list[Column]
    key: list[str]
    slots: dict[int, Slot]


def plan_export(request: Export, columns: list[Column], session: MySQLSession) -> ExportPlan:
    catalog, names, columns = MySQLCatalog(session), (request.database, request.table), request.renamed(columns)
    table = catalog.describe(*names) if catalog.has(*names) else None
    if table and request.mode == "replace":
        destination.refuse_cascade(session, table)
    slots = destination.slots_for(session, table, columns) if table else {}
    return ExportPlan(table, columns, request.key_among(columns, table), slots)


def export(request: Export, batch: str, reporter: Reporter) -> None:
    """`batch` is the same for each Attempt at the same work."""
    reporter.phase("planning")
    before, after = writer.statements_of(request.sql_before), writer.statements_of(request.sql_after)
    reporter.connections(request.mysql, 1)
    with ExitStack() as stack:
        session = stack.enter_context(request.hive.borrow())
        # Until the commit is sent, a table made here holds nothing.
        undoing = stack.enter_context(ExitStack())
        target = stack.enter_context(request.mysql.connect(read_only=False))
        query = request.query(session)
        columns, pages = stack.enter_context(session.stream(query, reporter))
        if not (plan := plan_export(request, columns, target)).table:
            reporter.statement(
                creation := destination.creation(request.database, request.table, plan.columns, plan.key)
            )
            target.execute(creation)
            undoing.callback(_drop, request)
            plan = plan_export(request, columns, target)
        assert plan.table
        key = plan.key if request.mode == "upsert" else []
        table = writer.Writer(target, plan.table, list(plan.slots.values()), key, reporter)
        if not table.begin(batch, needs_receipt=request.mode == "append" or bool(before or after)):
            reporter.notice("An earlier Attempt had committed these rows, so they were not written again.")
            return
        rows = _Filling(request, plan, table, reporter).run(before, pages)
        if request.verifies_fully:
            summed = [columns[index] for index in plan.slots if types.arrow_type(columns[index].type)]
            verify(rows.fingerprints, summed, query, "MySQL", session, reporter)
        if key:
            table.merge(inserts=not request.update_only)
        for statement in after:
            table.run(statement)
        reporter.phase("publishing")
        reporter.check()
        undoing.pop_all()
        table.commit()
    reporter.log(f"Committed {rows.count:,} row(s) to {request.database}.{request.table}.")


class _Filling:
    def __init__(self, request: Export, plan: ExportPlan, table: writer.Writer, reporter: Reporter) -> None:
        self._request, self._slots, self._table, self._reporter = request, plan.slots, table, reporter
        self.count = 0
        self.fingerprints: list[int] = []

    def run(self, before: list[str], pages: Iterator[list[pa.Array]]) -> _Filling:
        request, table, reporter = self._request, self._table, self._reporter
        lists = (list(literals.rows_of(list(self._slots.values()), [page[i] for i in self._slots])) for page in pages)
        reporter.phase("copying")
        page = next(lists, None)
        if request.mode == "replace" and not page and not request.allow_empty and table.has_rows(request.where):
            raise Problem(
                f"The source has no rows, and {request.database}.{request.table} has some, so it was left as it is. "
                "If they should go, set “allow_empty” on the Step."
            )
        for statement in before:
            table.run(statement)
        if request.mode == "replace":
            table.delete(request.where)
        earlier, stored = table.fingerprints() if request.verifies_fully else [], 0
        reporter.statement(f"{table.insert_head}…")
        reporter.count(Counts(None, 0, 0))
        # Hive is asked for the next page while MySQL takes this one.
        with ThreadPoolExecutor(1, "reader") as thread:
            while page:
                coming = thread.submit(next, lists, None)
                self.count += sum(count for count, _ in page)
                stored += sum(table.insert(rows) for _, rows in page)
                reporter.count(Counts(None, self.count, stored))
                page = coming.result()
        reporter.count(Counts(None, self.count, stored, stored))
        if stored != self.count:
            raise Problem(
                f"{self.count:,} rows were read, but MySQL stored {stored:,}. Nothing was changed. Try again."
            )
        if request.verifies_fully:
            self.fingerprints = [now - then for now, then in zip(table.fingerprints(), earlier, strict=True)]
        return self


def _drop(request: Export) -> None:
    with suppress(Problem), request.mysql.connect(read_only=False) as session:
        name = mysql_name(request.database, request.table)
        # Another Attempt may have filled it meanwhile, or be doing so.
        session.execute("SET lock_wait_timeout = 5")
        session.execute(f"LOCK TABLES {name} WRITE")
        if not session.execute(f"SELECT 1 FROM {name} LIMIT 1"):
            session.execute(f"DROP TABLE {name}")
