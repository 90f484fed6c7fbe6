"""The keys of an upsert: which rows they replace, and which of several rows with one key is the newest."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from connections.connectors.errors import Problem
from pipelines.transfer.spool import Spool
from pipelines.transfer.window import POSITION, UNSET

MOST_KEY_BYTES = 1 << 30


def encode(rows: pa.RecordBatch, key: Sequence[str]) -> NDArray[Any]:
    """Values that numpy can sort, and that are equal only for equal keys."""
    columns = [rows[name] for name in key]
    if all(pa.types.is_integer(c.type) or pa.types.is_temporal(c.type) for c in columns):
        numbers = [c.view(pa.int32()) if c.type == pa.date32() else c for c in columns]
        words = np.column_stack([c.cast(pa.int64()).fill_null(UNSET).to_numpy() for c in numbers])
        return words[:, 0] if len(key) == 1 else words.view(f"S{8 * len(key)}")[:, 0]
    pieces = []
    for column in columns:
        value = column if column.type == pa.binary() else column.cast(pa.string()).cast(pa.binary())
        pieces += [value, pc.binary_length(value).cast(pa.string()).cast(pa.binary())]
    return pc.binary_join_element_wise(*pieces, b",").fill_null(b"").to_numpy(zero_copy_only=False).astype("S")


def _gather(batches: Iterable[pa.RecordBatch], key: Sequence[str]) -> NDArray[Any]:
    parts, rows, width = [], 0, 0
    for batch in batches:
        parts.append(part := encode(batch, key))
        if (rows := rows + len(part)) * (width := max(width, part.itemsize)) > MOST_KEY_BYTES:
            raise Problem(
                f"The keys of this upsert take over {MOST_KEY_BYTES >> 30} GB, more than a worker holds. "
                "Use replace, or upsert into a transactional table by its primary key."
            )
    return np.concatenate(parts) if parts else np.empty(0, np.int64)


class KeySet:
    def __init__(self, batches: Iterable[pa.RecordBatch], key: Sequence[str]) -> None:
        self._key, self._sorted = key, _gather(batches, key)
        self._sorted.sort()

    def has(self, rows: pa.RecordBatch) -> NDArray[np.bool_]:
        if not len(self._sorted):
            return np.zeros(len(rows), bool)
        asked = encode(rows, self._key)
        return self._sorted.take(self._sorted.searchsorted(asked), mode="clip") == asked


def newest_of_each(spool: Spool, key: Sequence[str]) -> Iterator[pa.RecordBatch]:
    keys = _gather(spool.batches(), key)
    if not len(keys):
        return
    positions = np.concatenate(list(map(_positions, spool.batches())))
    order = np.lexsort((positions, keys))
    keys, positions = keys[order], positions[order]
    is_last = np.append(keys[1:] != keys[:-1], True)
    is_tied = np.append(False, ~is_last[:-1] & (positions[1:] == positions[:-1])) & is_last
    verdicts = np.empty(len(order), np.int8)
    verdicts[order] = is_last.astype(np.int8) + is_tied
    for batch in spool.batches():
        own, verdicts = verdicts[: len(batch)], verdicts[len(batch) :]
        if len(tied := batch.filter(own == 2)):
            shown = ", ".join(f"{name} = {tied[name][0]}" for name in key)
            raise Problem(
                f"Several rows have {shown}, and no Watermark tells which is the newest. Nothing was published. "
                "Choose a “key” that is unique, or a “watermark” that orders them."
            )
        yield batch.filter(own == 1)


def _positions(batch: pa.RecordBatch) -> NDArray[np.int64]:
    has_them = POSITION in batch.schema.names
    return batch[POSITION].fill_null(UNSET).to_numpy() if has_them else np.zeros(len(batch), np.int64)
