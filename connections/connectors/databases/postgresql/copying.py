"""Reads a query's rows as the CSV of COPY, which Arrow splits into columns without a Python object for each value."""

import binascii
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pyarrow import csv

from connections.connectors.databases.fields import Field
from connections.connectors.databases.session import BLOCK_BYTES, Block
from connections.connectors.errors import Transient
from connections.connectors.monitor import Monitor

if TYPE_CHECKING:
    from connections.connectors.databases.postgresql.session import PostgreSQLSession

_PARSING = csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False)


def blocks(session: PostgreSQLSession, select: str, fields: Sequence[Field], monitor: Monitor) -> Iterator[Block]:
    names = [str(index) for index in range(len(fields))]
    # Only NULL is sent as nothing at all; empty text comes in quotes. The server has checked the encoding.
    converting = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
        check_utf8=False,
    )
    session.send(f"COPY ({select}) TO STDOUT (FORMAT csv)")
    session.next_result(monitor)
    received = 0
    # With the names first, Arrow cannot take the start of a value for a byte-order mark.
    for text in _texts(session, f"{','.join(names)}\n".encode(), monitor):
        reading = csv.ReadOptions(use_threads=False, block_size=len(text) + 1)
        table = csv.read_csv(pa.py_buffer(text), reading, _PARSING, converting)
        received += len(table)
        columns = (c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns)
        yield [_from_hex(c) if f.arrival.type == pa.binary() else c for f, c in zip(fields, columns, strict=True)]
        monitor.check()
    [sent] = [result.command_tuples for result in session.results(monitor)]
    if sent != received:
        raise Transient(f"PostgreSQL sent {sent:,} rows, but {received:,} were read. Try again.")


def _texts(session: PostgreSQLSession, heading: bytes, monitor: Monitor) -> Iterator[bytearray]:
    next_row, size = session.driver.pgconn.get_copy_data, 0
    while size >= 0:
        text = bytearray(heading)
        with session.explaining():
            while len(text) < BLOCK_BYTES:
                size, row = next_row(1)
                if size > 0:
                    text += row
                elif size:
                    break
                else:
                    session.receive(monitor)
        if len(text) > len(heading):
            yield text


def _from_hex(digits: pa.Array) -> pa.Array:
    valid, offsets, content = digits.buffers()
    ends = np.frombuffer(offsets, np.int32)[: len(digits) + 1]
    decoded = binascii.a2b_hex(memoryview(content or b"")[: ends[-1]])
    return pa.Array.from_buffers(pa.binary(), len(digits), [valid, pa.py_buffer(ends // 2), pa.py_buffer(decoded)])
