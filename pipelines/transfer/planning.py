"""Matches a source with its target, and refuses what could not arrive exactly."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import pyarrow as pa

from connections.connectors.casting import can_convert
from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.files.source import FileSource
from connections.connectors.hive import types
from connections.connectors.hive.quoting import is_plain, plain_name
from connections.connectors.hive.tables import HiveTable
from connections.connectors.source import Source, SourceColumn, find_column
from pipelines.transfer import hive2, partition_keys, partitioning
from pipelines.transfer.partitioning import DynamicKey
from pipelines.transfer.plan import MARKER, Mapping, Plan
from pipelines.transfer.request import Request

LONGEST_COMMENT = 256


def make_plan(request: Request, source: Source, table: HiveTable | None) -> Plan:
    names = target_names(source, request.rename)
    if table:
        _check_table(request, table, list(names.values()))
    mappings = _mappings(request, source, table, names)
    dynamic = list(_dynamic_keys(request, source, table, mappings))
    _check_partitions(request, table, dynamic, list(names.values()))
    key, is_unique = _key(request, source, names)
    clustered_by = [_name_of(name, source, names, "clustered_by") for name in request.wishes.clustered_by]
    request = replace(request, wishes=replace(request.wishes, clustered_by=clustered_by))
    plan = Plan(request, table, mappings, dynamic, _moves(request, table), key, is_unique, source.comment)
    if not plan.stored:
        raise Problem("Every column would be a partition key. Leave at least one out of “partition_by”.")
    _check_wishes(plan)
    if request.version.major < 3:
        hive2.check(plan)
    return plan


def _moves(request: Request, table: HiveTable | None) -> bool:
    storage, wishes = request.hive.linked_storage, request.wishes
    if not storage or storage.drawback:
        return False
    if not table:
        is_special = wishes.location or wishes.buckets or wishes.transactional or wishes.delimiter
        return wishes.format in ("", "parquet") and not is_special
    is_placed = _is_marked(request, table) and storage.own_folder(table.location, request.installation)
    return bool(is_placed) and table.is_external and table.format == "Parquet" and not table.buckets


def _is_marked(request: Request, table: HiveTable) -> bool:
    return table.properties.get(MARKER) == request.installation


def target_names(source: Source, rename: dict[str, str]) -> dict[str, str]:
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
    return {original: name for name, original in taken.items()}


def _name_of(written: str, source: Source, names: dict[str, str], setting: str) -> str:
    """A column may be named as it is in Hive or in the source."""
    if written.strip().lower() in names.values():
        return written.strip().lower()
    if (original := find_column(written, {**source.available, **names})) not in names:
        raise Problem(f"“{setting}” needs column “{original}”, which is left out. Copy it too.")
    return names[original]


def _mappings(request: Request, source: Source, table: HiveTable | None, names: dict[str, str]) -> list[Mapping]:
    existing = {c.name: c.type for c in [*table.columns, *table.partition_columns]} if table else {}
    casts = {find_column(name, source.available): type for name, type in request.cast.items()}
    if isinstance(source, FileSource):
        held = {original: types.arrow_type(existing.get(name, "")) for original, name in names.items()}
        source.expect({original: type for original, type in held.items() if type and original not in casts})
    for column in list(source.columns):
        wanted = casts.get(column.name) or existing.get(names[column.name], "")
        if types.arrow_type(wanted) == pa.string() and column.type not in (pa.binary(), pa.string()):
            source.read_as_text(column.name)
    mappings = [_new_column(column, names[column.name], casts.get(column.name)) for column in source.columns]
    if not table:
        return mappings
    may_widen = {column.name for column in table.columns if _is_marked(request, table)}
    return [
        _existing_column(m, existing[name], name in may_widen, request) if (name := m.target.name) in existing else m
        for m in mappings
    ]


def _new_column(column: SourceColumn, name: str, cast: str | None) -> Mapping:
    natural = types.hive_type(column.type)
    if cast and not can_convert(column.type, types.arrow_type(cast)):
        raise Problem(
            f"Column “{column.name}” is {column.source_type}, which cannot be cast to {cast}. Remove the cast."
        )
    target = Column(name, cast or natural, column.comment[:LONGEST_COMMENT])
    return Mapping(column, target, is_cast=target.type != natural)


def _existing_column(mapping: Mapping, existing: str, may_widen: bool, request: Request) -> Mapping:
    column, wanted = mapping.source, mapping.target
    held, arriving = types.arrow_type(existing), types.arrow_type(wanted.type)
    limit, longest = types.longest_text(existing), types.longest_text(wanted.type) or column.longest_text
    if held and types.holds(held, arriving) and (limit is None or (longest is not None and longest <= limit)):
        return replace(mapping, target=replace(wanted, type=existing), existing_type=existing)
    if may_widen and held and (wider := types.widened(held, arriving)):
        return replace(mapping, target=replace(wanted, type=types.hive_type(wider)), existing_type=existing)
    raise Problem(
        f"Column “{wanted.name}” of {request.table} is {existing}, which cannot hold every value of the source's "
        f"{column.source_type}. Change it to {wanted.type} in Hive, copy to a new table, or have each value "
        f"checked with “cast”."
    )


def _key(request: Request, source: Source, names: dict[str, str]) -> tuple[list[str], bool]:
    shard = [names[name] for name in request.origins[0].selection.constants]
    masked = {
        find_column(name, source.available) for name, how in request.origins[0].selection.mask.items() if how != "hash"
    }
    is_whole = bool(source.key) and set(source.key) <= set(names) - masked
    primary = [*(names[name] for name in source.key), *shard] if is_whole else []
    key = list(dict.fromkeys(_name_of(name, source, names, "key") for name in request.key)) or primary
    if not key and request.mode == "upsert":
        raise Problem("An upsert finds rows by their key, and the copied columns hold no primary key. Give “key”.")
    return key, bool(primary) and set(primary) <= set(key)


def _dynamic_keys(
    request: Request, source: Source, table: HiveTable | None, mappings: list[Mapping]
) -> Iterator[DynamicKey]:
    names, columns = {m.source.name: m.target.name for m in mappings}, {m.target.name: m.target for m in mappings}
    existing = {column.name: column for column in table.partition_columns} if table else {}
    keys = []
    for written in map(partition_keys.parse, request.partition_by):
        column = columns[_name_of(written.column, source, names, "partition_by")]
        if not written.unit:
            keys.append(_plain_key(column))
            continue
        if column.type not in ("date", "timestamp"):
            raise Problem(
                f"Column “{column.name}” is {column.type}, so it has no {written.unit}. Choose a date or time."
            )
        name = written.name or f"{column.name}_{written.unit}"
        keys.append(key := DynamicKey(existing.get(name, Column(name, "string")), column.name, written.unit))
        if name in columns:
            raise _is_both(name)
        if not types.holds_text(key.column.type, key.text_of(datetime.max)):
            raise Problem(
                f"Partition key “{name}” is {key.column.type}, which cannot hold a {written.unit}. Choose another."
            )
    order = list(existing)
    yield from sorted(keys, key=lambda key: order.index(key.column.name) if key.column.name in order else len(order))


def _plain_key(column: Column) -> DynamicKey:
    is_fraction = getattr(types.arrow_type(column.type), "scale", 0)
    if is_fraction or column.type in ("timestamp", "float", "double", "binary") or column.type.startswith("char"):
        remedy = f"Use its day, as in day({column.name})" if column.type == "timestamp" else "Cast it to string"
        raise Problem(f"Column “{column.name}” is {column.type}, which makes no exact partition value. {remedy}.")
    return DynamicKey(column, column.name)


def _is_both(key: str) -> Problem:
    return Problem(
        f"“{key}” is both a column of the source and a partition key. Rename the column, as in "
        f"“rename: {{{key}: source_{key}}}”, or leave it out."
    )


def _check_table(request: Request, table: HiveTable, names: list[str]) -> None:
    name = request.table
    if table.is_view or "storage_handler" in table.properties:
        kind = "a view" if table.is_view else "kept by a storage handler, not in files"
        raise Problem(f"{name} is {kind}, so HiveHub cannot write its rows. Choose another table.")
    if not {column.name for column in table.columns} & set(names):
        raise Problem(f"{name} has none of the source's columns. Check that it is the table you mean to write.")


def _check_wishes(plan: Plan) -> None:
    request, table, wishes = plan.request, plan.table, plan.request.wishes
    name = request.table
    if request.mode == "upsert" and wishes.transactional and plan.format != "ORC":
        raise Problem("Only ORC tables take MERGE. Remove “format”.")
    if set(wishes.clustered_by) & set(plan.dynamic_names):
        raise Problem("A partition key cannot also be in “clustered_by”. Choose another column.")
    if not table:
        return
    if request.mode == "upsert" and table.is_insert_only:
        raise Problem(f"{name} is insert-only, so it takes no upsert. Use append or replace, or a full ACID table.")
    place = wishes.location.rstrip("/").rpartition("//")[2]
    unmet = {
        "format": wishes.format and wishes.format != table.format.lower() and f"as {table.format}",
        "transactional": wishes.transactional and not table.is_transactional and "without transactions",
        "buckets": wishes.buckets
        and (wishes.buckets, wishes.clustered_by) != (table.buckets, table.bucket_columns)
        and "with other buckets",
        "location": place
        and not table.location.rstrip("/").endswith(place.rpartition(":")[2])
        and f"at {table.location}",
    }
    for setting, how in unmet.items():
        if how:
            raise Problem(f"{name} exists {how}, not as the Step asks. Remove “{setting}”, or drop the table.")


def _check_partitions(request: Request, table: HiveTable | None, dynamic: list[DynamicKey], names: list[str]) -> None:
    given = [*request.partition, *(key.column.name for key in dynamic)]
    for key in request.partition:
        if key in names:
            raise _is_both(key)
    if len(set(given)) < len(given):
        raise Problem("A partition key is named twice. Name each once.")
    columns = (
        table.partition_columns
        if table
        else [*(Column(k, "string") for k in request.partition), *(k.column for k in dynamic)]
    )
    keys = [column.name for column in columns]
    if given and not keys:
        raise Problem(f"{request.table} is not partitioned. Remove “partition” and “partition_by”, or use a new table.")
    if set(keys) != set(given):
        raise Problem(
            f"{request.table} is partitioned by {', '.join(keys)}. Name each of those keys and no other: with a "
            "value in “partition”, or with its column in “partition_by”."
        )
    if set(keys[: len(request.partition)]) != set(request.partition):
        raise Problem(
            f"Hive needs the keys with a fixed value to come first, and {request.table} has {', '.join(keys)}."
        )
    for column in columns:
        if column.name in request.partition:
            _check_value(request.partition[column.name], column, "partition")
        elif request.null_partition:
            _check_value(request.null_partition, column, "null_partition")


def _check_value(value: str, key: Column, setting: str) -> None:
    if not partitioning.VALUE.fullmatch(value):
        raise Problem(
            f"Hive cannot keep “{value}” exactly as the partition value of “{key.name}”. Use {partitioning.VALUE_RULE}."
        )
    if not types.holds_text(key.type, value):
        raise Problem(f"Partition key “{key.name}” is {key.type}, which cannot hold “{value}”. Correct “{setting}”.")
