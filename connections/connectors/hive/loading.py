"""The statements that write staged rows into a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from connections.connectors.catalog import Column
from connections.connectors.hive import hql
from connections.connectors.hive.quoting import TableName, literal, quote
from connections.connectors.hive.versions import Version

LEDGER = "hivehub_batches"
_GONE, _FIRST = "hivehub_gone", "hivehub_first"


@dataclass(frozen=True)
class Load:
    table: TableName
    # In the table's order, since INSERT maps by position. The dynamic partition keys follow them.
    columns: Sequence[Column]
    # Those that the staged rows lack.
    unfilled: Collection[str]
    static: Mapping[str, str]
    dynamic: Sequence[Column] = ()

    @property
    def all_columns(self) -> list[Column]:
        return [*self.columns, *self.dynamic]

    @property
    def _target(self) -> str:
        return hql.target(self.table, self.static, [key.name for key in self.dynamic])

    def scope(self, alias: str = "") -> list[str]:
        return hql.within(self.static, [key.name for key in self.dynamic], alias)

    def _values(self, alias: str = "") -> str:
        return ", ".join("NULL" if c.name in self.unfilled else alias + quote(c.name) for c in self.all_columns)

    def insert(self, source: TableName, overwrite: bool) -> str:
        verb = "OVERWRITE" if overwrite else "INTO"
        return f"INSERT {verb} TABLE {self._target}\n{hql.select(source, what=self._values())}"

    def insert_with_receipt(self, source: TableName, batch: str) -> str:
        """One transaction, so the ledger holds the batch exactly if the table does."""
        return (
            f"FROM {source.quoted}\nINSERT INTO TABLE {self._target} SELECT {self._values()}\n"
            f"INSERT INTO TABLE {ledger_of(self.table).quoted} SELECT {literal(batch)}, COUNT(*)"
        )

    def merge(self, source: TableName, key: Sequence[str], buckets: Sequence[str], alive: TableName | None) -> str:
        """MERGE cannot change a partition or a bucket, so a row that moves is deleted and inserted."""
        staged = [column.name for column in self.all_columns if column.name not in self.unfilled]
        fixed = [name for name in (*buckets, *(c.name for c in self.dynamic)) if name not in key and name in staged]
        rows = f"SELECT {', '.join(map(quote, staged))}, FALSE AS {_GONE} FROM {source.quoted}"
        if fixed or alive:
            kept = ", ".join(f"t.{quote(name)}" if name in (*key, *fixed) else f"s.{quote(name)}" for name in staged)
            has_moved = " OR ".join(f"NOT (t.{quote(name)} <=> s.{quote(name)})" for name in fixed) or "FALSE"
            is_gone = f"(s.{quote(key[0])} IS NOT NULL AND ({has_moved})) OR {_is_dead(key, alive)}"
            rows += f"\nUNION ALL SELECT DISTINCT {kept}, TRUE AS {_GONE} {self._old(source, key, alive, is_gone)}"
        matches = [*(f"t.{quote(name)} <=> s.{quote(name)}" for name in fixed), *self.scope("t.")]
        changes = ", ".join(f"{quote(name)} = s.{quote(name)}" for name in staged if name not in (*key, *fixed))
        values = ["NULL" if c.name in self.unfilled else f"s.{quote(c.name)}" for c in self.columns]
        values += [*map(literal, self.static.values()), *(f"s.{quote(c.name)}" for c in self.dynamic)]
        clauses = [
            f"MERGE INTO {self.table.quoted} AS t USING (\n{rows}\n) s",
            f"ON {' AND '.join([_same(key, 's'), *matches])}",
            f"WHEN MATCHED AND s.{_GONE} THEN DELETE" if fixed or alive else "",
            changes and f"WHEN MATCHED THEN UPDATE SET {changes}",
            f"WHEN NOT MATCHED AND NOT s.{_GONE} THEN INSERT VALUES ({', '.join(values)})",
        ]
        return "\n".join(filter(None, clauses))

    def create_spare(self, spare: TableName, version: Version) -> str:
        """Escaped text holds every value of every type, and needs no setting. Its first column takes the place
        where Hadoop would drop a byte-order mark."""
        columns = [Column(_FIRST, "int"), *(Column(c.name, c.type) for c in self.all_columns)]
        properties = {"external.table.purge": "true", "hive.serialization.extend.additional.nesting.levels": "true"}
        return hql.create_table(
            spare, columns, hql.Layout("Text", properties=properties, is_managed=not version.purges)
        )

    def fill_spare(self, spare: TableName, source: TableName, key: Sequence[str], alive: TableName | None) -> str:
        """With the staged rows and, given a key, the table's rows that stay."""
        statement = f"FROM {source.quoted} s INSERT OVERWRITE TABLE {spare.quoted} SELECT 0, {self._values('s.')}"
        if not key:
            return statement
        staying = self._old(source, key, alive, f"s.{quote(key[0])} IS NULL AND NOT {_is_dead(key, alive)}")
        old = ", ".join(f"t.{quote(column.name)}" for column in self.all_columns)
        nulls = {c.name: f"CAST(NULL AS {c.type})" for c in self.all_columns if c.name in self.unfilled}
        new = ", ".join(f"{nulls.get(c.name, quote(c.name))} AS {quote(c.name)}" for c in self.all_columns)
        return (
            f"INSERT OVERWRITE TABLE {spare.quoted} SELECT 0, u.* FROM (\n"
            f"SELECT {old} {staying}\nUNION ALL SELECT {new} FROM {source.quoted}\n) u"
        )

    def _old(self, source: TableName, key: Sequence[str], alive: TableName | None, condition: str) -> str:
        joins = f"LEFT JOIN {source.quoted} s ON {_same(key, 's')}"
        if alive:
            joins += (
                f" LEFT JOIN (SELECT DISTINCT {', '.join(map(quote, key))} FROM {alive.quoted}) a ON {_same(key, 'a')}"
            )
        return f"FROM {self.table.quoted} t {joins}{hql.where([f'({condition})', *self.scope('t.')])}"

    def empty(self, partition: Mapping[str, str]) -> str:
        """Dropping an external partition leaves its files, which would come back with it."""
        rows = hql.select(self.table, partition, what=", ".join(quote(column.name) for column in self.columns))
        return f"INSERT OVERWRITE TABLE {hql.target(self.table, partition)} {rows} AND RAND() < 0"


def _same(key: Sequence[str], alias: str) -> str:
    return " AND ".join(f"t.{quote(name)} = {alias}.{quote(name)}" for name in key)


def _is_dead(key: Sequence[str], alive: TableName | None) -> str:
    return f"(a.{quote(key[0])} IS NULL)" if alive else "FALSE"


def ledger_of(name: TableName) -> TableName:
    return TableName(name.database, LEDGER)


def create_ledger(name: TableName, version: Version) -> str:
    layout = hql.Layout("ORC", properties={"transactional": "true"}, comment="The appends that HiveHub committed")
    if version.major < 3:
        layout = replace(layout, bucket_columns=["batch"], buckets=1)
    return hql.unless_there(
        hql.create_table(ledger_of(name), [Column("batch", "string"), Column("n", "bigint")], layout)
    )


def find_receipt(name: TableName, batch: str) -> str:
    return f"SELECT 1 FROM {ledger_of(name).quoted} WHERE `batch` = {literal(batch)}"
