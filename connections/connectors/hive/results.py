"""Turns HiveServer2's pages of columns into rows of Python values."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from TCLIService import ttypes

from connections.connectors.catalog import Column

_ZONED_TIMESTAMP = 22
_MICROSECOND_TEXT = len("2000-01-01 00:00:00.000000")


def columns_of(schema: Any) -> list[Column]:
    full = [column.columnName for column in schema.columns]
    short = [name.rpartition(".")[2] for name in full]
    # The table's prefix stays only where it tells two columns apart.
    names = [name if short.count(name) == 1 else whole for name, whole in zip(short, full, strict=True)]
    return [Column(name, _type_name(column)) for name, column in zip(names, schema.columns, strict=True)]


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


def rows_of(page: Any, types: list[str]) -> Iterator[tuple[Any, ...]]:
    return zip(*map(_values, page.columns or [], types), strict=True)


def _values(column: Any, type: str) -> list[Any]:
    held = next(value for value in vars(column).values() if value is not None)
    values = held.values
    for index, byte in enumerate(held.nulls):
        if byte:
            for bit in range(8):
                if byte >> bit & 1:
                    values[index * 8 + bit] = None
    convert = _CONVERTERS.get(type)
    return [value if value is None else convert(value) for value in values] if convert else values
