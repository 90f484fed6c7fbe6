"""Decodes DECIMAL, which MySQL sends as digits even in the binary protocol."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from connections.connectors.mysql.rows import Positions, Rows

MINUS, POINT = b"-."
# By how many of a word's last bytes belong to the value: the mask that keeps their digits.
_DIGIT_MASKS = np.array([0x0F0F0F0F0F0F0F0F >> 8 * (8 - n) << 8 * (8 - n) for n in range(9)], np.uint64)
_LONGEST_FAST = 18


def decode_decimal(rows: Rows, type: pa.Decimal128Type) -> pa.Array:
    starts, ends = rows.spans()
    unscaled = _unscaled(rows, starts, ends, type)
    if unscaled is None:
        return rows.slices(starts, ends).view(pa.string()).cast(type)
    words = np.empty((rows.count, 2), np.int64)
    words[:, 0], words[:, 1] = unscaled, unscaled >> 63
    return rows.array(type, words)


def _unscaled(rows: Rows, starts: Positions, ends: Positions, type: pa.Decimal128Type) -> NDArray[np.int64] | None:
    """Parse eight digits at a time. None where the values are too long or not in the declared shape."""
    scale = type.scale
    negative = rows.data.take(starts) == MINUS
    lengths = ends - starts
    if rows.present is not None:
        negative &= rows.present
    if has_negatives := negative.any():
        lengths -= negative
    longest = int(lengths.max())
    if not scale < longest <= min(_LONGEST_FAST, type.precision + (scale > 0)):
        return None
    value = np.zeros(rows.count, np.uint64)
    for skipped in range(0, longest, 8):
        word = rows.load("<u8", ends - (skipped + 8))
        masks = _DIGIT_MASKS.take(lengths - skipped if skipped else lengths, mode="clip")
        if scale and skipped <= scale < skipped + 8:
            point_byte = 7 - scale + skipped
            misplaced = word.view(np.uint8)[point_byte::8] != POINT
            misplaced |= lengths <= scale
            if (misplaced if rows.present is None else misplaced & rows.present).any():
                return None
            masks &= ~np.uint64(0xFF << 8 * point_byte)
        word &= masks
        value += _eight_digits(word) * np.uint64(10**skipped) if skipped else _eight_digits(word)
    if scale:
        # The point was read as a zero digit, which made the whole part ten times too large.
        value -= value // np.uint64(10 ** (scale + 1)) * np.uint64(9 * 10**scale)
    signed = value.view(np.int64)
    return np.where(negative, -signed, signed) if has_negatives else signed


def _eight_digits(word: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Join neighbouring digits into pairs, then fours, then the eight."""
    for bits, factor, mask in ((8, 10, 0x00FF00FF00FF00FF), (16, 100, 0x0000FFFF0000FFFF), (32, 10_000, 0)):
        word *= np.uint64((factor << bits) + 1)
        word >>= np.uint64(bits)
        if mask:
            word &= np.uint64(mask)
    return word
