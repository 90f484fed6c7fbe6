"""Hive's databases, tables and partitions, asked through HiveServer2."""

from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from connections.connectors.catalog import LISTED_PARTITIONS, SAMPLE_ROWS, Result, Table, TableEntry
from connections.connectors.hive import hql
from connections.connectors.hive.errors import Missing
from connections.connectors.hive.quoting import TableName, assignments, quote
from connections.connectors.hive.session import Session
from connections.connectors.hive.tables import HiveTable, parse_description
from connections.connectors.partitions import Partition, Partitions, parse_name


class HiveCatalog:
    def __init__(self, session: Session) -> None:
        self._session = session

    def databases(self) -> list[str]:
        return sorted(row[0] for row in self._session.execute("SHOW DATABASES"))

    def database_location(self, database: str) -> str | None:
        try:
            return self._session.execute(f"DESCRIBE DATABASE {quote(database)}")[0][2]
        except Missing:
            return None

    def tables(self, database: str) -> list[TableEntry]:
        views = {row[0] for row in self._session.execute(f"SHOW VIEWS IN {quote(database)}")}
        names = sorted(row[0] for row in self._session.execute(f"SHOW TABLES IN {quote(database)}"))
        return [TableEntry(name, name in views) for name in names if not name.startswith(hql.TEMPORARY_PREFIX)]

    def describe(self, database: str, table: str, partition: Mapping[str, str] | None = None) -> HiveTable:
        target = hql.target(TableName(database, table), partition)
        found = parse_description(database, table, self._session.execute(f"DESCRIBE FORMATTED {target}"))
        return replace(found, server_purges=self._session.version.purges)

    def find(self, name: TableName, partition: Mapping[str, str] | None = None) -> HiveTable | None:
        try:
            return self.describe(name.database, name.table, partition)
        except Missing:
            return None

    def partitions(self, table: Table) -> list[str]:
        return [unquote(name) for name in self._partition_names(table)[:LISTED_PARTITIONS]]

    def _partition_names(self, table: Table) -> list[str]:
        if not table.partition_columns:
            return []
        rows = self._session.execute(f"SHOW PARTITIONS {TableName(table.database, table.name).quoted}")
        return sorted((row[0] for row in rows), reverse=True)

    def list_partitions(self, name: TableName) -> Partitions | None:
        table = self.find(name)
        return Partitions(str(name), table.partition_columns, self.partitions_of(table)) if table else None

    def partitions_of(self, table: Table) -> list[Partition]:
        return list(map(parse_name, self._partition_names(table)[::-1]))

    def footprint(self, name: TableName, partition: Mapping[str, str]) -> tuple[int, int]:
        """The number and size of the files that are there now, whatever the statistics say."""
        spec = f" PARTITION ({assignments(partition)})" if partition else ""
        try:
            lines = self._session.execute(f"SHOW TABLE EXTENDED IN {quote(name.database)} LIKE '{name.table}'{spec}")
        except Missing:
            return 0, 0
        facts = dict(line.partition(":")[::2] for (line,) in lines)
        files, size = (facts.get(key, "") for key in ("totalNumberFiles", "totalFileSize"))
        return (int(files), int(size)) if files.isdigit() and size.isdigit() else (0, 0)

    def sample(self, database: str, table: str) -> Result:
        # One partition, since a server may refuse to read a partitioned table without a filter.
        newest = self._partition_names(self.describe(database, table))[:1]
        partition = parse_name("".join(newest))
        with self._session.run(hql.select(TableName(database, table), partition, SAMPLE_ROWS)) as result:
            return Result(result.columns, list(result.rows))

    def has_rows(self, name: TableName, conditions: list[str]) -> bool:
        return bool(self._session.execute(f"{hql.select(name, what='1')}{hql.where(conditions)} LIMIT 1"))

    def is_being_written(self, name: TableName) -> bool:
        locks = self._session.execute(f"SHOW LOCKS {name.quoted}")
        return any(str(cell).startswith(("EXCL", "SHARED_WRITE")) for lock in locks for cell in lock)
