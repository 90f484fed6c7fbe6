"""Reads a prepared statement's result from PyMySQL's socket, a block of rows at a time.

The binary protocol spares MySQL from formatting numbers and dates, and sends floats bit for bit.
"""

import ssl
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymysql
from numpy.typing import NDArray
from pymysql.constants import CLIENT, COMMAND, CR, FLAG
from pymysql.protocol import FieldDescriptorPacket

HEADER = 4
LARGEST_PACKET = 0xFFFFFF
OK, END, ERROR = 0x00, 0xFE, 0xFF
BINARY_CHARSET = 63
# Spare bytes at both ends of a block, so that a decoder may load a whole word around any value.
MARGIN = 32
FIRST_BLOCK = 128 << 10
CHECK_EVERY_SECONDS = 0.25
# MySQL writes 16 kB at a time. Waking for each write costs both sides more than a short nap does.
TRICKLE_BYTES, NAP_SECONDS = 100_000, 0.001


@dataclass(frozen=True)
class Field:
    name: str
    code: int
    length: int
    scale: int
    flags: int
    is_binary: bool

    @property
    def is_unsigned(self) -> bool:
        return bool(self.flags & FLAG.UNSIGNED)


@dataclass(frozen=True)
class Statement:
    id: int
    fields: list[Field]
    placeholders: int


@dataclass(frozen=True)
class Block:
    """Whole rows. The bytes are overwritten by the next block, so decoders copy what they keep."""

    data: NDArray[np.uint8]
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]


class Wire:
    """`on_wait` is told the seconds of silence so far, at least four times a second, and may raise."""

    def __init__(self, driver: pymysql.Connection, on_wait: Callable[[float], None]) -> None:
        self._driver: Any = driver
        self._on_wait = on_wait
        self._buffer = bytearray(FIRST_BLOCK + 2 * MARGIN)
        self._start = self._end = MARGIN
        self._sequence = 0
        self.warnings = 0

    def prepare(self, sql: str) -> Statement:
        with self._command(COMMAND.COM_STMT_PREPARE, sql.encode()):
            id, columns, placeholders = struct.unpack_from("<xIHH", self._reply())
            self._fields(placeholders)
            return Statement(id, self._fields(columns), placeholders)

    def discard(self, statement: Statement) -> None:
        self._driver._execute_command(COMMAND.COM_STMT_CLOSE, struct.pack("<I", statement.id))

    def execute(self, statement: Statement) -> list[Field]:
        """Returns the result's fields; where there are any, `blocks` must be read to its end."""
        with self._command(COMMAND.COM_STMT_EXECUTE, struct.pack("<IBI", statement.id, 0, 1)):
            count = pymysql.protocol.MysqlPacket(self._reply(), "utf8").read_length_encoded_integer()
            return self._fields(count or 0)

    def blocks(self, block_bytes: int) -> Iterator[Block]:
        # Blocks start small and grow, so that a short result never pays for a large buffer.
        size = FIRST_BLOCK
        while True:
            with self._listening():
                block = self._next_block(min(size, block_bytes))
            size = min(size * 8, block_bytes)
            if block is None:
                return
            yield block

    def _next_block(self, block_bytes: int) -> Block | None:
        self._fill(HEADER + 1)
        if self._buffer[self._start + HEADER] != OK:
            self._read_end(self._reply())
            return None
        if self._packet_size() > min(block_bytes, LARGEST_PACKET):
            return self._one_large_row()
        self._make_room(block_bytes)
        bounds = self._gather_rows(block_bytes)
        data = np.frombuffer(self._buffer, np.uint8)
        expected = np.arange(self._sequence, self._sequence + len(bounds) - 1).astype(np.uint8)
        if not np.array_equal(data[bounds[:-1] + 3], expected):
            raise _lost("packets arrived out of order")
        self._sequence = (self._sequence + len(expected)) % 256
        self._start = int(bounds[-1])
        return Block(data, bounds[:-1] + HEADER, bounds[1:])

    def _gather_rows(self, block_bytes: int) -> NDArray[np.intp]:
        """Receive until the block is full or the result ends. Returns where each whole row begins, and the end."""
        buffer, position, limit = self._buffer, self._start, self._start + block_bytes
        bounds = [position]
        add = bounds.append
        deadline = time.monotonic() + CHECK_EVERY_SECONDS
        while True:
            end = min(self._end, limit)
            # The only loop that runs once a row. A header that is only partly here holds stale bytes,
            # but still points past the end, since a packet is at least as long as its header.
            while (
                position := position + buffer[position] + buffer[position + 1] * 256 + buffer[position + 2] * 65536 + 4
            ) <= end:
                add(position)
            position = bounds[-1]
            # The end marker or an error is the last thing that the server sends.
            if len(bounds) > 1 and buffer[bounds[-2] + HEADER] != OK:
                return np.array(bounds[:-1], np.intp)
            if end == limit or (len(bounds) > 1 and time.monotonic() > deadline):
                return np.array(bounds, np.intp)
            if self._receive(limit) < TRICKLE_BYTES and self._end - self._start > TRICKLE_BYTES:
                time.sleep(NAP_SECONDS)

    def _one_large_row(self) -> Block:
        row = self._packet(bytearray(MARGIN))
        end = len(row)
        row += bytes(MARGIN)
        return Block(np.frombuffer(row, np.uint8), np.array([MARGIN]), np.array([end]))

    def _read_end(self, marker: bytes) -> None:
        if marker[0] != END:
            raise _lost("a packet was neither a row nor the end")
        # An OK packet, which stands in for EOF where both sides agreed, holds the count further on.
        self.warnings = struct.unpack_from("<H", marker, 1 if len(marker) == 5 else 5)[0]

    def _fields(self, count: int) -> list[Field]:
        packets: list[Any] = [FieldDescriptorPacket(self._reply(), "utf8") for _ in range(count)]
        if count and not self._driver.client_flag & CLIENT.DEPRECATE_EOF:
            self._reply()
        return [Field(p.name, p.type_code, p.length, p.scale, p.flags, p.charsetnr == BINARY_CHARSET) for p in packets]

    def _reply(self) -> bytes:
        payload = bytes(self._packet(bytearray()))
        if payload[0] == ERROR:
            pymysql.err.raise_mysql_exception(payload)
        return payload

    def _packet(self, payload: bytearray) -> bytearray:
        """Append the next payload, joining the 16 MB packets that a larger one is cut into."""
        while True:
            self._fill(HEADER)
            length = remaining = self._packet_size() - HEADER
            if self._buffer[self._start + 3] != self._sequence:
                raise _lost("packets arrived out of order")
            self._sequence = (self._sequence + 1) % 256
            self._start += HEADER
            while remaining:
                self._fill(1)
                taken = min(remaining, self._end - self._start)
                payload += memoryview(self._buffer)[self._start : self._start + taken]
                self._start += taken
                remaining -= taken
            if length < LARGEST_PACKET:
                return payload

    def _packet_size(self) -> int:
        return HEADER + int.from_bytes(self._buffer[self._start : self._start + 3], "little")

    def _fill(self, size: int) -> None:
        while self._end - self._start < size:
            self._make_room(size)
            self._receive(len(self._buffer) - MARGIN)

    def _make_room(self, size: int) -> None:
        """Move the unread bytes to the front of a buffer that can hold `size` of them."""
        unread = self._buffer[self._start : self._end]
        if len(self._buffer) < size + 2 * MARGIN:
            self._buffer = bytearray(size + 2 * MARGIN)
        self._start, self._end = MARGIN, MARGIN + len(unread)
        self._buffer[self._start : self._end] = unread

    def _receive(self, limit: int) -> int:
        silence = 0.0
        while True:
            self._on_wait(silence)
            try:
                received = self._driver._sock.recv_into(memoryview(self._buffer)[self._end : limit])
            except TimeoutError:
                silence += CHECK_EVERY_SECONDS
                continue
            except OSError as error:
                raise _lost(str(error)) from error
            if not received:
                raise _lost("the server closed it before the last row")
            self._end += received
            return received + (self._receive_waiting(limit) if isinstance(self._driver._sock, ssl.SSLSocket) else 0)

    def _receive_waiting(self, limit: int) -> int:
        """TLS gives 16 kB a call, however much has arrived."""
        sock, start = self._driver._sock, self._end
        sock.setblocking(False)
        try:
            while self._end < limit and (received := sock.recv_into(memoryview(self._buffer)[self._end : limit])):
                self._end += received
        except ssl.SSLWantReadError:
            pass
        except OSError as error:
            raise _lost(str(error)) from error
        finally:
            sock.settimeout(CHECK_EVERY_SECONDS)
        return self._end - start

    @contextmanager
    def _command(self, command: int, payload: bytes) -> Iterator[None]:
        self._driver._execute_command(command, payload)
        self._sequence = self._driver._next_seq_id
        with self._listening():
            yield

    @contextmanager
    def _listening(self) -> Iterator[None]:
        sock = self._driver._sock
        usual_timeout = sock.gettimeout()
        sock.settimeout(CHECK_EVERY_SECONDS)
        try:
            yield
        finally:
            sock.settimeout(usual_timeout)


def _lost(reason: str) -> pymysql.OperationalError:
    return pymysql.OperationalError(CR.CR_SERVER_LOST, f"Lost connection: {reason}")
