"""Decodes DATE, DATETIME, TIMESTAMP and TIME from their packed fields."""

from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pymysql.constants import FIELD_TYPE

from connections.connectors.mysql.rows import BadValue, Rows
from connections.connectors.mysql.wire import Field

# MySQL leaves out trailing parts that are zero; `size` says how many bytes follow it.
_DATETIME = np.dtype([("size", "u1"), ("year", "<u2"), *((p, "u1") for p in ("month", "day", "h", "m", "s"))])
_TIME = np.dtype([("size", "u1"), ("negative", "u1"), ("days", "<u4"), ("h", "u1"), ("m", "u1")])
_KEEP_BY_SIZE = np.array([(1 << 8 * min(size + 1, 8)) - 1 for size in range(256)], np.uint64)
_MONTH_SLOTS = 16


@cache
def _months() -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """By year * 16 + month: the day before the month's first, and its length. Impossible months are empty."""
    firsts = np.arange("0001-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)
    eves, lengths = np.zeros((10_001, _MONTH_SLOTS), np.int32), np.zeros((10_001, _MONTH_SLOTS), np.uint8)
    eves[1:-1, 1:13] = firsts[:-1].reshape(-1, 12) - 1
    lengths[1:-1, 1:13] = np.diff(firsts).reshape(-1, 12)
    return eves.ravel(), lengths.ravel()


def _first_word(rows: Rows, layout: np.dtype[Any], trim: bool = True) -> NDArray[Any]:
    word = rows.load("<u8", rows.position)
    if rows.present is not None:
        word *= rows.present
    if trim:
        word &= _KEEP_BY_SIZE.take(word.view(np.uint8)[::8])
    return word.view(layout)


def _microseconds(rows: Rows, size: NDArray[np.uint8], full_size: int) -> NDArray[np.uint32]:
    return rows.load("<u4", rows.position + (full_size - 3)) * (size == full_size)


def decode_date(rows: Rows, field: Field) -> tuple[pa.Array, int]:
    """Returns the array, and how many all-zero dates became NULL."""
    is_date = field.code == FIELD_TYPE.DATE
    parts = _first_word(rows, _DATETIME, trim=not is_date)
    size, day = parts["size"].copy(), parts["day"].copy()
    microseconds = _microseconds(rows, size, 11) if size.max() == 11 else 0
    rows.advance(size + 1)

    zero_dates = 0
    if not size.all():
        were_present = rows.count if rows.present is None else np.count_nonzero(rows.present)
        rows.present = size != 0
        zero_dates = int(were_present - np.count_nonzero(rows.present))
    eves, lengths = _months()
    month = parts["year"].astype(np.intp) * _MONTH_SLOTS + parts["month"]
    # Day 0 wraps round to 255, so one comparison finds it too.
    impossible = day - 1 >= lengths.take(month, mode="clip")
    if rows.present is not None:
        impossible &= rows.present
    if impossible.any():
        bad = np.flatnonzero(impossible)
        dates = zip(bad.tolist(), parts[["year", "month", "day"]][bad].tolist(), strict=True)
        what = "{:04}-{:02}-{:02}, which is not a date of the calendar"
        raise BadValue({row: what.format(*numbers) for row, numbers in dates}, "string")
    days = eves.take(month, mode="clip") + day
    if is_date:
        return rows.array(pa.date32(), days), zero_dates
    seconds = (parts["h"].astype(np.int32) * 60 + parts["m"]) * 60 + parts["s"]
    instants = (days.astype(np.int64) * 86_400 + seconds) * 1_000_000 + microseconds
    return rows.array(pa.timestamp("us"), instants), zero_dates


def decode_date_as_text(rows: Rows, field: Field) -> pa.Array:
    parts = _first_word(rows, _DATETIME)
    pieces = [_digits(parts["year"], 4), "-", _digits(parts["month"], 2), "-", _digits(parts["day"], 2)]
    if field.code != FIELD_TYPE.DATE:
        pieces += [
            " ",
            *_clock(parts["h"], parts["m"], parts["s"], _microseconds(rows, parts["size"], 11), field),
        ]
    rows.advance(parts["size"] + 1)
    return _join(rows, pieces)


def decode_time(rows: Rows, field: Field) -> pa.Array:
    parts = _first_word(rows, _TIME)
    size = parts["size"]
    seconds = rows.data.take(rows.position + 8) * (size > 0)
    clock = _clock(parts["days"] * 24 + parts["h"], parts["m"], seconds, _microseconds(rows, size, 12), field)
    rows.advance(size + 1)
    return _join(rows, [pc.if_else(pa.array(parts["negative"] != 0), "-", ""), *clock])


def _clock(hours: Any, minutes: Any, seconds: Any, microseconds: Any, field: Field) -> list[Any]:
    pieces = [_digits(hours, 2), ":", _digits(minutes, 2), ":", _digits(seconds, 2)]
    if scale := min(field.scale, 6):
        pieces += [".", _digits(microseconds // 10 ** (6 - scale), scale)]
    return pieces


def _digits(numbers: NDArray[Any], width: int) -> pa.Array:
    return pc.ascii_lpad(pa.array(np.ascontiguousarray(numbers)).cast(pa.string()), width, "0")


def _join(rows: Rows, pieces: list[Any]) -> pa.Array:
    return rows.array(pa.string(), *pc.binary_join_element_wise(*pieces, "").buffers()[1:])
