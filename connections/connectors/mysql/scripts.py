"""Runs a person's statements on MySQL."""

import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

import pymysql
from pymysql.constants import ER, SERVER_STATUS

from connections.connectors.catalog import Column, Result
from connections.connectors.errors import Problem
from connections.connectors.monitor import Monitor
from connections.connectors.mysql.quoting import SQL, quote
from connections.connectors.mysql.reader import run_for_display
from connections.connectors.mysql.session import Session
from connections.connectors.scripts import Limit, ScriptOptions, run_each


def run_script(session: Session, script: str, options: ScriptOptions, limit: Limit, monitor: Monitor) -> Result:
    options.refuse_hives("MySQL")
    statements = SQL.split(script)
    if any(re.match(r"(?i)delimiter\b", statement) for statement in statements):
        raise Problem("DELIMITER belongs to the mysql client. Create procedures there, and CALL them from here.")
    if options.database:
        session.execute(f"USE {quote(options.database)}")

    @contextmanager
    def run(statement: str, is_last: bool) -> Iterator[Result]:
        monitor.check()
        monitor.statement(statement)
        yield (result := run_statement(session, statement, monitor))
        if not is_last:
            deque(result.rows, maxlen=0)  # the next statement cannot be sent before these are read

    result = run_each(statements, run, limit)
    if len(statements) > 1 and not session.is_streaming:
        session.execute("DO 0")
        if session.driver.server_status & SERVER_STATUS.SERVER_STATUS_IN_TRANS:  # type: ignore[attr-defined]
            raise Problem("The script left its transaction open, so MySQL rolled it back. End it with COMMIT.")
    return result


def run_statement(session: Session, statement: str, monitor: Monitor) -> Result:
    if not re.match(r"(?i)\s*(call|execute)\b", statement):
        try:
            return run_for_display(session, statement, monitor)
        except Problem as problem:
            cause = problem.__cause__
            if not isinstance(cause, pymysql.MySQLError) or cause.args[0] != ER.UNSUPPORTED_PS:
                raise
    return _run_unprepared(session, statement, monitor)


def _run_unprepared(session: Session, statement: str, monitor: Monitor) -> Result:
    """For the few statements that MySQL cannot prepare, or that return several results."""

    def run() -> Result:
        last = Result([], [])
        with session.explaining(), session.without_time_limit(), session.driver.cursor() as cursor:
            cursor.execute(statement)
            more: Any = True
            while more:
                if cursor.description:
                    last = Result([Column(column[0], "") for column in cursor.description], cursor.fetchall())
                more = cursor.nextset()
        return last

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(run)
        try:
            while not wait([running], 0.2).done:
                monitor.check()
        except BaseException:
            session.kill_query()
            raise
        return running.result()
