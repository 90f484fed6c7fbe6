"""Which Arrow type holds each of PostgreSQL's types exactly. A domain is described as the type beneath it."""

import pyarrow as pa

from connections.connectors.databases.fields import IN_ZONE, NO_TIME, TIMESTAMP, Arrival, decimal

_FIXED = {
    "bool": Arrival(pa.bool_(), "{0}::text", 5),
    "int2": Arrival(pa.int16(), longest_text=6),
    "int4": Arrival(pa.int32(), longest_text=11),
    "int8": Arrival(pa.int64(), longest_text=20),
    "oid": Arrival(pa.int64(), longest_text=10),
    "float4": Arrival(pa.float32(), longest_text=16),
    "float8": Arrival(pa.float64(), longest_text=24),
    "bytea": Arrival(pa.binary(), "encode({0}, 'hex')"),
    "date": Arrival(pa.date32(), longest_text=13, clock="date"),
    "timestamp": Arrival(TIMESTAMP, longest_text=29, clock="time"),
    "timestamptz": Arrival(TIMESTAMP, "{0}::timestamp", 29, IN_ZONE, "instant", "{0} AT TIME ZONE 'UTC'"),
    "time": Arrival(pa.string(), longest_text=15, remark=NO_TIME),
    "timetz": Arrival(pa.string(), longest_text=24, remark=NO_TIME),
    "uuid": Arrival(pa.string(), longest_text=36),
    "text": Arrival(pa.string()),
    "name": Arrival(pa.string()),
}
_PRINTED = Arrival(pa.string(), remark="Kept as text, as PostgreSQL prints it.")
# A modifier counts the four bytes of a value's header.
_HEADER = 4


def arrival(name: str, modifier: int, money_scale: int) -> Arrival:
    size = modifier - _HEADER
    if name in ("varchar", "bpchar"):
        return Arrival(pa.string(), longest_text=size if size > 0 else None)
    if name == "numeric":
        # The scale is the low eleven bits, with a sign.
        return decimal(size >> 16, ((size & 0x7FF) ^ 0x400) - 0x400) if size > 0 else decimal(None, 0)
    if name == "money":
        return decimal(19, money_scale, "{0}::numeric")
    return _FIXED.get(name, _PRINTED)
