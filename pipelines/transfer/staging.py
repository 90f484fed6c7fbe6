"""Where a transfer's files wait until they are published: in storage, or inside the Hive session."""

import re
import secrets
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, Protocol

import pyarrow as pa
import pyarrow.parquet as pq

from connections.connectors.errors import Problem
from connections.connectors.hive import hql, parquet, types
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from pipelines.transfer.request import Request

LARGEST_FILE_IN_A_STATEMENT = 24 << 20
OWN_FILE = re.compile(r"[0-9a-f]{24}\.parquet")


class Staging(Protocol):
    hive_version: int
    # A temporary table over the files, once `declarations` have run.
    table: TableName
    row_group_bytes: int
    file_bytes: int

    def create(self) -> AbstractContextManager[pa.NativeFile]:
        """A new file. May be called from any thread."""

    def stored_rows(self) -> int: ...

    def declarations(self) -> list[str]: ...


class FolderStaging:
    row_group_bytes = 16 << 20
    file_bytes = 256 << 20

    def __init__(self, request: Request, schema: pa.Schema, session: Session, folder: str) -> None:
        assert request.hive.linked_storage
        self._request, self._schema, self._session = request, schema, session
        self._storage, self.folder = request.hive.linked_storage, folder
        self.table, self.hive_version = hql.temporary_name(request.table.database), session.version.major

    def create(self) -> AbstractContextManager[pa.NativeFile]:
        return self._storage.create(f"{self.folder}/{secrets.token_hex(12)}.parquet")

    def add_copies(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._storage.duplicate(path, f"{self.folder}/{path.rpartition('/')[2]}")

    def stored_rows(self) -> int:
        rows = 0
        for path in self._storage.files(self.folder):
            try:
                with self._storage.open(path) as file:
                    rows += pq.read_metadata(file).num_rows
            except pa.ArrowInvalid as error:
                raise Problem(f"A file in {self._storage.described} is damaged. Check the disk.", error) from error
        return rows

    def declarations(self) -> list[str]:
        layout = hql.Layout(location=self._storage.uri(self.folder), properties={"external.table.purge": "false"})
        return [hql.create_table(self.table, types.hive_columns(self._schema), layout, is_temporary=True)]


class SessionStaging:
    """Sends each Parquet file inside a statement, so that its values need no escaping or parsing."""

    row_group_bytes = 2 << 20
    file_bytes = 3 << 20

    def __init__(self, request: Request, schema: pa.Schema, session: Session, monitor: Monitor) -> None:
        self._request, self._schema, self._session, self._monitor = request, schema, session, _Wordless(monitor)
        self.hive_version = session.version.major
        self._lock = threading.Lock()
        self.table = self._new_holder()

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        buffer = pa.BufferOutputStream()
        yield buffer
        with self._lock:
            self._send(self.table, buffer.getvalue().to_pybytes())

    def stored_rows(self) -> int:
        self._turn_into_parquet(self.table, self._schema)
        [(rows,)] = self._session.execute(hql.count_by_scanning(self.table, self._schema.names[0]), self._monitor)
        return rows

    def read_back(self, sample: pa.Table) -> list[tuple[Any, ...]]:
        holder = self._new_holder()
        try:
            self._send(holder, parquet.to_bytes(sample, self._session.version.major))
            self._turn_into_parquet(holder, sample.schema)
            return [row[1:] for row in self._session.execute(hql.select(holder))]
        finally:
            drop_quietly(self._session, holder)

    def declarations(self) -> list[str]:
        return []

    def _new_holder(self) -> TableName:
        name = hql.temporary_name(self._request.table.database)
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

    def _turn_into_parquet(self, holder: TableName, schema: pa.Schema) -> None:
        for statement in hql.read_holder_as_parquet(holder, types.hive_columns(schema)):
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
