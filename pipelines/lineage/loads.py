"""The loads that an Attempt made."""

from collections.abc import Iterator

from django.db.models import Sum

from connections.models import Connection
from pipelines.lineage import links, sizes, statistics
from pipelines.lineage.flows import Flow
from pipelines.models import Attempt, Load, Status, Table
from pipelines.steps.transfer.step import Transfer

How = Load.How
KEPT = 1000


def made_by(attempt: Attempt, flows: list[Flow]) -> Iterator[tuple[str, Load]]:
    """Each with its table's name, and not saved yet."""
    step_run = attempt.step_run
    written = [
        (flow.target.name, flow.how) for flow in flows if flow.target and flow.how and flow.target.is_known_table
    ]
    if not written:
        return
    facts = {"run": step_run.run, "step_run": step_run, "step": str(step_run), "at": attempt.ended_at}
    facts["pipeline_id"] = step_run.run.pipeline_id
    if isinstance(step := step_run.step, Transfer):
        (name, how), *written = written
        if load := _transferred(attempt, step, Load(how=how, **facts)):
            yield attempt.published_table or name, load
        # The rest is its SQL after, which follows a publish.
        if (
            attempt.status != Status.SUCCEEDED
            or not step_run.handover
            or step_run.is_undoing
            or (step.chunk_rows and not load)
        ):
            return
    logged = statistics.logged_rows(attempt) if written else {}
    for name, how in written:
        load, counts = Load(how=how, **facts), logged.get(name, {})
        if counts and how in (How.REPLACE, How.PARTITIONS):
            load.rows, load.total = sum(counts.values()), counts.get("")
            load.how = How.REPLACE if "" in counts else How.PARTITIONS
        yield name, load


def _transferred(attempt: Attempt, step: Transfer, load: Load) -> Load | None:
    step_run = attempt.step_run
    if step_run.is_undoing:
        load.how = How.UNDO
        return load
    load.rows = attempt.rows_verified
    if step.chunk_rows and "rows" in step_run.item:
        return None
    if step.chunk_rows and "floor" in step_run.item:
        chunks = step_run.run.step_runs.filter(parent=step_run.parent_id, id__lt=step_run.id)
        load.rows = chunks.aggregate(rows=Sum("attempt__rows_verified"))["rows"]
    if not attempt.published_table and step_run.handover:
        # It only finished what an earlier Attempt had published.
        published = step_run.attempts.filter(number__lt=attempt.number).exclude(published_table="").last()
        if published and published.status != Status.SUCCEEDED:
            return None
    load.total = load.rows if load.how == How.REPLACE else None
    return load


def store(load: Load, name: str, hive: Connection) -> None:
    load.table = table = links.table_named(name, hive)
    sizes.judge(load)
    load.save()
    Table.objects.filter(id=table.id).update(last_load=table.loads.values("id")[:1])
    if oldest := list(table.loads.values_list("id", flat=True)[KEPT : KEPT + 100]):
        Load.objects.filter(id__in=oldest).delete()


def complete(load: Load, total: int) -> None:
    """With what Hive says the table holds, which also gives the size of an append by HQL."""
    load.total = total
    if load.rows is None and load.how == How.REPLACE:
        load.rows = total
    elif load.rows is None and load.how == How.APPEND:
        before = load.table.loads.filter(at__lt=load.at).values_list("total", flat=True).first()
        load.rows = total - before if before is not None and before <= total else None
    elif load.rows is not None:
        Load.objects.filter(id=load.id).update(total=total)
        return
    sizes.judge(load)
    fields = ("rows", "total", "usual_rows", "is_flagged")
    Load.objects.filter(id=load.id).update(**{field: getattr(load, field) for field in fields})
