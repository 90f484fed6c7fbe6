"""Gives values another type only where that keeps them."""

from decimal import Context, Decimal, Inexact, InvalidOperation

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.hive.types import WIDEST_DECIMAL


def convert(values: pa.Array, type: pa.DataType) -> tuple[pa.Array, pa.Array]:
    """Returns them with NULL for each that would change, and a mask of those."""
    converted = _each(values, type)
    if values.type not in (pa.string(), type) and type != pa.string():
        back = _each(converted, values.type)
        # NaN alone differs from itself.
        is_same = pc.or_(pc.equal(back, values), pc.and_(pc.not_equal(back, back), pc.not_equal(values, values)))
        converted = pc.if_else(is_same, converted, None)
    return converted, pc.and_(converted.is_null(), values.is_valid())


def can_convert(old: pa.DataType, new: pa.DataType) -> bool:
    is_same_family = pa.types.is_temporal(old) == pa.types.is_temporal(new) and pa.binary() not in (old, new)
    return old in (new, pa.string()) or is_same_family


def _each(values: pa.Array, type: pa.DataType) -> pa.Array:
    """Arrow refuses a whole array for one value, so the halves are tried apart."""
    try:
        return _cast(values, type)
    except pa.ArrowInvalid:
        half = len(values) // 2
        return pa.concat_arrays([_each(values[:half], type), _each(values[half:], type)]) if half else pa.nulls(1, type)


def _cast(values: pa.Array, type: pa.DataType) -> pa.Array:
    if values.type == type:
        return values
    if not any(map(pa.types.is_decimal, (values.type, type))) or pa.types.is_integer(type):
        return values.cast(type)
    # By way of their digits, since Arrow's direct casts round or judge by the declared width.
    if pa.bool_() in (values.type, type):
        values = values.cast(pa.int8())
    text = values.cast(pa.string())
    return as_decimal(text, type) if pa.types.is_decimal(type) else text.cast(type)


def as_decimal(text: pa.Array, type: pa.DataType) -> pa.Array:
    """Arrow silently wraps a number that passes 128 bits on its way, so only short, plain ones are left to it."""
    longest = pc.max(pc.binary_length(text)).as_py() or 0
    highest_byte = np.frombuffer(text.buffers()[2] or b"", np.uint8).max(initial=0)
    if longest + type.scale <= WIDEST_DECIMAL and highest_byte <= ord("9"):
        return text.cast(type)
    step, exactly = Decimal(1).scaleb(-type.scale), Context(type.precision, traps=[Inexact, InvalidOperation])
    try:
        return pa.array(
            [v if v is None else Decimal(v).quantize(step, context=exactly) for v in text.to_pylist()], type
        )
    except (ArithmeticError, TypeError) as error:
        raise pa.ArrowInvalid from error
