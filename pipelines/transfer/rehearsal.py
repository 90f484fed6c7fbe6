"""Copies the staged rows into a temporary twin of the target, to see whether they survive its format."""

from connections.connectors.errors import Problem
from connections.connectors.hive import hql
from connections.connectors.hive.errors import SettingForbidden
from connections.connectors.hive.quoting import TableName
from connections.connectors.hive.session import Session
from connections.connectors.monitor import Monitor
from pipelines.transfer.formats import FormatCheck
from pipelines.transfer.plan import Plan
from pipelines.transfer.staging import drop_quietly

# The table properties that decide how rows are stored. CREATE TABLE LIKE leaves them out.
_FORMAT_PROPERTIES = (
    *("avro.", "orc.", "parquet.", "serialization.", "skip.", "timestamp.", "textinput", "json."),
    *("field.", "escape", "line.", "separatorChar", "quoteChar"),
)


def settle_settings(
    plan: Plan,
    check: FormatCheck,
    needed: dict[str, str],
    staged: TableName,
    session: Session,
    monitor: Monitor,
) -> dict[str, str]:
    """Returns the settings under which the rows arrive unchanged, or refuses."""
    remedy = f"Copy to a new Parquet table, or copy the column as text with “cast”. {check.hint}"
    try:
        if needed:
            session.execute(hql.select(staged, limit=1), settings=needed)
    except SettingForbidden:
        remedy = f"Ask Hive's administrator to allow setting {' and '.join(needed)}."
        check.needs_rehearsal, needed = True, {}
    if check.needs_rehearsal and (changed := _changed(plan, needed, staged, session, monitor)):
        raise Problem(
            f"{plan.request.table} is stored as {plan.format}, which would change {changed}. "
            f"Nothing was published. {remedy}".strip()
        )
    return needed


def _changed(plan: Plan, settings: dict[str, str], staged: TableName, session: Session, monitor: Monitor) -> str:
    monitor.log(f"Rehearsing on a temporary table, since {plan.format} may change some of these values.")
    twin = hql.temporary_name(staged.database)
    properties = {key: value for key, value in plan.properties.items() if key.startswith(_FORMAT_PROPERTIES)}
    properties["transactional"] = "false"
    partition = plan.request.partition if plan.table else {}
    if plan.table:
        setup = [hql.create_temporary_like(twin, plan.request.table, properties), *plan.alterations(twin)]
    else:
        setup = [hql.create_table(twin, plan.columns, plan.format, properties=properties, is_temporary=True)]
    try:
        for statement in setup:
            session.execute(statement, monitor)
        session.execute(hql.overwrite(twin, partition, plan.insert_order, staged), monitor, settings)
        [before] = session.execute(hql.fingerprints(staged, [], plan.columns), monitor)
        [after] = session.execute(hql.fingerprints(twin, partition, plan.columns), monitor)
    finally:
        drop_quietly(session, twin)
    if before[0] != after[0]:
        return f"{before[0]:,} rows into {after[0]:,}"
    differing = [f"“{c.name}”" for c, old, new in zip(plan.columns, before[1:], after[1:], strict=True) if old != new]
    return f"values in column {', '.join(differing)}" if differing else ""
