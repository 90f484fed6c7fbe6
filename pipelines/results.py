"""What a Step leaves for later Steps, stored as JSON that keeps decimals, dates and bytes exact."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from connections.connectors.catalog import Result
from connections.connectors.errors import Problem
from connections.connectors.scripts import Limit

LIMIT = Limit(rows=100_000, bytes=16 << 20)
_TAG = "$type"
_PARSERS: dict[str, Callable[[str], Any]] = {
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "bytes": bytes.fromhex,
}


class Row(tuple[Any, ...]):
    """Read by position or by column name."""

    positions: Mapping[str, int]

    def __new__(cls, cells: Iterable[Any], positions: Mapping[str, int]) -> Row:
        row = super().__new__(cls, cells)
        row.positions = positions
        return row

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self.positions[key.lower()] if isinstance(key, str) else key)


@dataclass
class StepResult:
    value: Any = None
    columns: list[str] = field(default_factory=list)
    rows: Sequence[Sequence[Any]] = ()


def keep(result: Result) -> StepResult:
    """The whole result or a Problem, never a part of it."""
    if result.is_cut:
        raise _too_large()
    rows = list(result.rows)
    return StepResult(rows[0][0] if rows else None, [column.name for column in result.columns], rows)


def is_true(value: Any) -> bool:
    return bool(value) and (not isinstance(value, str) or value.strip().lower() not in ("0", "false"))


def _too_large() -> Problem:
    return Problem(
        f"The result is over {LIMIT.rows:,} rows or {LIMIT.bytes >> 20} MB, more than a Step may keep. "
        "Select less, or write the rows to a table."
    )


def pack(value: Any) -> str:
    try:
        packed = json.dumps(_with_tagged_rows(value), default=_tagged, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Problem("A Step's value must be made of text, numbers, dates, lists and maps.", error) from None
    if len(packed) > 3 * LIMIT.bytes:
        raise _too_large()
    return packed


def _with_tagged_rows(value: Any) -> Any:
    if isinstance(value, Row):
        return {_TAG: "Row", "cells": list(value), "positions": value.positions}
    if isinstance(value, dict):
        return {key: _with_tagged_rows(item) for key, item in value.items()}
    return list(map(_with_tagged_rows, value)) if isinstance(value, list) else value


def _tagged(value: Any) -> dict[str, str]:
    for kind in (Decimal, datetime, date, bytes):
        if isinstance(value, kind):
            return {_TAG: kind.__name__, "text": value.hex() if isinstance(value, bytes) else str(value)}
    raise TypeError(f"It holds a {type(value).__name__}.")


def _untagged(found: dict[str, Any]) -> Any:
    if found.get(_TAG) == "Row":
        return Row(found["cells"], found["positions"])
    return _PARSERS[found[_TAG]](found["text"]) if found.get(_TAG) in _PARSERS else found


_DECODER = json.JSONDecoder(object_hook=_untagged)


def unpack(packed: str) -> Any:
    return _DECODER.decode(packed)


def unpack_value(start: str) -> Any:
    """From the start of a packed result. Raises ValueError if that ends within the value."""
    value, end = _DECODER.raw_decode(start, 1)
    if not start.startswith(",", end):
        raise ValueError("The value may go on.")
    return value


def pack_result(result: StepResult) -> str:
    return pack([result.value, result.columns, tuple(result.rows)])


@lru_cache(maxsize=4)
def unpack_result(packed: str) -> StepResult:
    value, columns, rows = unpack(packed) if packed else (None, [], [])
    positions = {name.lower(): index for index, name in enumerate(columns)}
    return StepResult(value, columns, [Row(row, positions) for row in rows])


def as_text(value: Any) -> str:
    """How a cell is written wherever it is shown as text."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return f"{value:f}"
    return f"0x{value.hex()}" if isinstance(value, bytes) else str(value)


def as_json(value: Any) -> Any:
    """What JSON has no exact form for becomes text."""
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:
        return int(value)
    is_exact = isinstance(value, str | int | None) or (isinstance(value, float) and math.isfinite(value))
    return value if is_exact else as_text(value)
