"""How a column is selected and typed. Each value travels as text or bytes, and is typed only where that keeps it."""

from dataclasses import dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.casting import convert
from connections.connectors.hive.types import WIDEST_DECIMAL

TIMESTAMP, INSTANT = pa.timestamp("us"), pa.timestamp("us", "UTC")
NO_TIME = "Kept as text: Hive has no TIME."
IN_ZONE = "As shown in the Connection's time zone."


@dataclass(frozen=True)
class Arrival:
    # None where no type would hold it exactly.
    type: pa.DataType | None
    # The SQL that selects it, around {0}.
    select: str = "{0}"
    longest_text: int | None = None
    remark: str = ""
    # For a date or time: which, and the SQL that gives it to the microsecond, an instant in UTC.
    clock: Literal["", "date", "time", "instant"] = ""
    moment: str = ""
    # Its text ends with an offset.
    has_offset: bool = False


@dataclass(frozen=True)
class Field:
    name: str
    declared: str
    arrival: Arrival


def decimal(precision: int | None, scale: int, select: str = "{0}") -> Arrival:
    if not precision:
        return Arrival(pa.string(), select, remark="Kept as text, since it has no precision. Cast it to a decimal.")
    # A scale may be negative, or greater than the precision.
    digits = max(precision - scale, 0) + max(scale, 0)
    if digits > WIDEST_DECIMAL:
        return Arrival(
            pa.string(), select, digits + 3, f"Kept as text: Hive's decimals stop at {WIDEST_DECIMAL} digits."
        )
    return Arrival(pa.decimal128(digits, max(scale, 0)), select, digits + 3)


def typed(sent: pa.Array, type: pa.DataType, has_offset: bool = False) -> tuple[pa.Array, pa.Array]:
    """Returns the values, with NULL for each that the type cannot hold, and a mask of those."""
    values = sent
    if sent.type == pa.binary() and type != pa.binary():
        values = convert(sent, pa.string())[0]
    if has_offset and type == TIMESTAMP:
        values = convert(values, INSTANT)[0].cast(TIMESTAMP)
    elif values.type != type:
        values = convert(values, type)[0]
    return values, pc.and_(values.is_null(), sent.is_valid())
