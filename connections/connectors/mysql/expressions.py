"""SQL that MySQL computes for HiveHub from a column: masks, and the text that Hive can make of the same value."""

import pyarrow as pa
from pymysql.constants import FIELD_TYPE as T
from pymysql.constants import FLAG

from connections.connectors.mysql import types
from connections.connectors.mysql.wire import Field
from connections.connectors.source import NULL_FINGERPRINT

MASKS = {
    "hash": "SHA2(CONVERT({0} USING utf8mb4), 256)",
    "blank": "IF(FALSE, {0}, NULL)",
    "last4": "CONCAT('****', IF(CHAR_LENGTH({0}) > 4, RIGHT(CONVERT({0} USING utf8mb4), 4), LEFT({0}, 0)))",
}


def as_text(value: str, field: Field, arrives_as: pa.DataType) -> str:
    """The twin of `hive.fingerprints.as_text`."""
    is_float = field.code in (T.FLOAT, T.DOUBLE)
    if pa.types.is_floating(arrives_as) or (is_float and arrives_as == pa.string()):
        return _exact_double(f"({value} + 0e0)")
    if arrives_as in (pa.string(), pa.binary()):
        if field.code in types.INTEGERS or field.code in types.DECIMALS or field.code == T.YEAR:
            return f"({value} + 0)"  # without the zeros of ZEROFILL
        return value if field.is_binary and field.code != T.JSON else f"CONVERT({value} USING utf8mb4)"
    if pa.types.is_temporal(arrives_as):
        clock = " %H:%i:%s.%f" if pa.types.is_timestamp(arrives_as) else ""
        text = f"IF(YEAR({value}) > 0, DATE_FORMAT({value}, '%Y-%m-%d{clock}'), NULL)"
        return _without_zeros(text) if clock else text
    if scale := getattr(arrives_as, "scale", 0):
        return _without_zeros(f"CAST({value} AS DECIMAL(65,{min(scale, 30)}))")
    return f"({value} + 0)" if field.code in types.INTEGERS else f"CAST({value} AS DECIMAL(65,0))"


def fingerprint(text: str) -> str:
    return f"IFNULL(CRC32({text}), {NULL_FINGERPRINT})"


def _without_zeros(text: str) -> str:
    return f"TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {text}))"


def _exact_double(value: str) -> str:
    power = f"FLOOR(LOG2(ABS({value})) + 0.3712e0)"
    whole = f"{value} * POW(2, 27 - FLOOR({power} / 2e0)) * POW(2, 27 - CEIL({power} / 2e0))"
    return f"IF({value} = 0, '0', CONCAT(CAST({whole} AS SIGNED), 'p', CAST({power} AS SIGNED)))"


def steady_text(value: str, field: Field) -> str:
    """Short text that differs between a column's values, whatever the session's time zone."""
    if field.code == T.TIMESTAMP:
        value = f"UNIX_TIMESTAMP({value})"
    elif field.code in (T.FLOAT, T.DOUBLE):
        value = f"{value} + 0e0"
    elif field.code in types.TEXT or field.code == T.JSON:
        value = f"MD5({value})" if field.is_binary else f"MD5(CONVERT({value} USING utf8mb4))"
    return value if field.flags & FLAG.NOT_NULL else f"IFNULL(CONCAT({value}), '')"
