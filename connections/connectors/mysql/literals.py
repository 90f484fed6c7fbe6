"""Writes columns of Hive's values as the rows of an INSERT, after checking that MySQL will keep each as it is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pymysql.constants import FIELD_TYPE as T

from connections.connectors.casting import can_convert, convert
from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.hive import types as hive_types
from connections.connectors.mysql import types
from connections.connectors.mysql.wire import Field

STATEMENT_BYTES = 1 << 20
_NOT_FIXED = 31


@dataclass(frozen=True)
class Slot:
    """A column of Hive's, and the column of MySQL's that takes it."""

    source: Column
    target: Column
    field: Field

    def __post_init__(self) -> None:
        if self._is_checked and not can_convert(self._given, self._wanted):
            raise Problem(
                f"Column “{self.target.name}” is {self.target.type} in MySQL, which takes no {self.source.type}. "
                "Convert it in a query, or change the column."
            )

    @property
    def _given(self) -> pa.DataType:
        return hive_types.arrow_type(self.source.type) or pa.string()

    @property
    def _wanted(self) -> pa.DataType:
        return types.arrow_type(self.field)

    @property
    def _is_checked(self) -> bool:
        return self._wanted not in (pa.string(), pa.binary()) and not hive_types.holds(self._wanted, self._given)

    def changed(self, values: pa.Array) -> Iterator[pa.Array]:
        """Masks of the values that MySQL would round, trim or refuse, many of them without a word."""
        field = self.field
        if pa.types.is_floating(values.type):
            yield pc.invert(pc.is_finite(values))
            if field.code in (T.FLOAT, T.DOUBLE) and field.scale < _NOT_FIXED:
                yield pc.not_equal(pc.round(values, field.scale), values)
        if self._is_checked:
            typed, unreadable = convert(values, self._given)
            yield from (unreadable, convert(typed, self._wanted)[1])
        if field.code == T.YEAR:
            yield pc.match_substring_regex(values.cast(pa.string()), r"^[1-9]\d?$")
        if values.type == pa.string() and field.code in (T.DATETIME, T.TIMESTAMP, T.TIME):
            yield pc.match_substring_regex(values, rf"\.\d{{{min(field.scale, 6)}}}0*[1-9]")
        if values.type == pa.string() and field.code == T.TIME:
            yield pc.invert(pc.match_substring_regex(values, r"^-?\d+:\d\d:\d\d(\.\d+)?$"))
        if values.type == pa.string() and re.match(r"char|enum|set", self.target.type):
            yield pc.ends_with(values, " ")

    def literal(self, values: pa.Array) -> tuple[str, pa.Array, str]:
        """The text of each value, and what goes before and after it."""
        if values.type == pa.binary():
            digits = pa.array([value if value is None else value.hex() for value in values.to_pylist()], pa.string())
            return ("ST_GeomFromWKB(x'", digits, "')") if self.field.code == T.GEOMETRY else ("x'", digits, "'")
        is_for_text = self._wanted in (pa.string(), pa.binary())
        if self.field.code == T.BIT:
            return "", values.cast(self._given).cast(self._wanted).cast(pa.string()), ""
        if values.type != pa.string():
            exact = values.cast(pa.float64()) if values.type == pa.float32() and not is_for_text else values
            return "'" * is_for_text, exact.cast(pa.string()), "'" * is_for_text
        if self._given == pa.string() and re.search(rb"['\\]", values.buffers()[2] or b""):
            values = pc.replace_substring(pc.replace_substring(values, "\\", "\\\\"), "'", "''")
        return "'", values, "'"


def rows_of(slots: Sequence[Slot], arrays: Sequence[pa.Array]) -> Iterator[tuple[int, bytes]]:
    """Lists of rows, each short enough for a statement, with how many it holds."""
    pieces: list[str | pa.Array] = []
    between = "("
    for slot, values in zip(slots, arrays, strict=True):
        for mask in slot.changed(values):
            if mask.true_count:
                raise Problem(
                    f"Column “{slot.source.name}” holds “{str(values.filter(mask)[0])[:200]}”, which MySQL's "
                    f"{slot.target.type} would not keep as it is. Nothing was changed. Change the column's type in "
                    "MySQL, or the value in a query."
                )
        before, texts, after = slot.literal(values)
        if texts.null_count:
            before, texts, after = "", pc.binary_join_element_wise(before, texts, after, "").fill_null("NULL"), ""
        pieces += [between + before, texts]
        between = after + ","
    rows = pc.binary_join_element_wise(*pieces, between[:-1] + "),", "")
    ends, content = np.frombuffer(rows.buffers()[1], np.int32)[: len(rows) + 1], rows.buffers()[2]
    first = 0
    while first < len(rows):
        last = max(int(ends.searchsorted(ends[first] + STATEMENT_BYTES, "right")) - 1, first + 1)
        yield last - first, content[int(ends[first]) : int(ends[last]) - 1].to_pybytes()
        first = last
