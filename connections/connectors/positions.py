"""A date or time as a Watermark's position: the microseconds since 1970."""

from datetime import datetime, timedelta

from connections.connectors.errors import Problem

_EPOCH = datetime(1970, 1, 1)
DAY = 86_400_000_000


def position_at(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)


EARLIEST, LATEST = position_at(datetime.min), position_at(datetime.max)


def wall_clock(position: int) -> datetime:
    return _EPOCH + timedelta(microseconds=min(max(position, EARLIEST), LATEST))


def spelled(position: int, kind: str) -> str:
    """Of a column that has no zone."""
    if kind == "number":
        return str(position)
    return str(wall_clock(position).date() if kind == "date" else wall_clock(position))


def not_a_value(text: str, column: str, kind: str) -> Problem:
    example = {"number": "1000", "date": "2026-03-04", "time": "2026-03-04 02:00:00"}[kind]
    return Problem(f"“{text}” is no value of {column}. Set the Watermark to one like {example}.")
