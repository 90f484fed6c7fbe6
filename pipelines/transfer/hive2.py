"""What Hive 2 cannot do, and the values that it would change."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import lru_cache
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.errors import Problem
from connections.connectors.hive import types
from pipelines.transfer.formats import GREGORIAN, Fault
from pipelines.transfer.plan import Plan

# Java knows no change of clocks before this.
FIRST_YEAR_OF_ZONES = 1900


def check(plan: Plan) -> None:
    request, table, wishes = plan.request, plan.table, plan.request.wishes
    version = request.version
    if table.is_transactional if table else wishes.transactional:
        if not table and (not wishes.buckets or plan.format != "ORC"):
            raise Problem(
                f"{version} has transactions only in ORC tables with buckets. Give “clustered_by” and “buckets”."
            )
        if request.replaces:
            raise Problem(
                f"{version} cannot replace the rows of a transactional table. Use upsert with “deletes”, or a table "
                "without transactions."
            )
    for mapping in plan.mappings:
        if mapping.is_widened and mapping.target.type.startswith("decimal") and "int" in (mapping.existing_type or ""):
            raise Problem(
                f"{version} cannot widen column “{mapping.target.name}” from {mapping.existing_type} to "
                f"{mapping.target.type}. Copy to a new table."
            )


def faults(plan: Plan, columns: dict[str, pa.Array]) -> Iterator[Fault]:
    """It reads each date in the Julian calendar, and each time in its own zone."""
    version, zone, remedy = plan.request.version, plan.request.hive_zone, "Copy the column as text with “cast”."
    for column in plan.stored:
        if not pa.types.is_temporal(type := types.arrow_type(column.type)):
            continue
        values = columns[column.name]
        too_old = pc.less(values, pa.scalar(GREGORIAN).cast(type))
        yield Fault(column.name, too_old, f"{{}}, and {version} changes dates before {GREGORIAN}", remedy)
        if zone and pa.types.is_timestamp(type):
            what = f"{{}}, a time that the clocks skip in {zone}, where {version} runs and would move it"
            yield Fault(column.name, _skipped(values, zone), what, remedy)


def _skipped(values: pa.Array, zone: ZoneInfo) -> pa.Array:
    days = values.cast(pa.date32())
    short = pa.array([day for day in days.unique().drop_null().to_pylist() if _is_short(day, zone)], pa.date32())
    doubtful = values.filter(pc.is_in(days, short)).unique().to_pylist()
    skipped = [
        at for at in doubtful if at.replace(tzinfo=zone).astimezone(UTC).astimezone(zone).replace(tzinfo=None) != at
    ]
    return pc.is_in(values, pa.array(skipped, values.type))


@lru_cache(maxsize=100_000)
def _is_short(day: date, zone: ZoneInfo) -> bool:
    first, last = datetime.combine(day, time.min, zone), datetime.combine(day, time.max.replace(fold=1), zone)
    return day.year >= FIRST_YEAR_OF_ZONES and first.utcoffset() != last.utcoffset()
