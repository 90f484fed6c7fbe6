"""Runs a transfer Step on a worker: whole, or as one of its tables or chunks."""

import secrets
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.utils import timezone
from pydantic import TypeAdapter

from connections.connectors.errors import Behind, Problem
from connections.connectors.table_names import split_table
from pipelines.engine.context import StepContext
from pipelines.engine.targets import TransferRecord, TransferReport
from pipelines.models import ACTIVE, Leftover, Status
from pipelines.results import StepResult
from pipelines.steps.base import NotYet
from pipelines.steps.transfer import requests
from pipelines.steps.transfer.step import Transfer
from pipelines.transfer import chunks, table_sets
from pipelines.transfer.intent import Receipt
from pipelines.transfer.outbound import Export, export
from pipelines.transfer.request import Request
from pipelines.transfer.run import transfer, undo
from pipelines.transfer.to_file import FileExport, export_file

REPLICA_WAIT, REPLICA_LOOK = timedelta(minutes=10), timedelta(seconds=5)
CHUNK_LIFETIME, CHUNK_LOOK = timedelta(days=7), timedelta(seconds=0.5)
_CHUNK = TypeAdapter(chunks.Chunk)


def items(step: Transfer, context: StepContext) -> dict[str, Any]:
    if step.source.tables:
        return _tables(step, context)
    request = _request(step, context)
    assert isinstance(request, Request) and step.chunk_rows
    with _waiting_for_replica(context):
        cut = chunks.cut(request, step.chunk_rows, TransferRecord(context, request))
    found: dict[str, Any] = {f"chunk {n}": {"rows": condition} for n, condition in enumerate(cut.conditions, 1)}
    found |= {"publish": {"floor": cut.floor}} if found else {}
    return found | ({"newest rows": {}} if step.watermark else {})


def _tables(step: Transfer, context: StepContext) -> dict[str, Any]:
    connectors, patterns, exclude = requests.patterns_of(step, context.renderer)
    context.hide(*connectors[0].secrets())
    context.connections(connectors[0], 1)
    found, missing = table_sets.find(connectors, patterns, exclude)
    if not found:
        raise Problem(f"No table fits {', '.join(patterns)}. Check the patterns, and the user's privileges.")
    with connectors[0].browse() as catalog:
        # The largest first, so that it does not run alone at the end.
        tables = {
            table.name: requests.item_for(
                step,
                table,
                table_sets.suggestion(catalog.describe(table.database, table.table)) if step.mode == "auto" else {},
            )
            for table in sorted(found, key=lambda table: -(table.estimated_rows or 0))
        }
    for pattern in step.per_table:
        if not any(table_sets.matches(pattern, table.database, table.table) for table in found):
            raise Problem(
                f"“per_table” has settings for “{pattern}”, which fits none of the tables. Correct or remove it."
            )
    targets = {name: requests.step_for_item(step, item).target for name, item in tables.items()}
    counts = Counter((target.table.lower(), str(target.partition)) for target in targets.values())
    if clashing := [
        name for name, target in targets.items() if counts[target.table.lower(), str(target.partition)] > 1
    ]:
        raise Problem(
            f"{' and '.join(clashing[:2])} would both go to {targets[clashing[0]].table}. Put {{database}} in the "
            "target's name, or name one under “per_table”."
        )
    for name in missing:
        if set("*?") & set(name):
            context.notice(f"No table fits {name}.")
        else:  # it fails by itself, and the rest go on
            tables[name] = {"table": list(split_table(name, ""))}
    return tables


def _request(step: Transfer, context: StepContext) -> requests.AnyRequest:
    request = requests.request_for(step, context.renderer)
    context.hide(*request.secrets())
    return request


def run(step: Transfer, context: StepContext) -> StepResult:
    step_run = context.step_run
    request = _request(step := requests.step_for_item(step, step_run.item), context)
    if isinstance(request, FileExport):
        export_file(request, TransferReport(context))
        return StepResult(request.path)
    if isinstance(request, Export):
        if not step_run.handover:
            context.hand_over(secrets.token_hex(16))
        export(request, step_run.handover, TransferReport(context))
        return StepResult()
    if shards := requests.shards_of(step, context.renderer):
        for connector in shards.patterns.connectors:
            context.hide(*connector.secrets())
            context.connections(connector, 1)
        request = shards.fill_in(request)
    record = TransferRecord(context, request, shards.rule if shards else "")
    if step_run.is_undoing:
        undo(request, record)
        context.notice(f"Undone: {request.table} has its earlier rows again.")
        return StepResult()
    with _waiting_for_replica(context):
        receipt = _run_chunk(request, record, context) if step.chunk_rows else transfer(request, record)
    if not receipt.rejects:
        return StepResult()
    context.notice(f"Set aside {len(receipt.rejects):,} row(s) that could not be copied.")
    return StepResult(len(receipt.rejects), ["reason", "row"], receipt.rejects)


def _run_chunk(request: Request, record: TransferRecord, context: StepContext) -> Receipt:
    own, item = context.step_run, context.step_run.item
    if "rows" in item:
        chunk = chunks.stage(request, item["rows"], record)
        Leftover.objects.filter(attempt=context.attempt).update(keep_until=timezone.now() + CHUNK_LIFETIME)
        context.hand_over(_CHUNK.dump_json(chunk).decode())
        return chunk.batch.receipt
    earlier = context.run.step_runs.filter(parent=own.parent_id, id__lt=own.id)
    if earlier.filter(status__in=ACTIVE).exists():
        raise NotYet("the chunks before it", CHUNK_LOOK)
    if failed := earlier.exclude(status=Status.SUCCEEDED, handover__gt="").first():
        raise Problem(f"“{failed}” did not succeed, so nothing was published. Retry goes on from there.")
    if "floor" not in item:
        return transfer(request, record)
    record.shows_counts = False
    receipt = chunks.publish(
        request, [_CHUNK.validate_json(chunk.handover) for chunk in earlier], item["floor"], record
    )
    Leftover.objects.filter(attempt__step_run__in=earlier).update(keep_until=timezone.now())
    return receipt


@contextmanager
def _waiting_for_replica(context: StepContext) -> Iterator[None]:
    try:
        yield
    except Behind as behind:
        if timezone.now() - (context.attempt.started_at or timezone.now()) < REPLICA_WAIT:
            raise NotYet(f"fresh rows: {behind.message.removesuffix('.')}", REPLICA_LOOK) from None
        raise
