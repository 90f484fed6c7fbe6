"""A table too big for one snapshot: its chunks are staged apart, on any workers, and published together."""

from contextlib import closing
from dataclasses import dataclass, replace

from connections.connectors.errors import Problem
from connections.connectors.hive.catalog import HiveCatalog
from pipelines.transfer import places, run
from pipelines.transfer.batch import Batch, Part, Stage
from pipelines.transfer.intake import Intake
from pipelines.transfer.intent import Receipt
from pipelines.transfer.plan import Plan
from pipelines.transfer.request import Request
from pipelines.transfer.staging import FolderStaging, Staging
from pipelines.transfer.supervisor import Supervisor
from pipelines.transfer.workspace import Workspace

_START_OVER = "Use Retry all to copy every chunk again."


@dataclass
class Cut:
    # Empty where an incremental transfer has little to read.
    conditions: list[str]
    # With a Watermark, the chunks hold only the rows below this. An ordinary Run then copies the rest.
    floor: int | None = None


@dataclass
class Chunk:
    batch: Batch
    layout: str
    # Where Hive is to copy the rows from.
    folder: str = ""


def cut(request: Request, rows: int, supervisor: Supervisor) -> Cut:
    if not request.hive.linked_storage:
        raise Problem(f"Chunks wait in storage, and {request.hive.described} has none. Give it some.")
    with request.session() as session:
        run.find_target(request := request.suited_to(session), session, supervisor)
        table = HiveCatalog(session).find(request.table)
    with closing(Intake(request, table, supervisor)) as intake, intake.open(feed := intake.feeds[0]) as source:
        if request.mode == "upsert" and not intake.plan.is_key_unique:
            raise Problem("An upsert in chunks goes by the primary key. Remove “key”, or “chunk_rows”.")
        intake.survey()
        if not feed.window:
            return Cut(source.ranges(rows, supervisor))
        if not feed.old.is_blank or feed.window.floor is None:
            return Cut([])
        gauge = source.gauge(request.watermark)
        settled = f"NOT {gauge.unset} AND NOT {gauge.at_least(feed.window.floor)}"
        return Cut([f"{part} AND {settled}" for part in source.ranges(rows, supervisor)], feed.window.floor)


def stage(request: Request, condition: str, supervisor: Supervisor) -> Chunk:
    [origin] = request.origins
    one_reader = replace(origin, selection=replace(origin.selection, readers=1))
    request = replace(request, origins=[one_reader], watermark="", deletes=False)
    supervisor.phase("planning")
    with request.session() as session:
        run.find_target(request := request.suited_to(session), session, supervisor)
        table = HiveCatalog(session).find(request.table)
        with (
            closing(Intake(request, table, supervisor)) as intake,
            Workspace(request, session, supervisor) as workspace,
        ):
            intake.survey()
            intake.feeds[0].conditions, intake.feeds[0].expected_rows = [condition], None
            (staged := Stage(intake, workspace)).fill()
            chunk = Chunk(staged.verify(), _layout(intake.plan), getattr(staged.table, "folder", ""))
            workspace.kept = [chunk.folder, *(part.folder for part in chunk.batch.parts)]
    return chunk


def publish(request: Request, chunks: list[Chunk], floor: int | None, supervisor: Supervisor) -> Receipt:
    def gather(intake: Intake, workspace: Workspace) -> tuple[Batch, Staging | None]:
        if any(chunk.layout != _layout(intake.plan) for chunk in chunks):
            raise Problem(f"The source's or the target's columns changed while the chunks were copied. {_START_OVER}")
        if floor is not None:
            _mark_below(floor, intake, request)
        intake.close()
        for change in intake.plan.changes:
            supervisor.notice(change)
        for reject in (reject for chunk in chunks for reject in chunk.batch.receipt.rejects):
            intake.rejects.keep(*reject)
        return _adopt(chunks, intake, workspace)

    # Until the newest rows have followed, the chunks' keys are not all that the source has.
    return run.transfer(request if floor is None else replace(request, deletes=False), supervisor, gather)


def _mark_below(floor: int, intake: Intake, request: Request) -> None:
    intake.survey()
    [feed] = intake.feeds
    if not feed.old.is_blank:
        raise Problem(f"Another Run moved the Watermark while the chunks were copied. {_START_OVER}")
    with intake.open(feed) as source:
        feed.new = replace(
            feed.old, high=floor - 1, floor=floor, shown=source.gauge(request.watermark).text_of(floor - 1)
        )


def _adopt(chunks: list[Chunk], intake: Intake, workspace: Workspace) -> tuple[Batch, Staging | None]:
    """By copies that share their bytes, so that a publish that fails leaves the chunks for its retry."""
    plan, storage = intake.plan, workspace.storage
    old_parts = [part for chunk in chunks for part in chunk.batch.parts]
    parts = {places.key_of(part.partition): Part(part.partition) for part in old_parts}
    table = None if plan.moves else workspace.new_table(plan.schema)
    if isinstance(table, FolderStaging):
        table.add_copies(path for chunk in chunks for path in storage.files(chunk.folder))
        stored = table.stored_rows()
    else:
        for part, folder in zip(
            parts.values(), workspace.new_folders([p.partition for p in parts.values()]), strict=True
        ):
            part.folder = folder
        for old in old_parts:
            part = parts[places.key_of(old.partition)]
            workspace.files_in(part.folder, plan.stored_schema).add_copies(storage.files(old.folder))
            part.rows, part.raw_bytes = part.rows + old.rows, part.raw_bytes + old.raw_bytes
        stored = sum(workspace.files_in(part.folder, plan.stored_schema).stored_rows() for part in parts.values())
    if stored != (rows := sum(chunk.batch.receipt.rows for chunk in chunks)):
        raise Problem(f"The chunks had {rows:,} rows, but their files now hold {stored:,}. {_START_OVER}")
    settings = {key: value for chunk in chunks for key, value in chunk.batch.settings.items()}
    needs_rehearsal = any(chunk.batch.needs_rehearsal for chunk in chunks)
    return Batch(Receipt(rows, intake.rejects.rows), list(parts.values()), needs_rehearsal, settings), table


def _layout(plan: Plan) -> str:
    return f"{plan.moves} {plan.format} {plan.schema}"
