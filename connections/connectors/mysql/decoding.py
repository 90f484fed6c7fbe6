"""Turns a block of MySQL rows into Arrow arrays."""

from collections import Counter

import numpy as np
import pyarrow as pa
from pymysql.constants import FIELD_TYPE as T

from connections.connectors.errors import Problem, Transient
from connections.connectors.mysql import temporal, types
from connections.connectors.mysql.decimals import decode_decimal
from connections.connectors.mysql.rows import BadValue, Rows
from connections.connectors.mysql.wire import Block, Field
from connections.connectors.source import BadRow

_INTEGER_BYTES = {T.TINY: 1, T.SHORT: 2, T.YEAR: 2, T.INT24: 4, T.LONG: 4, T.LONGLONG: 8}
_FLOATS = {T.FLOAT: "<f4", T.DOUBLE: "<f8"}


class Decoder:
    """`key` names the columns that identify a row in an error."""

    def __init__(
        self, fields: list[Field], schema: pa.Schema, key: list[str], on_bad_row: BadRow | None = None
    ) -> None:
        self.zero_dates: Counter[str] = Counter()
        self._fields, self._schema, self._key, self._on_bad_row = fields, schema, key, on_bad_row
        self._types = schema.types
        self._rows_before = 0

    def decode(self, block: Block) -> pa.RecordBatch:
        if not len(block.starts):
            return pa.RecordBatch.from_pylist([], self._schema)
        rows = Rows(block, len(self._fields))
        arrays, zero_dates = [], self.zero_dates.copy()
        for index, (field, wanted) in enumerate(zip(self._fields, self._types, strict=True)):
            rows.enter_column(index)
            try:
                arrays.append(self._column(rows, field, wanted))
            except BadValue as bad:
                self._set_aside(block, field, bad)
                self.zero_dates = zero_dates
                rest = (np.delete(edges, list(bad.what)) for edges in (block.starts, block.ends))
                return self.decode(Block(block.data, *rest))
            except pa.ArrowInvalid as error:
                raise Problem(
                    f"Column “{field.name}” holds a value that does not fit its declared type. "
                    "Give it a wider type with CAST in the query.",
                    error,
                ) from None
        if not np.array_equal(rows.position, block.ends):
            raise Transient("MySQL's rows did not match their declared columns. Try again.")
        self._rows_before += rows.count
        return pa.RecordBatch.from_arrays(arrays, schema=self._schema)

    def _column(self, rows: Rows, field: Field, wanted: pa.DataType) -> pa.Array:
        if field.code in _INTEGER_BYTES or field.code in _FLOATS:
            dtype = _FLOATS.get(field.code) or f"<{'u' if field.is_unsigned else 'i'}{_INTEGER_BYTES[field.code]}"
            values = rows.load(dtype, rows.position)
            rows.advance(values.itemsize)
            array = rows.array(pa.from_numpy_dtype(values.dtype), values)
            return array if array.type == wanted else array.cast(wanted)
        if field.code in types.DATES and wanted == pa.string():
            return temporal.decode_date_as_text(rows, field)
        if field.code in types.DATES:
            array, zero_dates = temporal.decode_date(rows, field)
            self.zero_dates[field.name] += zero_dates
            return array
        if field.code == T.TIME:
            return temporal.decode_time(rows, field)
        if pa.types.is_decimal(wanted):
            return decode_decimal(rows, wanted)
        array = rows.slices(*rows.spans())
        return array if wanted == pa.binary() else _as_text(array)

    def _set_aside(self, block: Block, field: Field, bad: BadValue) -> None:
        rows = list(bad.what)
        lenient = Decoder(self._fields, display_schema(self._fields, keep_bytes=True), [])
        found = lenient.decode(Block(block.data, block.starts[rows], block.ends[rows])).to_pylist()
        for row, values in zip(rows, found, strict=True):
            shown = {k: v.decode(errors="backslashreplace") if isinstance(v, bytes) else v for k, v in values.items()}
            if not self._on_bad_row:
                raise Problem(
                    f"Column “{field.name}” holds {bad.what[row]}, {self._locate(shown, row)}. Correct the row in "
                    f"MySQL, or copy the column as it is with “cast: {{{field.name}: {bad.cast}}}”."
                ) from None
            self._on_bad_row(f"Column “{field.name}” holds {bad.what[row]}", shown)

    def _locate(self, values: dict[str, object], row: int) -> str:
        if not self._key or not set(self._key) <= set(values):
            return f"in row {self._rows_before + row + 1:,} of the result"
        return "in the row with " + ", ".join(f"{name} = {values[name]}" for name in self._key)


def display_schema(fields: list[Field], keep_bytes: bool = False) -> pa.Schema:
    """Types that show every value as MySQL holds it, impossible dates too."""

    def display_type(field: Field) -> pa.DataType:
        if field.code in types.DATES:
            return pa.string()
        if field.code == T.BIT or (keep_bytes and field.code in types.TEXT):
            return pa.binary()
        return types.arrow_type(field)

    return pa.schema([(field.name, display_type(field)) for field in fields])


def _as_text(array: pa.Array) -> pa.Array:
    content = np.frombuffer(array.buffers()[2], np.uint8)
    # Arrow validates value by value; one pass over the bytes settles the usual case of plain ASCII.
    if content.max(initial=0) < 0x80:
        return array.view(pa.string())
    try:
        return array.cast(pa.string())
    except pa.ArrowInvalid:
        values = (value or b"" for value in array.to_pylist())
        bad = (row for row, value in enumerate(values) if value.decode(errors="ignore").encode() != value)
        raise BadValue(dict.fromkeys(bad, "bytes that are not valid text"), "binary") from None
