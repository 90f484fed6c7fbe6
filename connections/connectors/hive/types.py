"""Hive's types beside Arrow's, and which of them can hold all the values of another."""

import re

import pyarrow as pa

from connections.connectors.catalog import Column

WIDEST_DECIMAL = 38
_PLAIN = {
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "string": pa.string(),
    "binary": pa.binary(),
}
_NAMES = {type: name for name, type in _PLAIN.items()}
_INTEGER_DIGITS = {pa.bool_(): 1, pa.int8(): 3, pa.int16(): 5, pa.int32(): 10, pa.int64(): 19}


def hive_type(type: pa.DataType) -> str:
    return f"decimal({type.precision},{type.scale})" if pa.types.is_decimal(type) else _NAMES[type]


def hive_columns(schema: pa.Schema) -> list[Column]:
    return [Column(field.name, hive_type(field.type)) for field in schema]


def arrow_type(name: str) -> pa.DataType | None:
    """None for a type that no source yields, such as an array."""
    if decimal := re.fullmatch(r"decimal\((\d+), ?(\d+)\)", name):
        return pa.decimal128(int(decimal[1]), int(decimal[2]))
    return pa.string() if longest_text(name) else _PLAIN.get(name)


def longest_text(name: str) -> int | None:
    limited = re.fullmatch(r"(?:var)?char\((\d+)\)", name)
    return int(limited[1]) if limited else None


def _digits(type: pa.DataType) -> tuple[int, int] | None:
    """Before and after the point."""
    if pa.types.is_decimal(type):
        return type.precision - type.scale, type.scale
    return (_INTEGER_DIGITS[type], 0) if type in _INTEGER_DIGITS else None


def holds(wide: pa.DataType, narrow: pa.DataType) -> bool:
    if wide == narrow or (narrow, wide) in ((pa.date32(), pa.timestamp("us")), (pa.string(), pa.binary())):
        return True
    if pa.types.is_floating(wide):
        return (narrow in _INTEGER_DIGITS or narrow == pa.float32()) and narrow.bit_width < wide.bit_width
    ours, theirs = _digits(wide), _digits(narrow)
    if not ours or not theirs or (narrow == pa.bool_() and wide not in _INTEGER_DIGITS):
        return False
    if wide in _INTEGER_DIGITS:
        # An integer type reaches only part of the numbers with its count of digits.
        return theirs[0] < ours[0] and not theirs[1]
    return theirs[0] <= ours[0] and theirs[1] <= ours[1]


def widened(old: pa.DataType, new: pa.DataType) -> pa.DataType | None:
    """A type that holds both, and under which Hive still reads the files of the old one."""
    if (old, new) == (pa.float32(), pa.float64()) or (pa.types.is_integer(old) and pa.types.is_integer(new)):
        return new if holds(new, old) else old
    ours, theirs = _digits(old), _digits(new)
    if not ours or not theirs or pa.bool_() in (old, new):
        return None
    whole, scale = map(max, ours, theirs, strict=True)
    return pa.decimal128(whole + scale, scale) if whole + scale <= WIDEST_DECIMAL else None


def holds_text(type: str, text: str) -> bool:
    """Whether a column of the type holds the value that the text spells. Hive would wrap or cut it silently."""
    try:
        pa.scalar(text).cast(arrow_type(type) or pa.string())
    except pa.ArrowInvalid:
        return False
    return len(text) <= (longest_text(type) or len(text))
