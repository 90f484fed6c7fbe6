"""Parquet files, with their types as Hive can hold them."""

import base64
import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from connections.connectors.errors import Problem
from connections.connectors.files.options import FileOptions, folded, split_name
from connections.connectors.files.pieces import Parsing, Piece, check_names
from connections.connectors.files.stored import BLOCK_BYTES, StoredFile
from connections.connectors.hive.types import WIDEST_DECIMAL

MOST_BATCH_ROWS = 16_384
BUFFER_BYTES = 1 << 20
_WIDER = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.float16(): pa.float32()}
_WIDER |= {pa.uint64(): pa.decimal128(20, 0)}


class ParquetReader:
    unit = "row"
    is_sparse = False
    delimiter = ","
    remark = ""

    def __init__(self, file: StoredFile, options: FileOptions) -> None:
        self._file = file
        self.names: list[str] | None = None
        self.types: dict[str, tuple[str, Any]] = {}
        if split_name(file.path)[2] and split_name(file.path)[1] in ("parquet", "parq"):
            raise Problem(f"{file.path} is Parquet packed once more, which cannot be read in parts. Unpack it.")
        if file.entry.size:
            with self._open("us") as parquet:
                self.names = [name.strip() for name in parquet.schema_arrow.names]
                self.types = {folded(f.name): (str(f.type), _arriving(f.type)) for f in parquet.schema_arrow}
            check_names(file.path, self.names)

    @contextmanager
    def _open(self, int96_unit: str) -> Iterator[pq.ParquetFile]:
        with self._file.storage.open(self._file.path) as stored:
            try:
                yield pq.ParquetFile(
                    stored,
                    buffer_size=BUFFER_BYTES,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit=int96_unit,
                    page_checksum_verification=True,
                )
            except (pa.ArrowException, OSError) as error:
                raise Problem(
                    f"{self._file.path} is damaged, cut short or not Parquet. Store it again.", error
                ) from None

    def pieces(self) -> Generator[Parsing]:
        with self._open("us") as parquet, self._open("ns") as finer:
            groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
            row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
            size, first = min(MOST_BATCH_ROWS, BLOCK_BYTES // (row_bytes + 1) + 1), 1
            # As nanoseconds INT96 wraps outside 1677 to 2262, and as microseconds it is cut, so it is read as both.
            old = [
                c.path for c in parquet.schema if c.physical_type == "INT96" and c.path in parquet.schema_arrow.names
            ]
            nanoseconds = finer.iter_batches(size, columns=old, use_threads=False) if old else repeat(None)
            for batch, fine in zip(parquet.iter_batches(size, use_threads=False), nanoseconds, strict=False):
                yield partial(_piece, batch, fine, first)
                first += len(batch)


def _piece(batch: pa.RecordBatch, nanoseconds: pa.RecordBatch | None, first: int) -> Piece:
    columns = {name: _plain(batch[name]) for name in batch.schema.names}
    for name in nanoseconds.schema.names if nanoseconds else []:
        assert nanoseconds
        beyond = pc.subtract(nanoseconds[name].cast(pa.int64()), pc.multiply(batch[name].cast(pa.int64()), 1000))
        if pc.any(pc.not_equal(beyond, 0)).as_py():
            digits = pc.utf8_lpad(beyond.cast(pa.string()), 3, "0")
            columns[name] = pc.binary_join_element_wise(batch[name].cast(pa.string()), digits, "")
    return Piece({folded(name): values for name, values in columns.items()}, np.arange(first, first + len(batch)))


def _arriving(type: pa.DataType) -> pa.DataType:
    types = pa.types
    if types.is_dictionary(type):
        return _arriving(type.value_type)
    if types.is_timestamp(type):
        return pa.timestamp("us")
    if types.is_date(type):
        return pa.date32()
    if types.is_decimal(type) and 0 <= type.scale <= type.precision <= WIDEST_DECIMAL:
        return pa.decimal128(type.precision, type.scale)
    if types.is_integer(type) or types.is_floating(type) or types.is_boolean(type):
        return _WIDER.get(type, type)
    is_bytes = type in (pa.binary(), pa.large_binary(), pa.binary_view()) or types.is_fixed_size_binary(type)
    return pa.binary() if is_bytes else pa.string()


def _plain(values: pa.Array) -> pa.Array:
    """In the type that it arrives in, or else as text that keeps all of it."""
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    if values.type == pa.uuid() or pa.types.is_nested(values.type):
        spell = _as_json if pa.types.is_nested(values.type) else str
        return pa.array([value if value is None else spell(value) for value in _exactly(values)], pa.string())
    values = values.storage if isinstance(values, pa.ExtensionArray) else values
    if pa.types.is_timestamp(values.type):
        # An instant arrives in UTC.
        values = values.cast(pa.timestamp(values.type.unit))
    try:
        return values.cast(_arriving(values.type))
    except pa.ArrowInvalid:
        return values.cast(pa.string())


def _exactly(values: pa.Array) -> list[Any]:
    """Python's times end at microseconds, so those inside a nested value become text first."""

    def spelled(type: pa.DataType) -> pa.DataType:
        if pa.types.is_struct(type):
            return pa.struct([field.with_type(spelled(field.type)) for field in type])
        if pa.types.is_map(type):
            return pa.map_(spelled(type.key_type), spelled(type.item_type))
        if pa.types.is_nested(type):
            return pa.large_list(spelled(type.value_type))
        return pa.string() if pa.types.is_temporal(type) else type

    return values.cast(spelled(values.type)).to_pylist(maps_as_pydicts="strict")


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_json(str(key))}:{_as_json(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_json, value))}]"
    if isinstance(value, Decimal):
        return f"{value:f}"
    return json.dumps(
        base64.b64encode(value).decode() if isinstance(value, bytes) else value, ensure_ascii=False, default=str
    )
