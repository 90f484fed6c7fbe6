"""A MySQL table as the target of a transfer: what it can take, or how it would be made."""

from collections.abc import Sequence

from connections.connectors.catalog import Column, Table
from connections.connectors.errors import Problem
from connections.connectors.hive import types as hive_types
from connections.connectors.mysql.literals import Slot
from connections.connectors.mysql.quoting import quote
from connections.connectors.mysql.reader import Reader
from connections.connectors.mysql.session import Session

_TYPES = {"boolean": "TINYINT(1)", "timestamp": "DATETIME(6)", "binary": "LONGBLOB"}
# InnoDB's limit on an index, less room for a few numbers.
_KEY_BYTES = 3000


def column_type(column: Column, key: Sequence[str]) -> str:
    """Text keys are compared by their bytes, as in Hive."""
    arrives_as, longest = hive_types.arrow_type(column.type), hive_types.longest_text(column.type)
    is_text = not arrives_as or longest or column.type == "string"
    if column.name in key and is_text:
        return f"VARCHAR({min(longest or _KEY_BYTES, _KEY_BYTES // 4 // len(key))}) COLLATE utf8mb4_0900_bin"
    if column.name in key and column.type == "binary":
        return f"VARBINARY({_KEY_BYTES // len(key)})"
    if is_text:
        return f"VARCHAR({longest})" if longest and longest <= 255 else "LONGTEXT"
    return _TYPES.get(column.type, column.type.upper())


def creation(database: str, name: str, columns: Sequence[Column], key: Sequence[str]) -> str:
    lines = [f"{quote(column.name)} {column_type(column, key)}" for column in columns]
    lines += [f"PRIMARY KEY ({', '.join(map(quote, key))})"] if key else []
    return f"CREATE TABLE {quote(database, name)} (\n  " + ",\n  ".join(lines) + "\n) ENGINE = InnoDB CHARSET = utf8mb4"


def slots_for(session: Session, table: Table, columns: Sequence[Column]) -> dict[int, Slot]:
    """By the column's place among Hive's. One that MySQL computes itself is left out."""
    if table.format != "InnoDB":
        what = "a view" if table.is_view else f"a {table.format} table"
        raise Problem(f"{table.full_name} is {what}, which cannot be changed all or nothing. Choose an InnoDB table.")
    fields = Reader(session).describe(f"SELECT {', '.join(quote(c.name) for c in table.columns)} FROM {_name(table)}")
    known = {column.name.lower(): (column, field) for column, field in zip(table.columns, fields, strict=True)}
    slots = {}
    for index, column in enumerate(columns):
        if column.name.lower() not in known:
            raise Problem(f"{table.full_name} has no column “{column.name}”. Add it there, rename it, or leave it out.")
        if (slot := Slot(column, *known[column.name.lower()])).target.name not in table.generated:
            slots[index] = slot
    return slots


def refuse_cascade(session: Session, table: Table) -> None:
    children = session.execute(
        "SELECT CONSTRAINT_SCHEMA, TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS "
        "WHERE UNIQUE_CONSTRAINT_SCHEMA = %s AND REFERENCED_TABLE_NAME = %s AND DELETE_RULE IN ('CASCADE', 'SET NULL')",
        [table.database, table.name],
    )
    if children:
        raise Problem(
            f"Deleting rows of {table.full_name} would change {'.'.join(children[0])} through its foreign key. "
            "Use upsert instead of replace."
        )


def _name(table: Table) -> str:
    return quote(table.database, table.name)
