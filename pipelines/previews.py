"""What a transfer would do, worked out on a worker without changing anything."""

from dataclasses import dataclass, field

from connections import jobs
from connections.connectors.base import Readable
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from connections.connectors.files.source import FileSource
from connections.connectors.hive import types
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.quoting import TableName, plain_name
from connections.connectors.masking import mask
from connections.connectors.mysql import destination
from connections.connectors.source import Source, find_column
from connections.connectors.storage.base import Entry
from connections.connectors.table_names import split_table
from connections.errands import Progress
from pipelines.steps.transfer import requests
from pipelines.steps.transfer.step import Transfer
from pipelines.transfer import table_sets
from pipelines.transfer.outbound import Export, plan_export
from pipelines.transfer.plan import Plan
from pipelines.transfer.planning import make_plan
from pipelines.transfer.request import Request
from pipelines.transfer.to_file import FileExport

LISTED_TABLES, LISTED_FILES = 500, 3
SAMPLE_ROWS = 5


@dataclass
class ColumnRow:
    name: str
    source_type: str
    target_name: str
    is_chosen: bool = False
    # A cast, or a mask.
    treatment: str = ""
    target_type: str = ""
    remark: str = ""


@dataclass
class Preview:
    columns: list[ColumnRow]
    estimated_rows: int | None = None
    lacks_storage: bool = False
    problem: str = ""
    effect: str = ""
    changes: list[str] = field(default_factory=list)
    ddl: str = ""
    sample: Result | None = None
    shards: list[str] = field(default_factory=list)
    suggestion: str = ""
    files: list[Entry] = field(default_factory=list)
    file_count: int = 0
    has_own_types: bool = True
    remark: str = ""


def preview(progress: Progress, request: requests.AnyRequest, action: str, shards: requests.Shards | None) -> Preview:
    if isinstance(request, Export | FileExport):
        return _outbound(progress, request, action)
    request = shards.fill_in(request) if shards else request
    with (origin := request.origins[0]).open() as source:
        found = Preview(_column_rows(source, request), source.estimated_rows, not request.hive.linked_storage)
        if shards:
            found.shards, found.estimated_rows = [origin.name for origin in request.origins], None
        elif isinstance(source, FileSource):
            found.files, found.remark = [file.entry for file in source.files[:LISTED_FILES]], source.remark
            found.file_count, found.has_own_types = len(source.files), source.has_own_types
        elif isinstance(origin.connector, Readable) and origin.selection.table and request.mode == "replace":
            found.suggestion = _suggestion(origin.connector, *split_table(origin.name, ""))
        try:
            with request.hive.borrow() as session:
                table = HiveCatalog(session).find(request.table)
                plan = make_plan(request.suited_to(session), source, table)
            # Files take the types of a table that exists.
            found.columns = _column_rows(source, request) if found.files else found.columns
            _describe(plan, action, found)
            if request.watermark:
                source.gauge(request.watermark)
            progress.show(found)
            head = source.head(SAMPLE_ROWS)
            rows = zip(*(column.to_pylist() for column in head.columns), strict=True)
            found.sample = jobs.for_showing(Result([Column(c.name, c.source_type) for c in source.columns], rows))
        except Problem as problem:
            found.problem = mask(str(problem), request.secrets())
    return found


def _suggestion(connector: Readable, database: str, table: str) -> str:
    with connector.browse() as catalog:
        return str(table_sets.suggestion(catalog.describe(database, table)).get("watermark", ""))


def _column_rows(source: Source, request: Request) -> list[ColumnRow]:
    rows = {name: ColumnRow(name, type, plain_name(name)) for name, type in source.available.items()}
    for name, hive_name in request.rename.items():
        rows[find_column(name, rows)].target_name = hive_name
    for name, treatment in {**request.cast, **request.origins[0].selection.mask}.items():
        rows[find_column(name, rows)].treatment = treatment
    for column in source.columns:
        if row := rows.get(column.name):
            row.is_chosen, row.target_type, row.remark = True, types.hive_type(column.type), column.remark
    return list(rows.values())


def _describe(plan: Plan, action: str, found: Preview) -> None:
    request, types_by_name = plan.request, {m.source.name: m.target.type for m in plan.mappings}
    for row in found.columns:
        row.target_type = types_by_name.get(row.name, "")
    found.changes = plan.changes
    if not plan.table:
        storage = request.hive.linked_storage
        found.effect = f"Creates {request.table} as {plan.format}. Each Run {_lowered(action)}."
        found.ddl = plan.creation(storage.uri(f"{request.installation}/tables/…") if storage and plan.moves else "")
    else:
        how = "with no Hive job" if plan.moves else f"through a Hive job, keeping it {plan.format}"
        found.effect = f"{request.table} exists. Each Run {_lowered(action)}, {how}."
        found.ddl = ";\n".join([*plan.widenings(request.table), *plan.additions(request.table), *plan.new_properties()])


def _lowered(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]


def _outbound(progress: Progress, request: Export | FileExport, action: str) -> Preview:
    with request.hive.borrow() as session, session.stream(request.query(session), progress) as (columns, pages):
        every = columns
        if request.selection.table:
            name = TableName.parse(request.selection.table, request.hive.database)
            table = HiveCatalog(session).describe(name.database, name.table)
            every = [*table.columns, *table.partition_columns]
        rows = {column.name: ColumnRow(column.name, column.type, column.name) for column in every}
        found = Preview(list(rows.values()))
        head = zip(*(array[:SAMPLE_ROWS].to_pylist() for array in next(pages, [])), strict=True)
        found.sample = jobs.for_showing(Result(columns, list(head)))
    chosen = [rows[column.name] for column in columns]
    for row, renamed in zip(chosen, request.renamed(columns), strict=True):
        row.is_chosen, row.target_name = True, renamed.name
    try:
        if isinstance(request, Export):
            _describe_export(request, columns, chosen, action, found)
        else:
            _describe_file(request, columns, chosen, found)
    except Problem as problem:
        found.problem = mask(str(problem), request.secrets())
    return found


def _describe_export(
    request: Export, columns: list[Column], rows: list[ColumnRow], action: str, found: Preview
) -> None:
    with request.mysql.connect() as target:
        plan = plan_export(request, columns, target)
    for index, (row, renamed) in enumerate(zip(rows, plan.columns, strict=True)):
        if not plan.table:
            row.target_type = destination.column_type(renamed, plan.key).lower()
        else:
            row.target_type = plan.slots[index].target.type if index in plan.slots else "generated"
    name_in_mysql = f"{request.database}.{request.table}"
    start = f"{name_in_mysql} exists" if plan.table else f"Creates {name_in_mysql}"
    found.effect = f"{start}. Each Run {_lowered(action)}, in one transaction."
    found.ddl = "" if plan.table else destination.creation(request.database, request.table, plan.columns, plan.key)


def _describe_file(request: FileExport, columns: list[Column], rows: list[ColumnRow], found: Preview) -> None:
    request.storage.check_writable()
    is_csv = request.format == "csv"
    for row, column, type in zip(rows, columns, request.schema_of(columns).types, strict=True):
        is_bytes = column.type == "binary"
        row.target_type = types.hive_type(type) if not is_csv else "Base64" if is_bytes else "text"
        row.remark = "" if types.arrow_type(column.type) else "As Hive prints it."
    start = f"Replaces {request.path}" if request.exists() else f"Writes {request.path}"
    found.effect = (
        f"{start} in {request.storage.name}, as {'CSV' if is_csv else 'Parquet'}. It appears whole or not at all."
    )


@dataclass
class TableRow:
    name: str
    estimated_rows: int | None
    step: Transfer
    # What `per_table` says of it, under exactly its name.
    own: dict[str, object]
    suggestion: str


def preview_tables(progress: Progress, step: Transfer, patterns: requests.Patterns) -> tuple[list[TableRow], int]:
    found, _ = table_sets.find(*patterns)
    if not found:
        raise Problem(f"No table fits {', '.join(patterns.wanted)}. Go back, and check the pattern.")
    rows = []
    with patterns.connectors[0].browse() as catalog:
        for table in found[:LISTED_TABLES]:
            suggested = table_sets.suggestion(catalog.describe(table.database, table.table))
            own = requests.step_for_item(step, requests.item_for(step, table, suggested))
            column = str(suggested.get("watermark", ""))
            rows.append(TableRow(table.name, table.estimated_rows, own, step.per_table.get(table.name, {}), column))
    return rows, len(found)
