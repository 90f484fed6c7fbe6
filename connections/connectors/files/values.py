"""Gives a file's values their column's type, and finds those that it would change."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Context, Decimal, Inexact, InvalidOperation
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors import casting
from connections.connectors.files import spelling
from connections.connectors.files.spelling import Habits, Unreadable

# In a column that is not text.
NO_VALUE = {"", "null", "\\n", "na", "n/a", "#n/a", "none"}
TRUTHS = {"true": True, "t": True, "yes": True, "y": True, "1": True}
TRUTHS |= {"false": False, "f": False, "no": False, "n": False, "0": False}
_EDGES = {pa.date32(): (date.min, date.max), pa.timestamp("us"): (datetime.min, datetime.max)}
SPECIAL_FLOAT = re.compile(r"(?i)[-+]?(nan|inf|infinity)")


def typed(values: pa.Array, type: pa.DataType, habits: Habits) -> tuple[pa.Array, dict[int, str]]:
    """With NULL for each that does not fit. For those, by position: why, where there is more to say."""
    if values.type != pa.string():
        converted, changed = casting.convert(values, type)
        faults = dict.fromkeys(pc.indices_nonzero(changed).to_pylist(), "")
        if not _is_within_calendar(converted):
            is_outside = pc.or_(pc.less(converted, _EDGES[type][0]), pc.greater(converted, _EDGES[type][1]))
            faults |= dict.fromkeys(pc.indices_nonzero(is_outside).to_pylist(), "")
        return converted, faults
    if type in (pa.string(), pa.binary()):
        return values.cast(type), {}
    with suppress(pa.ArrowInvalid):
        return _all_at_once(values, type, habits), {}
    return _one_by_one(values, type, habits)


def _all_at_once(values: pa.Array, type: pa.DataType, habits: Habits) -> pa.Array:
    """Only where every value is spelled as Arrow spells it."""
    is_number = not pa.types.is_temporal(type) and type != pa.bool_()
    if is_number and habits.decimal_mark != "." and not pa.types.is_integer(type):
        if pc.any(pc.match_substring(values, ".")).as_py():
            raise pa.ArrowInvalid
        values = pc.replace_substring(values, ",", ".") if habits.decimal_mark else values
    if _is_whole(type) and _has_leading_zero(values):
        raise pa.ArrowInvalid
    converted = casting.as_decimal(values, type) if pa.types.is_decimal(type) else values.cast(type)
    if pa.types.is_floating(type):
        size = pc.abs(converted)
        is_tiny = pc.any(pc.and_(pc.equal(size, 0), pc.match_substring(values, "e", ignore_case=True))).as_py()
        if is_tiny or (pc.max(size).as_py() or 0) >= _first_rounded_integer(type):
            raise pa.ArrowInvalid
    if not _is_within_calendar(converted):
        raise pa.ArrowInvalid
    return converted


def _is_whole(type: pa.DataType) -> bool:
    return pa.types.is_integer(type) or (pa.types.is_decimal(type) and not type.scale)


def _has_leading_zero(values: pa.Array) -> bool:
    offsets = np.frombuffer(values.buffers()[1], np.int32)[values.offset : values.offset + len(values) + 1]
    starts = offsets[:-1][np.diff(offsets) > 1]
    return bool(len(starts) and (np.frombuffer(values.buffers()[2], np.uint8)[starts] == ord("0")).any())


def _first_rounded_integer(type: pa.DataType) -> int:
    return 1 << (24 if type == pa.float32() else 53)


def _is_within_calendar(values: pa.Array) -> bool:
    if not pa.types.is_temporal(values.type):
        return True
    try:
        pc.min_max(values).as_py()
    except ValueError, OverflowError:
        return False
    return True


def _one_by_one(values: pa.Array, type: pa.DataType, habits: Habits) -> tuple[pa.Array, dict[int, str]]:
    encoded, read, reasons = values.dictionary_encode(), list[Any](), {}
    for index, text in enumerate(encoded.dictionary.to_pylist()):
        try:
            read.append(value_of(text, type, habits))
        except Unreadable as unreadable:
            read.append(None)
            reasons[index] = str(unreadable)
    codes = encoded.indices.fill_null(-1).to_numpy()
    faults = {int(row): reasons[codes[row]] for row in np.flatnonzero(np.isin(codes, list(reasons)))}
    return pa.array(read, type).take(encoded.indices), faults


def value_of(text: str, type: pa.DataType, habits: Habits) -> Any:
    if (text := text.strip()).lower() in NO_VALUE:
        return None
    if type == pa.bool_():
        if text.lower() not in TRUTHS:
            raise Unreadable
        return TRUTHS[text.lower()]
    if pa.types.is_temporal(type):
        return _calendar_value(spelling.moment(text, habits), type)
    if pa.types.is_floating(type) and SPECIAL_FLOAT.fullmatch(text):
        return float(text)
    return _number(spelling.number(text, habits), type)


def _calendar_value(moment: datetime, type: pa.DataType) -> date:
    if type != pa.date32():
        return moment
    if moment.time() != time.min:
        raise Unreadable("since it has a time of day. Make the column a timestamp")
    return moment.date()


def _number(digits: str, type: pa.DataType) -> Decimal | int | float:
    exact = Decimal(digits)
    if pa.types.is_floating(type):
        with np.errstate(over="ignore"):
            near = float(np.float32(digits)) if type == pa.float32() else float(digits)
        is_rounded_id = digits.lstrip("-").isdigit() and near != exact
        if is_rounded_id or abs(near) == float("inf") or (exact and not near):
            raise Unreadable("since digits would be lost. Make the column a string or a decimal")
        return near
    if _is_whole(type) and re.match(r"0\d", digits):
        raise Unreadable(
            "since its leading zeros would be lost. Make the column a string, and “cast” it if they may go"
        )
    precision, scale = (type.precision, type.scale) if pa.types.is_decimal(type) else (19, 0)
    try:
        exact = exact.quantize(Decimal(1).scaleb(-scale), context=Context(precision, traps=[Inexact, InvalidOperation]))
    except ArithmeticError:
        raise Unreadable from None
    if pa.types.is_decimal(type):
        return exact
    if not -(limit := 1 << type.bit_width - 1) <= exact < limit:
        raise Unreadable
    return int(exact)
