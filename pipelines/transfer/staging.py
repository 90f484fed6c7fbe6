"""Where a transfer's files wait until they are published: in storage, or inside the Hive session."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from connections.connectors.errors import Problem
from connections.connectors.hive import hql, parquet, probe, types
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.storage.base import Storage, new_folder
from pipelines.transfer.plan import Plan

LARGEST_FILE_IN_A_STATEMENT = 24 << 20


class Staging(Protocol):
    folder: str | None
    # A temporary table over the files, once `declarations` have run.
    table: TableName
    row_group_bytes: int
    file_bytes: int

    def create(self) -> AbstractContextManager[pa.NativeFile]:
        """A new file. May be called from any thread."""

    def stored_rows(self) -> int: ...

    def read_back(self, sample: pa.Table) -> list[tuple[Any, ...]]: ...

    def declarations(self) -> list[str]: ...

    def discard(self) -> None: ...


class FolderStaging:
    row_group_bytes = 24 << 20
    file_bytes = 256 << 20

    def __init__(self, plan: Plan, session: Session, storage: Storage) -> None:
        self._plan, self._session, self._storage = plan, session, storage
        self._numbers = itertools.count()
        self._folder = new_folder(plan.request.installation, "tables" if plan.moves else "staging")
        self.folder: str | None = self._folder
        self.table = hql.temporary_name(plan.request.table.database)

    def create(self) -> AbstractContextManager[pa.NativeFile]:
        return self._storage.create(f"{self._folder}/part-{next(self._numbers):05}.parquet")

    def stored_rows(self) -> int:
        rows = 0
        for path in self._storage.files(self._folder):
            try:
                with self._storage.open(path) as file:
                    rows += pq.read_metadata(file).num_rows
            except pa.ArrowInvalid as error:
                raise Problem(f"A file in {self._storage.described} is damaged. Check the disk.", error) from error
        return rows

    def read_back(self, sample: pa.Table) -> list[tuple[Any, ...]]:
        request = self._plan.request
        return probe.read_through_hive(
            self._session, self._storage, request.installation, request.table.database, sample
        )

    def declarations(self) -> list[str]:
        columns, location = types.hive_columns(self._plan.schema), self._storage.uri(self._folder)
        properties = {"external.table.purge": "false"}
        return [hql.create_table(self.table, columns, "parquet", (), location, properties, is_temporary=True)]

    def discard(self) -> None:
        self._storage.remove(self._folder)


class SessionStaging:
    """Sends each Parquet file inside a statement, so that its values need no escaping or parsing."""

    row_group_bytes = 2 << 20
    file_bytes = 3 << 20
    folder: str | None = None

    def __init__(self, plan: Plan, session: Session, monitor: Monitor) -> None:
        self._plan, self._session, self._monitor = plan, session, _Wordless(monitor)
        self._lock = threading.Lock()
        self.table = self._new_holder()

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        buffer = pa.BufferOutputStream()
        yield buffer
        with self._lock:
            self._send(self.table, buffer.getvalue().to_pybytes())

    def stored_rows(self) -> int:
        self._turn_into_parquet(self.table)
        [(rows,)] = self._session.execute(hql.count_by_scanning(self.table, self._plan.columns[0].name), self._monitor)
        return rows

    def read_back(self, sample: pa.Table) -> list[tuple[Any, ...]]:
        holder = self._new_holder()
        try:
            self._send(holder, parquet.to_bytes(sample, self._session.major_version))
            self._turn_into_parquet(holder)
            return [row[1:] for row in self._session.execute(hql.select(holder))]
        finally:
            drop_quietly(self._session, holder)

    def declarations(self) -> list[str]:
        return []

    def discard(self) -> None:
        """The files go with the temporary table."""

    def _new_holder(self) -> TableName:
        name = hql.temporary_name(self._plan.request.table.database)
        self._session.execute(hql.create_file_holder(name))
        return name

    def _send(self, holder: TableName, content: bytes) -> None:
        if len(content) > LARGEST_FILE_IN_A_STATEMENT:
            raise Problem(
                f"A row is over {LARGEST_FILE_IN_A_STATEMENT >> 20} MB even compressed, too large for a "
                f"statement. Give {self._session.connector.described} a storage Connection."
            )
        try:
            self._session.execute(hql.insert_file(holder, content), self._monitor)
        except Problem as problem:
            # Hive's reason may quote the statement, which holds the rows.
            raise type(problem)(problem.message, problem.detail[:200]) from None

    def _turn_into_parquet(self, holder: TableName) -> None:
        for statement in hql.read_holder_as_parquet(holder, types.hive_columns(self._plan.schema)):
            self._session.execute(statement)


class _Wordless(Monitor):
    """Passes on a request to stop, but no statement and no server log, since those hold rows."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def check(self) -> None:
        self._monitor.check()


def drop_quietly(session: Session, temporary: TableName) -> None:
    """If this fails, the table still ends with the session."""
    with suppress(Problem):
        session.execute(hql.drop_temporary(temporary))
