"""Decides from metadata alone how a transfer will go, and refuses what could not arrive exactly."""

import re
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive import hql, types
from connections.connectors.hive.quoting import TableName, is_plain, plain_name
from connections.connectors.hive.tables import HiveTable
from connections.connectors.source import Source, SourceColumn, find_column
from pipelines.transfer.request import Request

MARKER = "hivehub.installation"
# What every metastore keeps as it is: Hive cuts longer values, and others depend on its database's charset.
_PARTITION_VALUE = re.compile(r"(?!__HIVE_DEFAULT_PARTITION__)[ -~\xa0-\xff]{0,254}[!-~\xa1-\xff]")


@dataclass(frozen=True)
class Mapping:
    source: SourceColumn
    target: Column
    # The column's type in the table today; None if it has no such column.
    existing_type: str | None = None

    @property
    def is_widened(self) -> bool:
        return self.existing_type not in (None, self.target.type)


@dataclass(frozen=True)
class Plan:
    request: Request
    table: HiveTable | None
    mappings: list[Mapping]
    # Whether the table is pointed at the new files. Otherwise Hive copies from them.
    moves: bool

    @property
    def columns(self) -> list[Column]:
        return [mapping.target for mapping in self.mappings]

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, types.arrow_type(column.type)) for column in self.columns])

    @property
    def format(self) -> str:
        return self.table.format if self.table else {"orc": "ORC"}.get(self.request.format or "", "Parquet")

    @property
    def properties(self) -> dict[str, str]:
        if self.table:
            return self.table.properties
        # HiveHub deletes its own folders. In Hive's warehouse, DROP TABLE should.
        properties = {MARKER: self.request.installation, "external.table.purge": str(not self.moves).lower()}
        return properties | ({"orc.proleptic.gregorian": "true"} if self.format == "ORC" else {})

    @property
    def added(self) -> list[Column]:
        return [mapping.target for mapping in self.mappings if self.table and not mapping.existing_type]

    @property
    def unfilled(self) -> list[str]:
        filled = set(self.schema.names)
        return [column.name for column in (self.table.columns if self.table else []) if column.name not in filled]

    @property
    def insert_order(self) -> list[str | None]:
        unfilled = set(self.unfilled)
        columns = [*self.table.columns, *self.added] if self.table else self.columns
        return [None if column.name in unfilled else column.name for column in columns]

    @property
    def changes(self) -> list[str]:
        widened = (mapping for mapping in self.mappings if mapping.is_widened)
        return [
            *(f"Column “{column.name}” is new, and is added as {column.type}." for column in self.added),
            *(f"Column “{m.target.name}” is widened from {m.existing_type} to {m.target.type}." for m in widened),
            *(f"Column “{name}” is not in the source, so it is filled with NULL." for name in self.unfilled),
        ]

    def alterations(self, name: TableName) -> list[str]:
        cascade = bool(self.request.partition)
        widenings = [hql.change_type(name, m.target, cascade) for m in self.mappings if m.is_widened]
        return widenings + ([hql.add_columns(name, self.added, cascade)] if self.added else [])

    def creation(self, location: str = "") -> str:
        request = self.request
        return hql.create_table(
            request.table, self.columns, self.format, list(request.partition), location, self.properties
        )


def make_plan(request: Request, source: Source, table: HiveTable | None) -> Plan:
    names = target_names(source, request.rename)
    _check_partition(request, table, names)
    storage = request.hive.linked_storage
    can_move = bool(storage and not storage.drawback)
    if not table:
        mappings = list(map(_new_column, source.columns, names))
        return Plan(request, None, mappings, moves=can_move and request.format != "orc")
    _check_table(request, table, names)
    is_marked = table.properties.get(MARKER) == request.installation
    existing = {column.name: column.type for column in table.columns}
    for column, name in zip(list(source.columns), names, strict=True):
        if types.arrow_type(existing.get(name, "")) == pa.string() and column.type != pa.binary():
            source.read_as_text(column.name)
    mappings = [
        _existing_column(column, Column(name, existing[name]), request.table, is_marked)
        if name in existing
        else _new_column(column, name)
        for column, name in zip(source.columns, names, strict=True)
    ]
    is_in_own_folder = bool(storage and storage.own_folder(table.location, request.installation))
    is_own = is_marked and is_in_own_folder and table.is_external and table.format == "Parquet"
    return Plan(request, table, mappings, moves=is_own and can_move)


def target_names(source: Source, rename: dict[str, str]) -> list[str]:
    renamed = {find_column(old, source.available): new.strip().lower() for old, new in rename.items()}
    taken: dict[str, str] = {}
    for column in source.columns:
        name = renamed.get(column.name) or plain_name(column.name)
        if not is_plain(name):
            raise Problem(f"“{name}” cannot be a column's name in Hive. Use only letters, digits and _.")
        if name in taken:
            raise Problem(
                f"Columns “{taken[name]}” and “{column.name}” would both be “{name}” in Hive. "
                "Rename one of them, or leave one out."
            )
        taken[name] = column.name
    return list(taken)


def _new_column(column: SourceColumn, name: str) -> Mapping:
    return Mapping(column, Column(name, types.hive_type(column.type)))


def _existing_column(column: SourceColumn, existing: Column, table: TableName, may_widen: bool) -> Mapping:
    held, limit = types.arrow_type(existing.type), types.longest_text(existing.type)
    is_long_enough = limit is None or (column.longest_text is not None and column.longest_text <= limit)
    if held and types.holds(held, column.type) and is_long_enough:
        return Mapping(column, existing, existing.type)
    if may_widen and held and (wider := types.widened(held, column.type)):
        return Mapping(column, Column(existing.name, types.hive_type(wider)), existing.type)
    raise Problem(
        f"Column “{existing.name}” of {table} is {existing.type}, which cannot hold every value of the source's "
        f"{column.source_type}. Change it to {types.hive_type(column.type)} in Hive, or copy to a new table."
    )


def _check_table(request: Request, table: HiveTable, names: list[str]) -> None:
    name = request.table
    if table.is_view or "storage_handler" in table.properties:
        kind = "a view" if table.is_view else "kept by a storage handler, not in files"
        raise Problem(f"{name} is {kind}, so HiveHub cannot replace its rows. Choose another table.")
    if request.format and request.format != table.format.lower():
        raise Problem(f"{name} exists as {table.format}, not {request.format}. Remove “format”, or drop the table.")
    if not {column.name for column in table.columns} & set(names):
        raise Problem(f"{name} has none of the source's columns. Check that it is the table you mean to replace.")


def _check_partition(request: Request, table: HiveTable | None, names: list[str]) -> None:
    for key, value in request.partition.items():
        if key in names:
            raise Problem(f"“{key}” is both a column of the source and a partition key. Rename or leave out one.")
        if not _PARTITION_VALUE.fullmatch(value):
            raise Problem(
                f"Hive cannot keep “{value}” exactly as the partition value of “{key}”. "
                "Use 1 to 255 Latin letters, digits or signs, with no space at the end."
            )
    keys = [column.name for column in table.partition_columns] if table else list(request.partition)
    if not keys and request.partition:
        raise Problem(f"{request.table} is not partitioned. Remove “partition”, or copy to a new table.")
    if set(keys) != set(request.partition):
        raise Problem(
            f"{request.table} is partitioned by {', '.join(keys)}. Say which partition to replace, "
            "with a value for each of those keys and no other."
        )
    for column in table.partition_columns if table else []:
        if not types.holds_text(column.type, value := request.partition[column.name]):
            raise Problem(
                f"Partition key “{column.name}” of {request.table} is {column.type}, which cannot hold “{value}”. "
                "Correct “partition”."
            )
