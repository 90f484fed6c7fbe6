"""A cursor that moves through every row of a block at once, one column at a time."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from connections.connectors.mysql.wire import Block

Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]

# A length's first byte, and how many bytes of length follow it.
_LONG_LENGTHS = ((0xFC, 2), (0xFD, 3), (0xFE, 8))
_RESERVED_NULL_BITS = 2


class BadValue(Exception):
    def __init__(self, what: dict[int, str], cast: str) -> None:
        """`what` says, by row, what each bad value is."""
        super().__init__()
        self.what, self.cast = what, cast


class Rows:
    """`present` is the current column's rows that are not NULL, or None when all of them are."""

    def __init__(self, block: Block, columns: int) -> None:
        self.data = block.data
        self.count = len(block.starts)
        self.present: Mask | None = None
        self._views: dict[str, NDArray[Any]] = {}
        bitmap_bytes = (columns + _RESERVED_NULL_BITS + 7) // 8
        bitmaps = self.load(f"V{bitmap_bytes}", block.starts + 1).view(np.uint8).reshape(self.count, -1)
        self._null_bytes = np.ascontiguousarray(bitmaps.T)
        self._any_null = np.bitwise_or.reduce(self._null_bytes, axis=1).tolist()
        self.position: Positions = block.starts + (1 + bitmap_bytes)

    def enter_column(self, index: int) -> None:
        byte, bit = divmod(index + _RESERVED_NULL_BITS, 8)
        has_nulls = self._any_null[byte] >> bit & 1
        self.present = self._null_bytes[byte] & (1 << bit) == 0 if has_nulls else None

    def load(self, dtype: str, positions: Positions) -> NDArray[Any]:
        """The value of that type at each byte position, aligned or not."""
        if dtype not in self._views:
            size = len(self.data) - np.dtype(dtype).itemsize + 1
            self._views[dtype] = np.ndarray(size, dtype, self.data, strides=1)
        return self._views[dtype][positions]

    def advance(self, sizes: NDArray[Any] | int) -> None:
        self.position += sizes if self.present is None else sizes * self.present

    def spans(self) -> tuple[Positions, Positions]:
        """Step over a length-prefixed value. Returns its starts and ends; a NULL is empty."""
        lengths = self.data.take(self.position)
        if self.present is None:
            starts = self.position + 1
        else:
            lengths *= self.present
            starts = self.position + self.present
        ends = starts + lengths
        longest = lengths.max()
        for marker, size in _LONG_LENGTHS:
            if longest >= marker:
                rows = np.flatnonzero(lengths == marker)
                true_lengths = self.load("<u8", starts[rows]) & ((1 << 8 * size) - 1)
                starts[rows] += size
                ends[rows] = starts[rows] + true_lengths.astype(np.intp)
        self.position = ends.copy()
        return starts, ends

    def array(self, type: pa.DataType, *buffers: Any) -> pa.Array:
        validity = None if self.present is None else pa.py_buffer(np.packbits(self.present, bitorder="little"))
        return pa.Array.from_buffers(type, self.count, [validity, *map(pa.py_buffer, buffers)])

    def slices(self, starts: Positions, ends: Positions) -> pa.Array:
        """Copy the spans out as a binary array."""
        # Laid over the block, values alternate with the gaps between them; `take` keeps the values.
        offsets = np.empty(2 * self.count, np.int32)
        offsets[0::2], offsets[1::2] = starts, ends
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(self.data)]
        overlay = pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
        if "evens" not in self._views:
            self._views["evens"] = np.arange(0, len(offsets), 2, dtype=np.uint32)
        return overlay.take(self.array(pa.uint32(), self._views["evens"]))
