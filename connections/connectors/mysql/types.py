"""Which Arrow type holds each MySQL type exactly."""

import pyarrow as pa
from pymysql.constants import FIELD_TYPE as T
from pymysql.constants import FLAG

from connections.connectors.errors import Problem
from connections.connectors.mysql.wire import Field

WIDEST_DECIMAL = 38
UNSIGNED_64 = pa.decimal128(20, 0)

# Signed, then unsigned: Hive has no unsigned types, so those take the next size up.
INTEGERS = {
    T.TINY: (pa.int8(), pa.int16()),
    T.SHORT: (pa.int16(), pa.int32()),
    T.INT24: (pa.int32(), pa.int32()),
    T.LONG: (pa.int32(), pa.int64()),
    T.LONGLONG: (pa.int64(), UNSIGNED_64),
}
_FIXED = {
    T.YEAR: pa.int16(),
    T.FLOAT: pa.float32(),
    T.DOUBLE: pa.float64(),
    T.DATE: pa.date32(),
    T.DATETIME: pa.timestamp("us"),
    T.TIMESTAMP: pa.timestamp("us"),
    T.TIME: pa.string(),
    T.JSON: pa.string(),
    T.NULL: pa.string(),
    T.GEOMETRY: pa.binary(),
}
TEXT = {T.VARCHAR, T.VAR_STRING, T.STRING, T.ENUM, T.SET, T.TINY_BLOB, T.MEDIUM_BLOB, T.LONG_BLOB, T.BLOB}
DECIMALS = {T.DECIMAL, T.NEWDECIMAL}
DATES = {T.DATE, T.DATETIME, T.TIMESTAMP}

_NAMES = {
    T.TINY: "tinyint",
    T.SHORT: "smallint",
    T.INT24: "mediumint",
    T.LONG: "int",
    T.LONGLONG: "bigint",
    T.YEAR: "year",
    T.FLOAT: "float",
    T.DOUBLE: "double",
    T.DATE: "date",
    T.DATETIME: "datetime",
    T.TIMESTAMP: "timestamp",
    T.TIME: "time",
    T.JSON: "json",
    T.NULL: "null",
    T.GEOMETRY: "geometry",
}


def arrow_type(field: Field) -> pa.DataType:
    if field.code in INTEGERS:
        return INTEGERS[field.code][field.is_unsigned]
    if field.code in _FIXED:
        return _FIXED[field.code]
    if field.code in TEXT:
        return pa.binary() if field.is_binary else pa.string()
    if field.code in DECIMALS:
        digits = precision(field)
        return pa.decimal128(digits, field.scale) if digits <= WIDEST_DECIMAL else pa.string()
    if field.code == T.BIT:
        return {1: pa.bool_(), 64: UNSIGNED_64}.get(field.length, pa.int64())
    raise Problem(
        f"Column “{field.name}” has a MySQL type that HiveHub does not know (code {field.code}). "
        "Leave it out, or convert it in a query."
    )


def precision(field: Field) -> int:
    """The declared length counts the sign and the point too."""
    return max(field.length - (not field.is_unsigned) - (field.scale > 0), field.scale, 1)


def longest_text(field: Field) -> int | None:
    """In characters. Text comes as utf8mb4, for which MySQL declares four bytes a character."""
    if field.code in TEXT:
        return None if field.is_binary else field.length // 4
    if field.code in (T.FLOAT, T.DOUBLE):
        return len("-1.2345678901234567e-308")
    if field.code in INTEGERS:
        # The declared length is only a display width, which values may exceed.
        return len(str(-(2 ** (arrow_type(field).bit_width - 1)))) if field.code != T.LONGLONG else 20
    # A decimal below one is printed with a zero that its length does not count.
    return field.length + (field.code in DECIMALS)


def select_expression(field: Field, value: str) -> str:
    # BIT comes as bytes from a table but as digits from MAX() or UNION; a number is the same from both.
    if field.code == T.BIT:
        return f"CAST({value} AS UNSIGNED)"
    if field.code == T.GEOMETRY:
        return f"ST_AsBinary({value})"
    return value


def type_name(field: Field) -> str:
    """For a query's columns, which have no declaration to show."""
    if field.code in DECIMALS:
        return f"decimal({precision(field)},{field.scale})"
    if field.code == T.BIT:
        return f"bit({field.length})"
    if field.code in TEXT:
        if field.flags & FLAG.BLOB:
            return "blob" if field.is_binary else "text"
        return f"varbinary({field.length})" if field.is_binary else f"varchar({longest_text(field)})"
    name = _NAMES.get(field.code, f"type {field.code}")
    return f"{name} unsigned" if field.is_unsigned and field.code in INTEGERS else name


def remark(field: Field) -> str:
    if field.code in DECIMALS and precision(field) > WIDEST_DECIMAL:
        return f"Kept as text: Hive's decimals stop at {WIDEST_DECIMAL} digits."
    if field.code == T.LONGLONG and field.is_unsigned:
        return "Hive has no unsigned 64-bit integer."
    return {
        T.TIME: "Kept as text: Hive has no TIME.",
        T.GEOMETRY: "Well-known binary, without the SRID.",
        T.TIMESTAMP: "As shown in the Connection's time zone.",
    }.get(field.code, "")
