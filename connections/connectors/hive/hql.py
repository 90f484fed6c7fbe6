"""The statements that define and read tables."""

import base64
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive.quoting import HQL, TableName, assignments, literal, quote
from connections.connectors.scripts import ScriptOptions

TEMPORARY_PREFIX = "hivehub_tmp_"
# Stands where a column's name would, for a measure of no single column.
WHOLE_ROWS = "*"
_NUMBERS = ("tinyint", "smallint", "int", "bigint", "float", "double", "decimal")
_TEXT_SERDE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
Partition = Mapping[str, str] | None


def temporary_name(database: str) -> TableName:
    return TableName(database, TEMPORARY_PREFIX + secrets.token_hex(8))


def target(name: TableName, partition: Partition, dynamic: Sequence[str] = ()) -> str:
    keys = ", ".join(filter(None, [assignments(partition or {}), *map(quote, dynamic)]))
    return f"{name.quoted} PARTITION ({keys})" if keys else name.quoted


def _comment(text: str) -> str:
    return text and f" COMMENT {literal(text)}"


def _columns(columns: Sequence[Column]) -> str:
    return "(\n" + ",\n".join(f"  {quote(c.name)} {c.type.upper()}{_comment(c.comment)}" for c in columns) + "\n)"


def _properties(properties: Mapping[str, str]) -> str:
    return "(" + ", ".join(f"{literal(key)} = {literal(value)}" for key, value in properties.items()) + ")"


def create_database(database: str) -> str:
    return f"CREATE DATABASE IF NOT EXISTS {quote(database)}"


def text_options(delimiter: str) -> dict[str, str]:
    """Under which a text table holds any text."""
    return {"field.delim": delimiter, "escape.delim": "\\", "serialization.escape.crlf": "true"}


@dataclass(frozen=True)
class Layout:
    format: str = "Parquet"
    location: str = ""
    properties: Mapping[str, str] = field(default_factory=dict)
    partition_columns: Sequence[Column] = ()
    bucket_columns: Sequence[str] = ()
    buckets: int = 0
    delimiter: str = "\x01"
    comment: str = ""
    # Where DROP TABLE is to delete the files, in a Hive that does so for no external table.
    is_managed: bool = False


def create_table(name: TableName, columns: Sequence[Column], layout: Layout, is_temporary: bool = False) -> str:
    """EXTERNAL is stated, since Hive 3 and 4 choose the kind of a plain table themselves."""
    kind = "TABLE" if layout.is_managed or layout.properties.get("transactional") == "true" else "EXTERNAL TABLE"
    if is_temporary:
        kind = "TEMPORARY EXTERNAL TABLE IF NOT EXISTS" if layout.location else "TEMPORARY TABLE"
    stored = f"STORED AS {layout.format.upper()}"
    if layout.format == "Text":
        options = _properties(text_options(layout.delimiter))
        stored = f"ROW FORMAT SERDE '{_TEXT_SERDE}'\nWITH SERDEPROPERTIES {options}\nSTORED AS TEXTFILE"
    bucket_columns = ", ".join(map(quote, layout.bucket_columns))
    clauses = [
        f"CREATE {kind} {name.quoted} {_columns(columns)}{_comment(layout.comment)}",
        f"PARTITIONED BY {_columns(layout.partition_columns)}" if layout.partition_columns else "",
        bucket_columns and f"CLUSTERED BY ({bucket_columns}) INTO {layout.buckets:d} BUCKETS",
        stored,
        layout.location and f"LOCATION {literal(layout.location)}",
        f"TBLPROPERTIES {_properties(layout.properties)}" if layout.properties else "",
    ]
    return "\n".join(filter(None, clauses))


def unless_there(statement: str) -> str:
    """A CREATE TABLE or ADD PARTITION that does nothing the second time."""
    return re.sub(r"\A(CREATE (EXTERNAL )?TABLE|ALTER TABLE \S+ ADD(?=\sPARTITION))", r"\1 IF NOT EXISTS", statement)


def set_properties(name: TableName, properties: Mapping[str, str]) -> str:
    return f"ALTER TABLE {name.quoted} SET TBLPROPERTIES {_properties(properties)}"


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


def add_partitions(name: TableName, places: Iterable[tuple[Mapping[str, str], str]]) -> str:
    """Each with its location, or with none for Hive's choice."""
    specs = (
        f"PARTITION ({assignments(p)})" + (location and f" LOCATION {literal(location)}") for p, location in places
    )
    return f"ALTER TABLE {name.quoted} ADD " + "\n".join(specs)


def set_location(name: TableName, partition: Partition, location: str) -> str:
    return f"ALTER TABLE {target(name, partition)} SET LOCATION {literal(location)}"


def statistics(rows: int, raw_bytes: int) -> dict[str, str]:
    return {"numRows": str(rows), "rawDataSize": str(raw_bytes)}


def set_statistics(name: TableName, partition: Partition, rows: int, raw_bytes: int) -> str:
    return f"ALTER TABLE {target(name, partition)} UPDATE STATISTICS SET {_properties(statistics(rows, raw_bytes))}"


def within(partition: Partition, other_keys: Iterable[str] = (), alias: str = "") -> list[str]:
    """Conditions for one partition, or a part of the partitions. A server may demand one even to read them all."""
    given = [f"{alias}{quote(key)} = {literal(value)}" for key, value in (partition or {}).items()]
    return given or [f"HASH({alias}{quote(key)}) IS NOT NULL" for key in other_keys][:1]


def where(conditions: Iterable[str]) -> str:
    return (joined := " AND ".join(conditions)) and f" WHERE {joined}"


def select(name: TableName, partition: Partition = None, limit: int | None = None, what: str = "*") -> str:
    return f"SELECT {what} FROM {name.quoted}{where(within(partition))}" + (f" LIMIT {limit:d}" if limit else "")


def printed(value: str, type: str) -> str:
    """Hive 2 and 3 cast a decimal to text by way of DECIMAL(38,18), which rounds it or makes it NULL."""
    return f"CONCAT({value}, '')" if type.startswith("decimal") else f"CAST({value} AS STRING)"


def count_by_scanning(name: TableName, column: str) -> str:
    """A bare COUNT(*) may be answered from statistics."""
    return select(name, what=f"COALESCE(SUM(IF({quote(column)} IS NULL, 1, 1 + 0 * HASH({quote(column)}))), 0)")


def create_file_holder(name: TableName) -> str:
    """A table that stores each inserted string as a file of exactly its bytes."""
    return (
        f"CREATE TEMPORARY TABLE {name.quoted} (`hivehub_file` STRING)\n"
        f"ROW FORMAT SERDE '{_TEXT_SERDE}'\n"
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
