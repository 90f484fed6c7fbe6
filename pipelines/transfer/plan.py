"""How a transfer will go, as decided from metadata alone."""

from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from connections.connectors.catalog import Column
from connections.connectors.hive import hql, types
from connections.connectors.hive.loading import Load
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.tables import HiveTable
from connections.connectors.partitions import Partition
from connections.connectors.source import SourceColumn
from pipelines.transfer.partitioning import DynamicKey, Values
from pipelines.transfer.request import Request

MARKER = "hivehub.installation"
FORMATS = {"parquet": "Parquet", "orc": "ORC", "text": "Text"}


@dataclass(frozen=True)
class Mapping:
    source: SourceColumn
    target: Column
    # The column's type in the table today; None if it has no such column.
    existing_type: str | None = None
    # A person chose a type that holds only some of the source's values, so each is checked.
    is_cast: bool = False

    @property
    def is_widened(self) -> bool:
        return self.existing_type not in (None, self.target.type)


def schema_of(columns: list[Column]) -> pa.Schema:
    return pa.schema([(column.name, type) for column in columns if (type := types.arrow_type(column.type))])


@dataclass(frozen=True)
class Plan:
    request: Request
    table: HiveTable | None
    mappings: list[Mapping]
    dynamic: list[DynamicKey]
    # Whether the table is pointed at the new files. Otherwise Hive copies from them.
    moves: bool
    # By their names in Hive: the columns that tell rows apart, and whether the source sees to that.
    key: list[str]
    is_key_unique: bool
    comment: str

    @cached_property
    def dynamic_names(self) -> list[str]:
        return [key.column.name for key in self.dynamic]

    @cached_property
    def stored_mappings(self) -> list[Mapping]:
        return [mapping for mapping in self.mappings if mapping.target.name not in self.dynamic_names]

    @cached_property
    def stored(self) -> list[Column]:
        """The columns that are in the table's files, as partition keys are not."""
        return [mapping.target for mapping in self.stored_mappings]

    @cached_property
    def stored_schema(self) -> pa.Schema:
        return schema_of(self.stored)

    @cached_property
    def schema(self) -> pa.Schema:
        return schema_of([*self.stored, *(key.column for key in self.dynamic)])

    @cached_property
    def converted(self) -> list[Mapping]:
        return [m for m in self.mappings if m.is_cast or m.source.type != types.arrow_type(m.target.type)]

    @property
    def key_mappings(self) -> list[Mapping]:
        by_name = {mapping.target.name: mapping for mapping in self.mappings}
        return [by_name[name] for name in self.key]

    @property
    def source_key(self) -> list[str]:
        return [mapping.source.name for mapping in self.key_mappings]

    def partition(self, values: Values = ()) -> Partition:
        return self.static | dict(zip(self.dynamic_names, values, strict=False))

    @cached_property
    def static(self) -> Partition:
        given = self.request.partition
        return {c.name: given[c.name] for c in self.table.partition_columns if c.name in given} if self.table else given

    @property
    def format(self) -> str:
        wishes = self.request.wishes
        usual = "Text" if wishes.delimiter else "ORC" if wishes.transactional else "Parquet"
        return self.table.format if self.table else FORMATS.get(wishes.format, usual)

    @property
    def properties(self) -> dict[str, str]:
        wishes = self.request.wishes
        if self.table:
            return self.table.properties | wishes.properties
        properties = {MARKER: self.request.installation}
        if wishes.transactional:
            properties["transactional"] = "true"
        else:
            # HiveHub deletes its own folders, and a fixed one is its owner's. In Hive's warehouse, DROP TABLE should.
            properties["external.table.purge"] = str(not self.moves and not wishes.location).lower()
        if self.format == "ORC":
            properties["orc.proleptic.gregorian"] = "true"
        return properties | wishes.properties

    @property
    def added(self) -> list[Column]:
        return [mapping.target for mapping in self.mappings if self.table and not mapping.existing_type]

    @property
    def table_columns(self) -> list[Column]:
        """As they will be once the table is altered."""
        planned = {column.name: column for column in self.stored}
        return [*(planned.get(c.name, c) for c in self.table.columns), *self.added] if self.table else self.stored

    @property
    def unfilled(self) -> list[str]:
        filled = set(self.schema.names)
        return [column.name for column in self.table_columns if column.name not in filled]

    @property
    def load(self) -> Load:
        dynamic = [key.column for key in self.dynamic]
        return Load(self.request.table, self.table_columns, set(self.unfilled), self.static, dynamic)

    @property
    def changes(self) -> list[str]:
        widened = (mapping for mapping in self.mappings if mapping.is_widened)
        return [
            *(f"Column “{column.name}” is new, and is added as {column.type}." for column in self.added),
            *(f"Column “{m.target.name}” is widened from {m.existing_type} to {m.target.type}." for m in widened),
            *(f"Column “{name}” is not in the source, so it is filled with NULL." for name in self.unfilled),
        ]

    @property
    def _is_partitioned(self) -> bool:
        return bool(self.static or self.dynamic)

    def widenings(self, name: TableName) -> list[str]:
        return [hql.change_type(name, m.target, self._is_partitioned) for m in self.mappings if m.is_widened]

    def additions(self, name: TableName) -> list[str]:
        return [hql.add_columns(name, self.added, self._is_partitioned)] if self.added else []

    def new_properties(self) -> list[str]:
        wanted = self.request.wishes.properties
        is_met = not self.table or wanted.items() <= self.table.properties.items()
        return [] if is_met else [hql.set_properties(self.request.table, wanted)]

    def layout(self, location: str = "") -> hql.Layout:
        wishes = self.request.wishes
        keys = [*(Column(key, "string") for key in self.static), *(key.column for key in self.dynamic)]
        return hql.Layout(
            *(self.format, location or wishes.location, self.properties, [replace(key, comment="") for key in keys]),
            *(wishes.clustered_by, wishes.buckets, wishes.delimiter or "\x01", self.comment),
            is_managed=not (self.moves or wishes.location or self.request.version.purges),
        )

    def creation(self, location: str = "", statistics: dict[str, str] | None = None) -> str:
        layout = replace(self.layout(location), properties=self.properties | (statistics or {}))
        return hql.create_table(self.request.table, self.stored, layout)
