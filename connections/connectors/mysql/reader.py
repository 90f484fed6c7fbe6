"""Runs a statement and yields its rows as Arrow batches. All users' rows are read here."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pymysql.constants import ER

from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem, Unanswered
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.mysql import types
from connections.connectors.mysql.decoding import Decoder, display_schema
from connections.connectors.mysql.errors import Crowded
from connections.connectors.mysql.session import Session
from connections.connectors.mysql.wire import Field, Statement, Wire

SILENCE_SECONDS = 20
# Each column costs a few calls a block, so wide rows get larger blocks.
BLOCK_BYTES_PER_COLUMN, SMALLEST_BLOCK, LARGEST_BLOCK = 128 << 10, 2 << 20, 12 << 20
# MySQL only warns when it cuts a value short or replaces it with NULL.
LOST_DATA_WARNINGS = {
    ER.CUT_VALUE_GROUP_CONCAT: "group_concat_max_len",
    ER.WARN_ALLOWED_PACKET_OVERFLOWED: "max_allowed_packet",
}


class Reader:
    def __init__(self, session: Session, monitor: Monitor = SILENT) -> None:
        self._session, self._monitor = session, monitor
        self._wire = Wire(session.driver, self._on_wait)

    def describe(self, sql: str) -> list[Field]:
        """The columns that a statement would return, without running it."""
        with self._session.explaining():
            statement = self._prepare(sql)
            self._wire.discard(statement)
        return statement.fields

    def start(self, sql: str) -> list[Field]:
        """Run a statement. Where it returns columns, `batches` reads its rows."""
        with self._session.explaining():
            self._statement = self._prepare(sql)
            self._session.is_streaming = True
            self._fields = self._wire.execute(self._statement)
            self._session.is_streaming = bool(self._fields)
        return self._fields

    def batches(self, decoder: Decoder) -> Iterator[pa.RecordBatch]:
        block_bytes = min(max(len(self._fields) * BLOCK_BYTES_PER_COLUMN, SMALLEST_BLOCK), LARGEST_BLOCK)
        with self._session.explaining():
            yield from map(decoder.decode, self._wire.blocks(block_bytes))
            self._session.is_streaming = False
            self._wire.discard(self._statement)
        if self._wire.warnings:
            self._report_warnings()

    def _prepare(self, sql: str) -> Statement:
        statement = self._wire.prepare(sql)
        if statement.placeholders:
            raise Problem("The SQL holds a ? outside quotes, which MySQL takes for a parameter. Write the value.")
        return statement

    def _report_warnings(self) -> None:
        warnings = self._session.execute("SHOW WARNINGS")
        for _, code, message in warnings:
            if code in LOST_DATA_WARNINGS:
                raise Problem(
                    f"MySQL cut a value short. Raise its {LOST_DATA_WARNINGS[code]}, then try again.", message
                )
        if warnings:
            self._monitor.log(f"MySQL gave {self._wire.warnings:,} warning(s). The first: {warnings[0][2]}")

    def _on_wait(self, silence: float) -> None:
        self._monitor.check()
        if silence and silence % SILENCE_SECONDS == 0 and not self._server_is_working():
            self._session.is_streaming = False
            raise Unanswered(
                f"{self._session.connector.described} stopped answering for {silence:.0f} s. "
                "Check the server and the network, then try again."
            )

    def _server_is_working(self) -> bool:
        """A query may be silent for hours while it sorts, so only the server can tell that from a dead link."""
        try:
            with self._session.connector.connect() as other:
                found = other.execute(
                    "SELECT COMMAND, STATE FROM information_schema.PROCESSLIST WHERE ID = %s",
                    [self._session.driver.thread_id()],
                )
        except Crowded:
            return True
        except Problem:
            return False
        return any(command != "Sleep" and state != "Sending to client" for command, state in found)


def run_for_display(session: Session, sql: str, monitor: Monitor = SILENT) -> Result:
    reader = Reader(session, monitor)
    fields = reader.start(sql)

    def rows() -> Iterator[tuple[Any, ...]]:
        for batch in reader.batches(Decoder(fields, display_schema(fields), key=[])):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return Result([Column(field.name, types.type_name(field)) for field in fields], rows() if fields else [])
