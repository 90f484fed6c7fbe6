"""Gives values another type only where that keeps them."""

import pyarrow as pa
import pyarrow.compute as pc


def convert(values: pa.Array, type: pa.DataType) -> tuple[pa.Array, pa.Array]:
    """Returns them with NULL for each that would change, and a mask of those."""
    converted = _each(values, type)
    if values.type != pa.string() and type != pa.string():
        converted = pc.if_else(pc.equal(_each(converted, values.type), values), converted, None)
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
    return values.cast(pa.string()).cast(type)
