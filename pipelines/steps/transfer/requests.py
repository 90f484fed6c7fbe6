"""Turns a transfer Step into the plain request that the data-moving code takes."""

import hashlib
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from connections.connectors.base import Readable, Transferable
from connections.connectors.errors import Problem
from connections.connectors.files.options import FileOptions, FileSelection
from connections.connectors.files.writing import Style
from connections.connectors.hive.metastore import Metastore
from connections.connectors.hive.quoting import HQL, TableName
from connections.connectors.hive.server import HiveServer2
from connections.connectors.mysql.connector import MySQL
from connections.connectors.scripts import ScriptOptions
from connections.connectors.source import Selection
from connections.connectors.storage import paths
from connections.connectors.storage.base import Storage
from connections.connectors.table_names import join_table, split_table
from connections.models import Connection, connector_named
from pipelines.models import Installation
from pipelines.steps.drop_partitions import first_kept_day
from pipelines.steps.transfer.step import Transfer
from pipelines.transfer import table_sets
from pipelines.transfer.hive_rows import HiveRows
from pipelines.transfer.outbound import Export
from pipelines.transfer.request import Origin, Request, Wishes
from pipelines.transfer.to_file import FileExport

if TYPE_CHECKING:
    from pipelines.templating.rendering import Renderer

type AnyRequest = Request | Export | FileExport


def request_for(step: Transfer, renderer: Renderer) -> AnyRequest:
    """Asks no server, so `shards` are still to be filled in."""
    source = connector_named(step.source.connection, Transferable)
    # A filter on files is written as in Hive.
    dialect = source.dialect if isinstance(source, Readable) else HQL
    selection = Selection(
        renderer.text(step.source.table),
        renderer.sql(step.source.query, dialect),
        step.source.columns,
        renderer.sql(step.source.where, dialect).strip().rstrip(";"),
        {name: type for name, type in step.cast.items() if type in ("string", "binary")},
        step.readers,
        step.source.leave_out,
        step.mask,
    )
    if isinstance(source, HiveServer2):
        rows = HiveRows(source, selection, step.rename, step.allow_empty, step.verify == "full")
        return _file_export(step, rows, renderer) if step.target.file else _export(step, rows, renderer)
    if isinstance(source, Storage):
        return _request(step, [_files(step, source, selection, renderer)], renderer)
    assert isinstance(source, Readable)
    name = selection.table and join_table(*split_table(selection.table, source.default_namespace))
    return _request(step, [Origin(name or "the query", source, selection)], renderer)


def _files(step: Transfer, storage: Storage, selection: Selection, renderer: Renderer) -> Origin:
    source = step.source
    if not paths.inside(storage, pattern := renderer.text(source.files)):
        raise Problem("“files” came out empty, or names the whole storage. Give a path, or * for every file.")
    options = FileOptions(**{field.name: getattr(source, field.name) for field in fields(FileOptions)})
    # The name keeps its Watermark: across days, and for loaded files across patterns too.
    name = "the files" if source.only_new else source.files.strip()
    return Origin(name, storage, FileSelection(**vars(selection), pattern=pattern, options=options))


def _file_export(step: Transfer, rows: HiveRows, renderer: Renderer) -> FileExport:
    target, storage = step.target, connector_named(step.target.connection, Storage)
    written = renderer.text(target.file).strip()
    if not (path := paths.inside(storage, written)) or written.endswith(("/", "\\")):
        raise Problem(f"“{written}” names no file. Add its name, such as orders.csv.")
    style = Style(**{field.name: getattr(target, field.name) for field in fields(Style)})
    return FileExport(**vars(rows), storage=storage, path=path, style=style)


def _request(step: Transfer, origins: list[Origin], renderer: Renderer) -> Request:
    target, hive = step.target, connector_named(step.target.connection, HiveServer2)
    settings = {key: renderer.text(value) for key, value in target.settings.items()}
    metastores = Connection.objects.that_are(Metastore) if target.partition_by else []
    return Request(
        origins=origins,
        hive=hive,
        table=TableName.parse(renderer.text(target.table), hive.database),
        installation=Installation.own_name(),
        mode=step.mode,
        partition={key: renderer.text(value) for key, value in target.partition.items()},
        partition_by=target.partition_by,
        null_partition=target.null_partition,
        keep_from=first_kept_day(renderer, target.keep),
        wishes=Wishes(
            target.format,
            target.delimiter,
            renderer.text(target.location),
            target.clustered_by,
            target.buckets or 0,
            target.transactional,
            target.properties,
        ),
        rename=step.rename,
        cast=step.cast,
        key=step.key,
        deletes=step.deletes,
        watermark=step.watermark,
        start_after=renderer.text(step.start_after).strip(),
        only_new_files=step.source.only_new,
        verifies_fully=step.verify == "full",
        max_rejects=step.max_rejects,
        allow_empty=step.allow_empty,
        options=ScriptOptions(settings=settings, yarn_queue=renderer.text(target.yarn_queue)),
        sql_after=renderer.sql(target.sql_after, hive.dialect).strip(),
        metastores=[
            connector_named(c.name, Metastore) for c in metastores if c.settings.get("hiveserver2") == hive.name
        ],
    )


def _export(step: Transfer, rows: HiveRows, renderer: Renderer) -> Export:
    target, mysql = step.target, connector_named(step.target.connection, MySQL)
    where, before, after = (
        renderer.sql(sql, mysql.dialect).strip() for sql in (target.where, target.sql_before, target.sql_after)
    )
    if target.where.strip() and not where:
        raise Problem("The target's “where” came out empty, which would replace every row. Correct it.")
    database, table = split_table(renderer.text(target.table), mysql.database)
    return Export(
        **vars(rows),
        mysql=mysql,
        database=database,
        table=table,
        mode=step.mode,
        where=where and mysql.dialect.one_statement(where),
        key=step.key,
        update_only=target.update_only,
        sql_before=before,
        sql_after=after,
    )


class Patterns(NamedTuple):
    connectors: list[Readable]
    wanted: list[str]
    exclude: list[str]


def patterns_of(step: Transfer, renderer: Renderer) -> Patterns:
    source = step.source
    connectors = [connector_named(name, Readable) for name in (source.connection, *source.more_connections)]
    wanted, exclude = (list(map(renderer.text, texts)) for texts in (source.tables or source.shards, source.exclude))
    return Patterns(connectors, wanted, exclude)


@dataclass(frozen=True)
class Shards:
    patterns: Patterns
    column: str

    @property
    def rule(self) -> str:
        """The same for as long as the same shards are meant."""
        connectors, wanted, exclude = self.patterns
        return hashlib.sha256(repr(([c.name for c in connectors], wanted, exclude)).encode()).hexdigest()[:16]

    def fill_in(self, request: Request) -> Request:
        [model], connectors = request.origins, self.patterns.connectors
        found, missing = table_sets.find(*self.patterns)
        missing = missing or [f"on “{c.name}”" for c in connectors if not any(f.connector is c for f in found)]
        if missing:
            raise Problem(f"Shard {', '.join(missing[:20])} is missing. Bring it back, or list it under “exclude”.")
        origins = []
        for shard in found:
            name = shard.name if shard.connector is connectors[0] else f"{shard.connector.name}/{shard.name}"
            own = replace(model.selection, table=shard.name, readers=1, constants={self.column: name})
            origins.append(Origin(name, shard.connector, own))
        return replace(request, origins=origins)


def shards_of(step: Transfer, renderer: Renderer) -> Shards | None:
    return Shards(patterns_of(step, renderer), step.target.shard_column) if step.source.shards else None


def item_for(step: Transfer, table: table_sets.Found, suggested: dict[str, object]) -> dict[str, Any]:
    suggested = suggested | ({"deletes": False} if step.source.where else {})
    return {"table": [table.database, table.table]} | ({"suggested": suggested} if step.mode == "auto" else {})


def step_for_item(step: Transfer, item: Any) -> Transfer:
    """The Step itself, unless the item is one of its `tables`."""
    if not step.source.tables:
        return step
    own = (settings for pattern, settings in step.per_table.items() if table_sets.matches(pattern, *item["table"]))
    return step.for_table(*item["table"], item.get("suggested", {}), *own)
