"""Hive's databases, tables and partitions, asked of the Metastore over Thrift."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from pymetastore.hive_metastore import ThriftHiveMetastore, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TApplicationException, TException
from thrift.transport import TTransport

from connections.connectors import network
from connections.connectors.catalog import LISTED_PARTITIONS, Column, Result, Table, TableEntry
from connections.connectors.errors import Problem, Transient
from connections.connectors.hive import diagnosis, transports
from connections.connectors.hive.endpoints import Endpoint
from connections.connectors.hive.errors import Missing
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.tables import format_name, row_estimate
from connections.connectors.partitions import Partition, Partitions, name_of, parse_name
from connections.connectors.stages import Stages

if TYPE_CHECKING:
    from connections.connectors.hive.metastore import Metastore

CALL_SECONDS = 60
ALL = -1
_STATISTICS = ("COLUMN_STATS_ACCURATE", "numRows", "rawDataSize", "numFiles", "totalSize")


class MetastoreCatalog:
    def __init__(self, connector: Metastore, stages: Stages, is_test: bool = False) -> None:
        self._connector = connector
        network.first_answer(connector.endpoints, lambda endpoint: self._open(endpoint, stages, is_test), stages)

    def _open(self, endpoint: Endpoint, stages: Stages, is_test: bool) -> None:
        if is_test:
            diagnosis.check(self._connector, endpoint, stages)
        with ExitStack() as unless_open, diagnosis.explaining(self._connector, endpoint):
            link = transports.connect(self._connector, endpoint, stages)
            unless_open.callback(link.wire.close)
            self._wire, self._client = link.wire, ThriftHiveMetastore.Client(TBinaryProtocol(link.transport))
            stage = stages.begin("List databases")
            try:
                self._databases = sorted(self._client.get_all_databases())
            except ttypes.MetaException as error:
                raise Transient(f"{self._connector.described} is failing. Check its log.", error.message) from None
            unless_open.pop_all()
        stage.note = f"{len(self._databases)} visible"
        self._wire.wait_at_most(CALL_SECONDS)

    def close(self) -> None:
        self._wire.close()

    def databases(self) -> list[str]:
        return self._databases

    def tables(self, database: str) -> list[TableEntry]:
        with self._explaining():
            views = set(self._client.get_tables_by_type(database, "*", "VIRTUAL_VIEW"))
            return [TableEntry(name, name in views) for name in sorted(self._client.get_all_tables(database))]

    def describe(self, database: str, table: str) -> Table:
        with self._explaining():
            found = self._get_table(database, table)
        return Table(
            database,
            table,
            _columns(found.sd.cols),
            is_view="VIEW" in found.tableType,
            format=format_name(found.sd.serdeInfo.serializationLib or "", found.sd.inputFormat or ""),
            location=found.sd.location or "",
            comment=found.parameters.get("comment", ""),
            estimated_rows=row_estimate(found.parameters),
            partition_columns=_columns(found.partitionKeys),
            properties=found.parameters,
        )

    def _get_table(self, database: str, table: str) -> Any:
        """Hive 4.0.1 has only the first call, and Hive before 2.3 only the second."""
        capabilities = ttypes.ClientCapabilities([ttypes.ClientCapability.INSERT_ONLY_TABLES])
        try:
            return self._client.get_table_req(ttypes.GetTableRequest(database, table, capabilities)).table
        except TApplicationException as error:
            if error.type != TApplicationException.UNKNOWN_METHOD:
                raise
            return self._client.get_table(database, table)

    def partitions(self, table: Table) -> list[str]:
        with self._explaining():
            names = self._client.get_partition_names(table.database, table.name, ALL)
        return [unquote(name) for name in sorted(names, reverse=True)[:LISTED_PARTITIONS]]

    def list_partitions(self, name: TableName) -> Partitions | None:
        try:
            keys = self.describe(name.database, name.table).partition_columns
        except Missing:
            return None
        with self._explaining():
            names = self._client.get_partition_names(name.database, name.table, ALL)
        return Partitions(str(name), keys, list(map(parse_name, sorted(names))))

    def places(self, name: TableName) -> list[tuple[Partition, str, int | None]]:
        """Each partition with its location and its recorded number of rows."""
        keys, found = self._partition_records(name)
        return [(dict(zip(keys, p.values, strict=True)), p.sd.location, row_estimate(p.parameters)) for p in found]

    def relocate(self, name: TableName, places: list[tuple[Partition, str, int]], check: Callable[[], None]) -> None:
        """In one transaction. `check` has the last word before it is sent."""
        keys, found = self._partition_records(name)
        by_values, changed = {tuple(record.values): record for record in found}, []
        for partition, location, rows in places:
            if not (record := by_values.get(tuple(partition[key] for key in keys))):
                raise Missing(f"{name} has lost its partition {name_of(partition)}.")
            record.sd.location = location
            kept = {key: value for key, value in record.parameters.items() if key not in _STATISTICS}
            record.parameters = kept | ({"numRows": str(rows)} if rows >= 0 else {})
            changed.append(record)
        check()
        with self._explaining():
            self._client.alter_partitions(name.database, name.table, changed)

    def _partition_records(self, name: TableName) -> tuple[list[str], list[Any]]:
        keys = [column.name for column in self.describe(name.database, name.table).partition_columns]
        with self._explaining():
            return keys, self._client.get_partitions(name.database, name.table, ALL)

    def sample(self, database: str, table: str) -> Result:
        if not (server := self._connector.linked_server):
            raise Problem("The Metastore holds no rows. Edit this Connection and choose a HiveServer2 to read them.")
        with server.browse() as catalog:
            return catalog.sample(database, table)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        server = self._connector.described
        try:
            yield
        except ttypes.NoSuchObjectException as error:
            raise Missing(f"{server} has no such database or table. Check its name.", error.message) from None
        except (TTransport.TTransportException, OSError, EOFError) as error:
            raise Transient(f"The connection to {server} was lost. Check it, then try again.", error) from None
        except TException as error:
            raise Problem(f"{server} refused the request. Its reason follows.", error.message) from None


def _columns(fields: list[Any] | None) -> list[Column]:
    return [Column(field.name, field.type, field.comment or "") for field in fields or []]
