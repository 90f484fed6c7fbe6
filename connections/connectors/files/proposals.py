"""Proposes a type for a column of text: the plainest that loses nothing of the values seen."""

import re
from decimal import Decimal

import pyarrow as pa

from connections.connectors.files import spelling
from connections.connectors.files.spelling import Habits, Unreadable
from connections.connectors.files.values import NO_VALUE, SPECIAL_FLOAT
from connections.connectors.hive.types import WIDEST_DECIMAL

# Room for greater values than those seen.
SPARE_DIGITS = 4
USUAL_PRECISION = 18
# With more decimals than this, the digits are those of a printed double.
MOST_DECIMALS = 9
# A double keeps so many.
EXACT_DIGITS = 15
FEWEST_TELLING_VALUES, TRIED_ROWS = 2, 100
_JUST_TEXT = pa.string(), ""
_ALIKE = str.maketrans("0123456789", "9" * 10)
_CODE = re.compile(r"\+|0\d|\d+[eE]\d+$|\d{1,3}( \d{3})+$")


def distinct(values: pa.Array) -> list[str]:
    texts = map(str.strip, values.unique().drop_null().to_pylist())
    return [text for text in texts if text.lower() not in NO_VALUE]


def propose(column: pa.Array, habits: Habits, may_be_number: bool) -> tuple[pa.DataType, str]:
    """With what a person should know about the choice."""

    def fitting(values: list[str]) -> tuple[pa.DataType, str]:
        return _fitting(values, habits, may_be_number)

    if (found := fitting(_one_of_each_shape(column))) != _JUST_TEXT:
        return found
    some = distinct(column[:TRIED_ROWS])
    odd = [value for value in some if fitting([value]) == _JUST_TEXT]
    if len(odd) > len(some) / 2 or len(some) - len(odd) < FEWEST_TELLING_VALUES:
        return _JUST_TEXT
    # A row of units or of totals must be named as a bad row, and not make text of its columns.
    for rest in (column[1:], column[:-1]):
        if (found := fitting(_one_of_each_shape(rest)))[0] != pa.string():
            return found
    return pa.string(), f"Kept as text, because of values such as “{odd[0][:40]}”." if odd else ""


def _one_of_each_shape(column: pa.Array) -> list[str]:
    """Short values that differ only in their digits, and not in a leading zero, take the same types."""
    shapes = {
        (value[0] == "0", value.translate(_ALIKE)) if len(value) <= EXACT_DIGITS or ":" in value else value: value
        for value in distinct(column)
    }
    return list(shapes.values())


def _fitting(values: list[str], habits: Habits, may_be_number: bool) -> tuple[pa.DataType, str]:
    if not values:
        return pa.string(), "No value was seen."
    if all(value.lower() in ("true", "false") for value in values) and may_be_number:
        return pa.bool_(), ""
    doubt = ""
    for attempt in (_number, _moment) if may_be_number else (_moment,):
        try:
            return attempt(values, habits)
        except Unreadable as unreadable:
            doubt = doubt or str(unreadable)
    return pa.string(), doubt and f"Kept as text, {doubt}."


def _number(values: list[str], habits: Habits) -> tuple[pa.DataType, str]:
    finite = [value for value in values if not SPECIAL_FLOAT.fullmatch(value)]
    numbers = [spelling.number(value, habits) for value in finite]
    if not numbers:
        raise Unreadable
    if any(map(_CODE.match, finite)):
        return pa.string(), "Kept as text, since these look like codes."
    parts = [number.lstrip("-").partition(".") for number in numbers]
    whole, scale = (max(len(part[side]) for part in parts) for side in (0, 2))
    is_plain = len(finite) == len(values) and not any("e" in number.lower() for number in numbers)
    if is_plain and not scale:
        is_small = whole < 19 or all(abs(Decimal(number)) < 1 << 63 for number in numbers)
        return (pa.int64(), "") if is_small else (pa.string(), "Kept as text, since these are too long for a bigint.")
    if (not is_plain or scale > MOST_DECIMALS) and all(Decimal(repr(float(n))) == Decimal(n) for n in numbers):
        return pa.float64(), ""
    if not is_plain or whole + scale > WIDEST_DECIMAL:
        return pa.string(), "Kept as text, since a double would lose digits."
    return pa.decimal128(
        USUAL_PRECISION if whole + scale + SPARE_DIGITS <= USUAL_PRECISION else WIDEST_DECIMAL, scale
    ), ""


def _moment(values: list[str], habits: Habits) -> tuple[pa.DataType, str]:
    for value in values:
        spelling.moment(value, habits)
    if not any(":" in value for value in values):
        return pa.date32(), ""
    return pa.timestamp("us"), "Times with an offset arrive in UTC." * any(map(spelling.names_offset, values))
