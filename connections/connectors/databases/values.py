"""Turns the Python values that a driver gives into text or bytes."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from types import NoneType
from typing import Any
from uuid import UUID

import pyarrow as pa


class Unspellable(Exception):
    """A value that has no one exact text."""


def as_sent(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {NoneType}
    try:
        if kinds <= {str}:
            return pa.array(values, pa.string())
        if kinds == {int}:
            return pa.array(values, pa.int64()).cast(pa.string())
    except UnicodeEncodeError, OverflowError:
        pass
    spelled = pa.array([None if value is None else _spelled(value) for value in values], pa.binary())
    return spelled if kinds & {str, bytes, bytearray, memoryview} else spelled.view(pa.string())


def _spelled(value: Any) -> bytes:
    match value:
        case Decimal():
            return f"{value:f}".encode()
        case datetime():
            return (value.astimezone(UTC) if value.tzinfo else value).isoformat(" ").encode()
        case bool():
            return b"true" if value else b"false"
        case int() | float() | date() | time() | UUID():
            return str(value).encode()
        case bytes() | bytearray() | memoryview():
            return bytes(value)
        case str():
            try:
                return value.encode(errors="surrogateescape")
            except UnicodeEncodeError:
                raise Unspellable("half of a UTF-16 pair") from None
    raise Unspellable(f"a {type(value).__name__}")
