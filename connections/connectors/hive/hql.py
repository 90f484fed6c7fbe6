"""The statements that HiveHub sends to Hive."""

import base64
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence

from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL, TableName, assignments, literal, quote
from connections.connectors.scripts import ScriptOptions

TEMPORARY_PREFIX = "hivehub_tmp_"
# Stands where a column's name would, for a measure of no single column.
WHOLE_ROWS = "*"
_NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
Partition = Mapping[str, str] | None


def temporary_name(database: str) -> TableName:
    return TableName(database, TEMPORARY_PREFIX + secrets.token_hex(8))


def target(name: TableName, partition: Partition) -> str:
    return f"{name.quoted} PARTITION ({assignments(partition)})" if partition else name.quoted


def _columns(columns: Sequence[Column]) -> str:
    return "(\n" + ",\n".join(f"  {quote(column.name)} {column.type.upper()}" for column in columns) + "\n)"


def _properties(properties: Mapping[str, str]) -> str:
    return "(" + ", ".join(f"{literal(key)} = {literal(value)}" for key, value in properties.items()) + ")"


def create_database(database: str) -> str:
    return f"CREATE DATABASE IF NOT EXISTS {quote(database)}"


def create_table(
    name: TableName,
    columns: Sequence[Column],
    stored_as: str,
    partition_keys: Sequence[str] = (),
    location: str = "",
    properties: Mapping[str, str] | None = None,
    is_temporary: bool = False,
) -> str:
    """EXTERNAL is stated, since Hive 3 and 4 choose the kind of a plain table themselves."""
    kind = "EXTERNAL TABLE IF NOT EXISTS"
    if is_temporary:
        kind = "TEMPORARY EXTERNAL TABLE IF NOT EXISTS" if location else "TEMPORARY TABLE"
    keys = ", ".join(f"{quote(key)} STRING" for key in partition_keys)
    clauses = [
        f"CREATE {kind} {name.quoted} {_columns(columns)}",
        keys and f"PARTITIONED BY ({keys})",
        f"STORED AS {stored_as.upper()}",
        location and f"LOCATION {literal(location)}",
        f"TBLPROPERTIES {_properties(properties)}" if properties else "",
    ]
    return "\n".join(filter(None, clauses))


def create_temporary_like(name: TableName, model: TableName, properties: Mapping[str, str]) -> str:
    return f"CREATE TEMPORARY TABLE {name.quoted} LIKE {model.quoted} TBLPROPERTIES {_properties(properties)}"


def drop_temporary(name: TableName) -> str:
    assert name.table.startswith(TEMPORARY_PREFIX)
    return f"DROP TABLE IF EXISTS {name.quoted}"


def add_columns(name: TableName, columns: Sequence[Column], cascade: bool = False) -> str:
    return f"ALTER TABLE {name.quoted} ADD COLUMNS {_columns(columns)}{' CASCADE' * cascade}"


def change_type(name: TableName, column: Column, cascade: bool) -> str:
    quoted = quote(column.name)
    return f"ALTER TABLE {name.quoted} CHANGE COLUMN {quoted} {quoted} {column.type.upper()}{' CASCADE' * cascade}"


def add_partition(name: TableName, partition: Mapping[str, str], location: str = "") -> str:
    place = f" LOCATION {literal(location)}" if location else ""
    return f"ALTER TABLE {name.quoted} ADD IF NOT EXISTS PARTITION ({assignments(partition)}){place}"


def set_location(name: TableName, partition: Partition, location: str) -> str:
    return f"ALTER TABLE {target(name, partition)} SET LOCATION {literal(location)}"


def set_statistics(name: TableName, partition: Partition, rows: int, raw_bytes: int) -> str:
    statistics = _properties({"numRows": str(rows), "rawDataSize": str(raw_bytes)})
    return f"ALTER TABLE {target(name, partition)} UPDATE STATISTICS SET {statistics}"


def select(name: TableName, partition: Partition = None, limit: int | None = None, what: str = "*") -> str:
    where = f" WHERE {assignments(partition, ' AND ')}" if partition else ""
    return f"SELECT {what} FROM {name.quoted}{where}" + (f" LIMIT {limit:d}" if limit else "")


def count_by_scanning(name: TableName, column: str) -> str:
    """A bare COUNT(*) may be answered from statistics."""
    return select(name, what=f"COALESCE(SUM(IF({quote(column)} IS NULL, 1, 1 + 0 * HASH({quote(column)}))), 0)")


def overwrite(name: TableName, partition: Partition, columns: Sequence[str | None], source: TableName) -> str:
    """`columns` are in the target's order, since INSERT maps by position. None is filled with NULL."""
    what = ", ".join(quote(column) if column else "NULL" for column in columns)
    return f"INSERT OVERWRITE TABLE {target(name, partition)}\n{select(source, what=what)}"


def fingerprints(name: TableName, partition_keys: Iterable[str], columns: Sequence[Column]) -> str:
    """The number of rows, then for each column a sum that differs if any of its values does."""

    def as_text(column: Column) -> str:
        return f"HEX({quote(column.name)})" if column.type == "binary" else f"CAST({quote(column.name)} AS STRING)"

    sums = [f"SUM(CRC32(CONCAT('v', {as_text(column)})))" for column in columns]
    # A server may demand a partition filter, and a temporary table takes none that compares with a number.
    filters = " AND ".join(f"HASH({quote(key)}) IS NOT NULL" for key in partition_keys)
    return select(name, what=", ".join(["COUNT(*)", *sums])) + (filters and f" WHERE {filters}")


def create_file_holder(name: TableName) -> str:
    """A table that stores each inserted string as a file of exactly its bytes."""
    return (
        f"CREATE TEMPORARY TABLE {name.quoted} (`hivehub_file` STRING)\n"
        "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe'\n"
        "WITH SERDEPROPERTIES ('serialization.encoding' = 'ISO-8859-1')\n"
        "STORED AS INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat'\n"
        "OUTPUTFORMAT 'org.apache.hadoop.hive.ql.io.HiveBinaryOutputFormat'\n"
        "TBLPROPERTIES ('transactional' = 'false')"
    )


def insert_file(holder: TableName, content: bytes) -> str:
    # EXPLODE keeps Hive from folding the constant while compiling, which takes quadratic time.
    return (
        f"INSERT INTO {holder.quoted} SELECT DECODE(UNBASE64(`piece`), 'ISO-8859-1') "
        f"FROM (SELECT EXPLODE(ARRAY('{base64.b64encode(content).decode()}')) AS `piece`) `file`"
    )


def read_holder_as_parquet(holder: TableName, columns: Sequence[Column]) -> list[str]:
    return [f"ALTER TABLE {holder.quoted} SET FILEFORMAT PARQUET", add_columns(holder, columns)]


def drop_partitions(name: TableName, partitions: Sequence[Mapping[str, str]]) -> str:
    specs = ", ".join(f"PARTITION ({assignments(partition)})" for partition in partitions)
    return f"ALTER TABLE {name.quoted} DROP IF EXISTS {specs}"


def preamble(options: ScriptOptions) -> list[str]:
    """What is sent before a person's script. Nothing is set unless they asked, since a server may forbid it."""
    settings = dict.fromkeys(
        ["tez.queue.name", "mapreduce.job.queuename"] * bool(options.yarn_queue), options.yarn_queue
    )
    settings |= dict.fromkeys(["hive.query.name", "mapreduce.job.name"] * bool(options.job_name), options.job_name)
    settings |= options.settings | {f"hivevar:{name}": value for name, value in options.variables.items()}
    statements = [f"SET {key}={value}" for key, value in settings.items()]
    for key, statement in zip(settings, statements, strict=True):
        if not statement.isprintable() or HQL.split(statement) != [statement.strip()]:
            raise Problem(f"The value of “{key}” holds a line break, a semicolon or a comment. Remove it.")
    return statements + ([f"USE {quote(options.database)}"] if options.database else [])


def measures(columns: Sequence[Column]) -> dict[tuple[str, str], str]:
    """By column and statistic, aggregates that one scan can compute."""
    # The count is a sum so that Hive cannot answer the query from stale statistics.
    found = {(WHOLE_ROWS, "rows"): "COALESCE(SUM(IF(RAND() < 2, 1, 0)), 0)"}
    for column in columns:
        value, kind = quote(column.name), re.split("[(<]", column.type)[0]
        wanted = {"nulls": f"COUNT(IF({value} IS NULL, 1, NULL))"}
        if kind in _NUMBERS or kind in ("date", "timestamp"):
            wanted |= {"min": f"MIN({value})", "max": f"MAX({value})"}
        if kind in _NUMBERS:
            # A sum of BIGINT would wrap round without a word.
            summed = f"CAST({value} AS DECIMAL(38,0))" if kind == "bigint" else value
            wanted |= {"sum": f"SUM({summed})", "mean": f"AVG({summed})"}
        if kind in ("string", "varchar", "char"):
            wanted |= {"distinct": f"COUNT(DISTINCT {value})", "longest": f"MAX(LENGTH({value}))"}
        if kind == "boolean":
            wanted["true"] = f"COUNT(IF({value}, 1, NULL))"
        found |= {(column.name, statistic): sql for statistic, sql in wanted.items()}
    return found
