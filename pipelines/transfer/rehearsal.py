"""Copies the staged rows into a temporary twin of the target, to see whether they survive its format."""

from dataclasses import replace

from connections.connectors.errors import Problem
from connections.connectors.hive import fingerprints, hql
from connections.connectors.hive.errors import SettingForbidden
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from connections.connectors.partitions import Partition
from pipelines.transfer.batch import Batch
from pipelines.transfer.formats import HINTS
from pipelines.transfer.plan import Plan
from pipelines.transfer.staging import drop_quietly

# The table properties that decide how rows are stored. CREATE TABLE LIKE leaves them out.
_FORMAT_PROPERTIES = (
    *("avro.", "orc.", "parquet.", "serialization.", "skip.", "timestamp.", "textinput", "json."),
    *("field.", "escape", "line.", "separatorChar", "quoteChar"),
)


def settle_settings(plan: Plan, batch: Batch, staged: TableName, session: Session, monitor: Monitor) -> dict[str, str]:
    """Returns the settings under which the rows arrive unchanged, or refuses."""
    remedy = f"Copy to a new Parquet table, or copy the column as text with “cast”. {HINTS.get(plan.format, '')}"
    needed, needs_rehearsal = batch.settings, batch.needs_rehearsal
    try:
        if needed:
            session.execute(hql.select(staged, limit=1), settings=needed)
    except SettingForbidden:
        if plan.request.mode == "upsert":
            raise  # a rehearsal would not cover the table's own rows
        remedy = f"Ask Hive's administrator to allow setting {' and '.join(needed)}."
        needs_rehearsal, needed = True, {}
    if needs_rehearsal and (changed := _changed(plan, batch.parts[0].partition, needed, staged, session, monitor)):
        raise Problem(
            f"{plan.request.table} is stored as {plan.format}, which would change {changed}. "
            f"Nothing was published. {remedy}".strip()
        )
    return needed


def _changed(
    plan: Plan, partition: Partition, settings: dict[str, str], staged: TableName, session: Session, monitor: Monitor
) -> str:
    monitor.log(f"Rehearsing on a temporary table, to see that {plan.format} keeps these values.")
    twin = hql.temporary_name(staged.database)
    properties = {key: value for key, value in plan.properties.items() if key.startswith(_FORMAT_PROPERTIES)}
    properties["transactional"] = "false"
    if plan.table:
        setup = [hql.create_temporary_like(twin, plan.request.table, properties)]
        setup += [*plan.widenings(twin), *plan.additions(twin)]
    else:
        partition, layout = {}, hql.Layout(plan.format, properties=properties, delimiter=plan.layout().delimiter)
        setup = [hql.create_table(twin, plan.stored, layout, is_temporary=True)]
    # All into one partition, since a partition's value is not in its files.
    load = replace(plan.load, table=twin, static=partition, dynamic=())
    try:
        for statement in setup:
            session.execute(statement, monitor)
        session.execute(load.insert(staged, overwrite=True), monitor, settings)
        [before] = session.execute(fingerprints.totals(staged.quoted, [], plan.stored), monitor)
        [after] = session.execute(fingerprints.totals(twin.quoted, hql.within({}, partition), plan.stored), monitor)
    finally:
        drop_quietly(session, twin)
    if before[0] != after[0]:
        return f"{before[0]:,} rows into {after[0]:,}"
    differing = [f"“{c.name}”" for c, old, new in zip(plan.stored, before[1:], after[1:], strict=True) if old != new]
    return f"values in column {', '.join(differing)}" if differing else ""
