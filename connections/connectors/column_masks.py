"""Masks, which the worker applies as rows arrive. They give what MySQL's give for the same text."""

from hashlib import sha256

import pyarrow as pa
import pyarrow.compute as pc


def apply(mask: str, sent: pa.Array) -> pa.Array:
    if mask == "blank":
        return pa.nulls(len(sent), pa.string())
    if mask == "hash":
        values = sent.cast(pa.binary()).to_pylist()
        return pa.array([None if value is None else sha256(value).hexdigest() for value in values], pa.string())
    if sent.type == pa.binary():
        sent = pa.array([None if v is None else v.decode(errors="replace") for v in sent.to_pylist()], pa.string())
    shown = pc.if_else(pc.greater(pc.utf8_length(sent), 4), pc.utf8_slice_codeunits(sent, -4), "")
    return pc.binary_join_element_wise("****", shown, "")
