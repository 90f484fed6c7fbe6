"""Publishing to any other table: Hive copies the staged rows in, with INSERT or MERGE."""

import secrets
from dataclasses import replace

from connections.connectors.errors import Problem
from connections.connectors.hive import fingerprints, hql, loading
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.loading import Load
from connections.connectors.hive.quoting import TableName, quote
from connections.connectors.hive.session import EXACT_READS, Session
from connections.connectors.hive.tables import HiveTable
from connections.connectors.partitions import NULL_VALUE, Partition
from pipelines.transfer import places, rehearsal, sink
from pipelines.transfer.batch import Batch
from pipelines.transfer.intent import Intent, Statement, Witness
from pipelines.transfer.plan import Plan, schema_of
from pipelines.transfer.spool import Spool
from pipelines.transfer.staging import Staging
from pipelines.transfer.workspace import Workspace

# Hive's default limit on the partitions that one task writes.
USUAL_MOST_PARTITIONS = 100
MOST_FOOTPRINTS = 20
# By version, the optimizations with which a MERGE that reads its target twice fails.
_NO_MAP_JOINS = {"hive.auto.convert.join": "false"}
MERGE_SETTINGS = {2: _NO_MAP_JOINS, 3: _NO_MAP_JOINS | {"hive.optimize.shared.work": "false"}}


class Loader:
    def __init__(self, plan: Plan, batch: Batch, staged: Staging, workspace: Workspace) -> None:
        """Refuses rows that the table would change. Nothing is altered yet."""
        self._plan, self._batch, self._workspace, self._load = plan, batch, workspace, plan.load
        self._session, self._supervisor, self._source = workspace.session, workspace.supervisor, staged.table
        self._partitions = [part.partition for part in batch.parts]
        self._intent = Intent(
            self._session.ticket, batch.receipt, [], is_durable=bool(plan.request.hive.linked_storage)
        )
        self._use(staged)
        self._settings = rehearsal.settle_settings(plan, batch, staged.table, self._session, self._supervisor)

    def _use(self, staging: Staging) -> None:
        self._workspace.declare(staging)
        self._intent.statements += [Statement(sql, "prepares") for sql in staging.declarations()]

    def intend(self, alive: Spool | None) -> Intent:
        plan, mode = self._plan, self._plan.request.mode
        for statement in plan.widenings(plan.request.table):
            self._session.execute(statement, self._supervisor)
        table = plan.table or self._create()
        self._intent.is_atomic = table.is_transactional
        if mode == "append":
            self._append(table)
        # Hive 2 cannot overwrite a transactional table, not even a new one.
        elif mode == "upsert" and (plan.table or (table.is_transactional and self._session.version.major < 3)):
            self._upsert(table, self._stage_keys(alive) if alive else self._source if plan.request.deletes else None)
        else:
            self._overwrite(table, drops_others=mode == "replace")
        return self._intent

    def _create(self) -> HiveTable:
        request = self._plan.request
        self._session.execute(self._plan.creation(), self._supervisor)
        table = HiveCatalog(self._session).describe(request.table.database, request.table.table)
        if table.is_transactional != request.wishes.transactional:
            raise Problem(
                f"Hive made {request.table} another kind of table than was asked. Create it yourself, then retry."
            )
        return table

    def _stage_keys(self, alive: Spool) -> TableName:
        staging = self._workspace.new_table(schema_of([mapping.target for mapping in self._plan.key_mappings]))
        written: list[int] = []
        sink.write_files(sink.row_groups(alive.batches(), staging.row_group_bytes), staging, written.append)
        if staging.stored_rows() != sum(written):
            raise Problem("The stored files lack some of the source's keys. Nothing was published. Check the storage.")
        self._use(staging)
        return staging.table

    def _job(self, sql: str, is_once: bool = False) -> None:
        settings = dict(self._settings)
        if self._plan.dynamic:
            if self._session.setting("hive.exec.dynamic.partition.mode") != "nonstrict":
                settings["hive.exec.dynamic.partition.mode"] = "nonstrict"
            if (count := len(self._partitions)) > USUAL_MOST_PARTITIONS:
                keys = ("hive.exec.max.dynamic.partitions", "hive.exec.max.dynamic.partitions.pernode")
                settings |= dict.fromkeys(keys, str(count))
        self._intent.statements.append(Statement(sql, "once" if is_once else "changes", settings))

    def _overwrite(self, table: HiveTable, drops_others: bool) -> None:
        self._job(self._load.insert(self._source, overwrite=True))
        if drops_others and self._plan.dynamic:
            kept = set(map(places.key_of, self._partitions))
            others = [partition for partition in self._existing(table) if places.key_of(partition) not in kept]
            self._intent.statements += map(Statement, clearing(self._load, others, table.drops_its_files))

    def _existing(self, table: HiveTable) -> list[Partition]:
        return [p for p in HiveCatalog(self._session).partitions_of(table) if self._plan.static.items() <= p.items()]

    def _append(self, table: HiveTable) -> None:
        name = self._plan.request.table
        if table.is_transactional:
            batch = secrets.token_hex(12)
            self._session.execute(loading.create_ledger(name, self._session.version))
            self._job(self._load.insert_with_receipt(self._source, batch), is_once=True)
            self._intent.witness = Witness(receipt=loading.find_receipt(name, batch))
            return
        if not self._intent.is_durable:
            self._set_aside([], None)
        watched = self._partitions if len(self._partitions) <= MOST_FOOTPRINTS else [{}]
        missing = fingerprints.count_missing(self._source, name, self._load.scope(), self._plan.stored)
        self._intent.witness = Witness("", watched, footprint(name, watched, self._session), missing)
        self._job(self._load.insert(self._source, overwrite=False), is_once=True)

    def _upsert(self, table: HiveTable, alive: TableName | None) -> None:
        plan = self._plan
        if table.is_transactional:
            self._settings = self._settings | MERGE_SETTINGS.get(self._session.version.major, {})
            self._partitions += self._existing(table) if plan.dynamic else []
            self._job(self._load.merge(self._source, plan.key, table.bucket_columns, alive))
            return
        # An overwrite that is cut short loses old rows, so the whole result is stored first.
        self._set_aside(plan.key, alive)
        self._load = replace(self._load, unfilled=())
        if plan.dynamic:
            what = ", ".join(hql.printed(quote(key.column.name), key.column.type) for key in plan.dynamic)
            found = self._session.execute(hql.select(self._source, what=f"DISTINCT {what}"), self._supervisor)
            self._partitions = [plan.partition(tuple(value or NULL_VALUE for value in row)) for row in found]
        self._overwrite(table, drops_others=True)

    def _set_aside(self, key: list[str], alive: TableName | None) -> None:
        """In a table that outlives the session."""
        spare = hql.temporary_name(self._plan.request.table.database)
        self._supervisor.will_create(spare)
        exact = EXACT_READS if any("binary" in column.type for column in self._load.all_columns) else {}
        self._session.execute(self._load.create_spare(spare, self._session.version), self._supervisor)
        self._session.execute(self._load.fill_spare(spare, self._source, key, alive), self._supervisor, exact)
        self._settings = self._settings | exact
        self._source, self._intent.statements, self._intent.is_durable = spare, [], True


def footprint(name: TableName, partitions: list[Partition], session: Session) -> tuple[int, int]:
    found = [HiveCatalog(session).footprint(name, partition) for partition in partitions]
    return sum(files for files, _ in found), sum(size for _, size in found)


def clearing(load: Load, partitions: list[Partition], is_dropping_enough: bool) -> list[str]:
    """Statements that drop those partitions with their files."""
    statements: list[str] = []
    for start in range(0, len(partitions), places.PER_STATEMENT):
        some = partitions[start : start + places.PER_STATEMENT]
        statements += [] if is_dropping_enough else map(load.empty, some)
        statements.append(hql.drop_partitions(load.table, some))
    return statements
