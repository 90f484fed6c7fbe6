"""Parquet files, with their types as Hive can hold them."""

import base64
import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from connections.connectors.errors import Problem
from connections.connectors.files.options import FileOptions, folded, split_name
from connections.connectors.files.pieces import Parsing, Piece, check_names
from connections.connectors.files.stored import BLOCK_BYTES, LONGEST_ROW, StoredFile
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
            with self._open() as parquet:
                self._survey(parquet)
                self.names = [name.strip() for name in parquet.schema_arrow.names]
                self.types = {folded(f.name): (str(f.type), _arriving(f.type)) for f in parquet.schema_arrow}
            check_names(file.path, self.names)

    @contextmanager
    def _open(self, int96_unit: str = "us", **more: Any) -> Iterator[pq.ParquetFile]:
        with self._file.storage.open(self._file.path) as stored:
            try:
                yield pq.ParquetFile(
                    stored,
                    buffer_size=BUFFER_BYTES,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit=int96_unit,
                    page_checksum_verification=True,
                    **more,
                )
            except (pa.ArrowException, OSError) as error:
                path = self._file.path
                raise Problem(f"{path} is damaged, cut short or not Parquet. Store it again.", error) from None

    def _survey(self, parquet: pq.ParquetFile) -> None:
        groups = [group for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)) if group.num_rows]
        row_bytes = max((group.total_byte_size // group.num_rows for group in groups), default=0)
        if row_bytes > LONGEST_ROW:
            raise Problem(f"The rows of {self._file.path} are over {LONGEST_ROW >> 20} MB, which is the limit.")
        self._batch_rows = min(MOST_BATCH_ROWS, BLOCK_BYTES // (row_bytes + 1) + 1)
        plain = {index: column for index, column in enumerate(parquet.schema) if column.path == column.name}
        self._int96 = [column.name for column in plain.values() if column.physical_type == "INT96"]
        # A long text that repeats takes no room in the file, so it is spelled out a few rows at a time.
        self._repetitive = [
            column.name
            for index, column in plain.items()
            if column.physical_type == "BYTE_ARRAY" and any(_is_repetitive(group.column(index)) for group in groups)
        ]

    def pieces(self) -> Generator[Parsing]:
        size, first = self._batch_rows, 1
        with self._open(read_dictionary=self._repetitive) as parquet, self._open("ns") as finer:
            # As nanoseconds INT96 wraps outside 1677 to 2262, and as microseconds it is cut, so it is read as both.
            nanoseconds = finer.iter_batches(size, columns=self._int96, use_threads=False)
            for batch in parquet.iter_batches(size, use_threads=False):
                batch = _with_nanoseconds(batch, next(nanoseconds)) if self._int96 else batch
                step = max(len(batch) * 4 * BLOCK_BYTES // (_spelled_out_bytes(batch) + 1), 1)
                for start in range(0, len(batch), step):
                    yield partial(self._piece, batch[start : start + step], first + start)
                first += len(batch)

    def _piece(self, batch: pa.RecordBatch, first: int) -> Piece:
        columns = dict(zip(map(folded, batch.schema.names), batch.columns, strict=True))
        return Piece(columns, np.arange(first, first + len(batch)), prepare=_plain)


def _is_repetitive(chunk: pq.ColumnChunkMetaData) -> bool:
    return chunk.has_dictionary_page and chunk.total_uncompressed_size < 4 * chunk.num_values + BUFFER_BYTES * 2


def _spelled_out_bytes(batch: pa.RecordBatch) -> int:
    texts = (values for values in batch.columns if isinstance(values, pa.DictionaryArray))
    return sum(pc.sum(pc.binary_length(t.dictionary).take(t.indices), min_count=0).as_py() for t in texts)


def _with_nanoseconds(batch: pa.RecordBatch, finer: pa.RecordBatch) -> pa.RecordBatch:
    """A column that has any becomes text."""
    for name in finer.schema.names:
        beyond = pc.subtract(finer[name].cast(pa.int64()), pc.multiply(batch[name].cast(pa.int64()), 1000))
        if pc.any(pc.not_equal(beyond, 0)).as_py():
            digits = pc.utf8_lpad(beyond.cast(pa.string()), 3, "0")
            text = pc.binary_join_element_wise(batch[name].cast(pa.string()), digits, "")
            batch = batch.set_column(batch.schema.get_field_index(name), name, text)
    return batch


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
