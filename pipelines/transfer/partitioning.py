"""Dynamic partitions: their keys, and which rows go to which."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.catalog import Column
from connections.connectors.hive import types

MOST_PARTITIONS = 5000
# What every metastore keeps as it is: Hive cuts longer values, and others depend on its database's charset.
VALUE = re.compile(r"(?!__HIVE_DEFAULT_PARTITION__)[ -~\xa0-\xff]{0,254}[!-~\xa1-\xff]")
VALUE_RULE = "1 to 255 Latin letters, digits or signs, with no space at the end"
# How much of an ISO time each keeps.
_LENGTHS = {"year": 4, "month": 7, "day": 10, "hour": 13}
Values = tuple[str, ...]


@dataclass(frozen=True)
class DynamicKey:
    column: Column
    # The column that holds its value, or from which a unit of time is taken.
    source: str
    unit: str = ""

    def text_of(self, moment: datetime) -> str:
        text = moment.isoformat("-")[: _LENGTHS[self.unit]]
        return text.replace("-", "") if self.column.type.endswith("int") else text

    def derive(self, values: pa.Array) -> pa.Array:
        is_finer = self.unit == "hour" and pa.types.is_timestamp(values.type)
        periods = (pc.floor_temporal(values, unit="hour") if is_finer else values.cast(pa.date32())).dictionary_encode()
        texts = map(self.text_of, periods.dictionary.cast(pa.timestamp("us")).to_pylist())
        return pa.array(texts, pa.string()).cast(types.arrow_type(self.column.type)).take(periods.indices)


def partitions_in(rows: pa.Table, keys: Sequence[str]) -> list[Values]:
    return _as_text(rows.select(keys).group_by(keys, use_threads=False).aggregate([]))


def split(rows: pa.Table, keys: Sequence[str]) -> Iterator[tuple[Values, pa.RecordBatch]]:
    """Each partition's rows, without the keys."""
    codes = np.zeros(len(rows), np.int64)
    for index, key in enumerate(keys):
        encoded = rows[key].combine_chunks().dictionary_encode()
        codes = codes * len(encoded.dictionary) + encoded.indices.to_numpy()
        if index:
            codes = pa.array(codes).dictionary_encode().indices.to_numpy().astype(np.int64)
    sizes = np.bincount(codes)
    # On 16 bits the sort is by radix.
    order = np.argsort(codes.astype(np.uint16) if len(sizes) < 1 << 16 else codes, kind="stable")
    starts = sizes.cumsum() - sizes
    [ordered] = rows.drop_columns(keys).take(order).combine_chunks().to_batches()
    for values, start, size in zip(_as_text(rows.select(keys).take(order[starts])), starts, sizes, strict=True):
        yield values, ordered.slice(start, size)


def _as_text(rows: pa.Table) -> list[Values]:
    return list(zip(*(column.cast(pa.string()).to_pylist() for column in rows.columns), strict=True))
