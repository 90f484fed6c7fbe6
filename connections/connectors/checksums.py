"""The twin of `hive.fingerprints` for rows on the worker, where a source cannot compute them itself."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.casting import convert
from connections.connectors.source import NULL_FINGERPRINT


def held_as(values: pa.Array, type: pa.DataType) -> pa.Array:
    """As a column of that type holds them. A float is taken as it is, since NaN would fail any check."""
    is_as_is = values.type == type or all(map(pa.types.is_floating, (values.type, type)))
    return values if is_as_is else convert(values, type)[0]


def as_text(values: pa.Array) -> pa.Array:
    """The bytes that Hive makes of the same values."""
    type = values.type
    if pa.types.is_floating(type):
        values = _exact_double(values.cast(pa.float64()))
    elif pa.types.is_decimal(type):
        values = pa.array([None if value is None else f"{value:f}" for value in values.to_pylist()], pa.string())
    elif type != pa.binary():
        values = (values.cast(pa.int8()) if type == pa.bool_() else values).cast(pa.string())
    if pa.types.is_timestamp(type) or getattr(type, "scale", 0):
        values = pc.ascii_rtrim(pc.ascii_rtrim(values, "0"), ".")
    return values.cast(pa.binary())


def fingerprints(values: pa.Array) -> pa.Array:
    texts = as_text(values).to_pylist()
    return pa.array([NULL_FINGERPRINT if text is None else zlib.crc32(text) for text in texts], pa.int64())


def _exact_double(values: pa.Array) -> pa.Array:
    numbers = values.fill_null(0).to_numpy()
    with np.errstate(all="ignore"):
        power = np.floor(np.log2(np.abs(numbers)) + 0.3712).astype(np.int32)
        whole = np.ldexp(numbers, 54 - power).astype(np.int64)
    text = pc.binary_join_element_wise(pa.array(whole).cast(pa.string()), pa.array(power).cast(pa.string()), "p")
    for word, number in {"0": 0, "Infinity": np.inf, "-Infinity": -np.inf}.items():
        text = pc.if_else(pc.equal(values, number), word, text)
    return pc.if_else(pc.is_nan(values), "NaN", text)
