"""Turns HiveServer2's pages of columns into rows of Python values, or into Arrow arrays."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from TCLIService import ttypes

from connections.connectors.catalog import Column
from connections.connectors.hive import types

_ZONED_TIMESTAMP = 22
_MICROSECOND_TEXT = len("2000-01-01 00:00:00.000000")


def columns_of(schema: Any, with_sizes: bool = False) -> list[Column]:
    full = [column.columnName for column in schema.columns]
    short = [name.rpartition(".")[2] for name in full]
    # The table's prefix stays only where it tells two columns apart.
    names = [name if short.count(name) == 1 else whole for name, whole in zip(short, full, strict=True)]
    return list(
        map(Column, names, (_type_name(column) + _sizes(column) * with_sizes for column in schema.columns), strict=True)
    )


def _sizes(column: Any) -> str:
    found = getattr(column.typeDesc.types[0].primitiveEntry.typeQualifiers, "qualifiers", {})
    sizes = [str(found[key].i32Value) for key in ("precision", "scale", "characterMaximumLength") if key in found]
    return f"({','.join(sizes)})" if sizes else ""


def _type_name(column: Any) -> str:
    code = column.typeDesc.types[0].primitiveEntry.type
    if code == _ZONED_TIMESTAMP:
        return "timestamp with local time zone"
    return ttypes.TTypeId._VALUES_TO_NAMES.get(code, "string").removesuffix("_TYPE").lower()


def _calendar(parse: Callable[[str], date]) -> Callable[[str], date | str]:
    """Nanoseconds, and years that Python lacks, stay text so that nothing is cut."""

    def convert(text: str) -> date | str:
        try:
            return parse(text) if len(text) <= _MICROSECOND_TEXT else text
        except ValueError:
            return text

    return convert


_CONVERTERS: dict[str, Callable[[str], Any]] = {
    "decimal": Decimal,
    "date": _calendar(date.fromisoformat),
    "timestamp": _calendar(datetime.fromisoformat),
}


def rows_of(page: Any, type_names: list[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*map(_values, page.columns or [], type_names, strict=False), strict=True)


def has_rows(page: Any) -> bool:
    return bool(page.columns and _held(page.columns[0]).values)


def arrays_of(page: Any, columns: list[Column]) -> list[pa.Array]:
    """Decimals, dates and times stay the text that Hive sent."""
    arrays = []
    for held, column in zip(map(_held, page.columns), columns, strict=True):
        type = types.arrow_type(column.type)
        is_text = not type or pa.types.is_decimal(type) or pa.types.is_temporal(type)
        nulls = np.unpackbits(np.frombuffer(held.nulls, np.uint8), count=len(held.values), bitorder="little")
        mask = nulls.view(bool) if any(held.nulls) else None
        array = pa.array(held.values, pa.string() if is_text else type, mask=mask)
        arrays.append(pc.utf8_rtrim(array, " ") if column.type.startswith("char") else array)
    return arrays


def _held(column: Any) -> Any:
    return next(value for value in vars(column).values() if value is not None)


def _values(column: Any, type: str) -> list[Any]:
    held = _held(column)
    values = held.values
    for index, byte in enumerate(held.nulls):
        if byte:
            for bit in range(8):
                if byte >> bit & 1:
                    values[index * 8 + bit] = None
    convert = _CONVERTERS.get(type)
    return [value if value is None else convert(value) for value in values] if convert else values
