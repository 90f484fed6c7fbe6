"""What a transfer would do, worked out on a worker without changing anything."""

from dataclasses import dataclass, field

from connections import jobs
from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from connections.connectors.hive import types
from connections.connectors.hive.catalog import HiveCatalog
from connections.connectors.hive.quoting import plain_name
from connections.connectors.masking import mask
from connections.connectors.source import Source, find_column
from connections.errands import Progress
from pipelines.transfer.plan import Plan, make_plan
from pipelines.transfer.request import Request

SAMPLE_ROWS = 5


@dataclass
class ColumnRow:
    name: str
    source_type: str
    usual_name: str
    hive_name: str
    is_chosen: bool = False
    cast: str = ""
    hive_type: str = ""
    remark: str = ""


@dataclass
class Preview:
    columns: list[ColumnRow]
    estimated_rows: int | None
    has_storage: bool
    problem: str = ""
    effect: str = ""
    changes: list[str] = field(default_factory=list)
    ddl: str = ""
    sample: Result | None = None


def preview(progress: Progress, request: Request) -> Preview:
    with request.source.open_source(request.selection) as source:
        found = Preview(_column_rows(source, request), source.estimated_rows, bool(request.hive.linked_storage))
        try:
            with request.hive.borrow() as session:
                _describe(make_plan(request, source, HiveCatalog(session).find(request.table)), found)
            progress.show(found)
            head = source.head(SAMPLE_ROWS)
            rows = zip(*(column.to_pylist() for column in head.columns), strict=True)
            found.sample = jobs.for_showing(Result([Column(c.name, c.source_type) for c in source.columns], rows))
        except Problem as problem:
            found.problem = mask(str(problem), request.source.secrets() + request.hive.secrets())
    return found


def _column_rows(source: Source, request: Request) -> list[ColumnRow]:
    rows = {name: ColumnRow(name, type, plain_name(name), plain_name(name)) for name, type in source.available.items()}
    for name, hive_name in request.rename.items():
        rows[find_column(name, rows)].hive_name = hive_name
    for name, cast in request.selection.cast.items():
        rows[find_column(name, rows)].cast = cast
    for column in source.columns:
        row = rows[column.name]
        row.is_chosen, row.hive_type, row.remark = True, types.hive_type(column.type), column.remark
    return list(rows.values())


def _describe(plan: Plan, found: Preview) -> None:
    request, rows = plan.request, {row.name: row for row in found.columns}
    for mapping in plan.mappings:
        rows[mapping.source.name].hive_type = mapping.target.type
    place = ", ".join(f"{key}={value}" for key, value in request.partition.items())
    place = f"partition {place} of {request.table}" if place else str(request.table)
    found.changes = plan.changes
    if not plan.table:
        storage = request.hive.linked_storage
        location = storage.uri(f"{request.installation}/tables/…") if storage and plan.moves else ""
        found.effect = f"Creates {request.table} as a {plan.format} table. Each later Run replaces the rows of {place}."
        found.ddl = plan.creation(location)
    else:
        how = "all at once" if plan.moves else f"through INSERT OVERWRITE, keeping it {plan.format}"
        found.effect = f"{request.table} exists. Each Run replaces every row of {place}, {how}."
        found.ddl = ";\n".join(plan.alterations(request.table))
