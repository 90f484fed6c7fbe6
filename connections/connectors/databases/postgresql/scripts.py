"""Runs a person's statements on PostgreSQL."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain
from typing import Any

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGresult

from connections.connectors.catalog import Column, Result
from connections.connectors.databases.postgresql.session import PostgreSQLSession
from connections.connectors.databases.session import Session
from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.scripts import Limit, run_each

# The rest stay as PostgreSQL prints them, which also suits the dates that Python lacks.
_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), int),
    **dict.fromkeys(("float4", "float8"), float),
    "numeric": lambda text: number if (number := Decimal(text)).is_finite() else text,
    "bool": lambda text: text == "t",
    "bytea": lambda text: bytes.fromhex(text[2:]),
}
_COPYING = (pq.ExecStatus.COPY_IN, pq.ExecStatus.COPY_OUT)


class Script:
    def __init__(self, session: Session, schema: str, monitor: Monitor) -> None:
        assert isinstance(session, PostgreSQLSession)
        self._session, self._monitor = session, monitor
        if schema and schema not in session.catalog().databases():
            raise Problem(f"{session.connector.described} has no schema “{schema}”. Check its name.")
        session.execute(session.settings("SESSION", {"bytea_output": "hex"}, schema))
        session.driver.add_notice_handler(lambda notice: monitor.log(f"{notice.severity}: {notice.message_primary}"))

    def run(self, script: str, limit: Limit) -> Result:
        result = run_each(self._session.connector.dialect.split(script), self.statement, limit)
        if self._session.driver.pgconn.transaction_status == pq.TransactionStatus.INTRANS:
            raise Problem("The script left its transaction open, so PostgreSQL rolled it back. End it with COMMIT.")
        return result

    @contextmanager
    def statement(self, sql: str, is_last: bool) -> Iterator[Result]:
        session, monitor = self._session, self._monitor
        monitor.check()
        monitor.statement(sql)
        is_in_transaction = session.driver.pgconn.transaction_status == pq.TransactionStatus.INTRANS
        session.send(sql)
        session.driver.pgconn.set_single_row_mode()
        results = session.results(monitor)
        first = next(results)
        if first.status in _COPYING:
            raise Problem("COPY from or to the client has no file here. Use INSERT or SELECT.")
        known = [psycopg.postgres.types.get(first.ftype(index)) for index in range(first.nfields)]
        types = [_type_name(type, first.ftype(index)) for index, type in enumerate(known)]
        columns = [Column((first.fname(index) or b"").decode(), type) for index, type in enumerate(types)]
        readers = [_READERS.get(type, str) for type in types]
        yield Result(columns, (_row(result, readers) for result in chain([first], results) if result.ntuples))
        # A statement commits only after its last row, so only a plain query is cut short.
        if is_in_transaction or not (is_last and re.match(r"(?i)[\s(]*(select|table|values)\b", sql)):
            deque(results, maxlen=0)


def _type_name(type: psycopg.types.TypeInfo | None, oid: int) -> str:
    return type.name + "[]" * (oid == type.array_oid) if type else ""


def _row(result: PGresult, readers: list[Callable[[str], Any]]) -> tuple[Any, ...]:
    cells = (result.get_value(0, index) for index in range(len(readers)))
    return tuple(
        None if cell is None else read(bytes(cell).decode()) for read, cell in zip(readers, cells, strict=True)
    )
