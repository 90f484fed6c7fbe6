"""Changes a MySQL table in one transaction."""

import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import pymysql
from pymysql.constants import ER

from connections.connectors.catalog import Table
from connections.connectors.errors import Problem
from connections.connectors.hive import types as hive_types
from connections.connectors.monitor import Monitor
from connections.connectors.mysql import expressions, types
from connections.connectors.mysql.catalog import MySQLCatalog
from connections.connectors.mysql.literals import Slot
from connections.connectors.mysql.quoting import SQL, quote
from connections.connectors.mysql.reader import run_for_display
from connections.connectors.mysql.scripts import run_statement
from connections.connectors.mysql.session import Session

LEDGER = "hivehub_batches"
_STAGING = "hivehub_staging"
_STRICT = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ZERO_DATE,NO_ZERO_IN_DATE,NO_ENGINE_SUBSTITUTION"
_KEEPS_TRANSACTION = re.compile(r"(?i)[\s(]*(insert|update|delete|replace|select|with|do|call|set\s+(?!.*autocommit))")


def statements_of(script: str) -> list[str]:
    statements = SQL.split(script)
    for statement in statements:
        if not _KEEPS_TRANSACTION.match(statement):
            raise Problem(
                f"“{statement[:60]}” would commit by itself, so the transfer would no longer be all or nothing. "
                "Use DELETE for TRUNCATE, or move it to a Step of its own."
            )
    return statements


class Writer:
    """Given a key, rows are staged and then matched on that key alone."""

    def __init__(self, session: Session, table: Table, slots: list[Slot], key: Sequence[str], monitor: Monitor) -> None:
        self._session, self._table, self._slots, self._key, self._monitor = session, table, slots, key, monitor
        self._name, self._columns = quote(table.database, table.name), ", ".join(quote(s.target.name) for s in slots)
        self._filled = quote(table.database, _STAGING) if key else self._name
        session.execute(f"SET sql_mode = '{_STRICT}', innodb_lock_wait_timeout = 50")
        if key:
            unique = f"(PRIMARY KEY ({', '.join(map(quote, key))})) ENGINE = InnoDB"
            session.execute(
                f"CREATE TEMPORARY TABLE {self._filled} {unique} SELECT {self._columns} FROM {self._name} LIMIT 0"
            )

    def begin(self, batch: str, needs_receipt: bool) -> bool:
        """Returns False if that batch was committed before, by a worker that did not live to say so."""
        session, database = self._session, self._table.database
        self._monitor.check()
        [(earlier,)] = session.execute("SELECT IS_USED_LOCK(%s)", [lock := f"hivehub {batch}"])
        if earlier:
            with suppress(Problem):  # it has just ended
                session.execute(f"KILL {earlier:d}")
        session.execute("DO GET_LOCK(%s, 50)", [lock])
        ledger = quote(database, LEDGER)
        if needs_receipt and not MySQLCatalog(session).has(database, LEDGER):
            self.run(
                f"CREATE TABLE IF NOT EXISTS {ledger} (batch CHAR(32) CHARSET ascii PRIMARY KEY, at DATETIME NOT NULL) "
                "ENGINE = InnoDB COMMENT 'The transfers that HiveHub committed'"
            )
        session.execute("START TRANSACTION")
        try:
            if needs_receipt:
                session.execute(f"INSERT INTO {ledger} VALUES (%s, NOW())", [batch])
        except Problem as problem:
            if isinstance(cause := problem.__cause__, pymysql.MySQLError) and cause.args[0] == ER.DUP_ENTRY:
                return False
            raise
        return True

    def run(self, statement: str) -> None:
        self._monitor.check()
        self._monitor.statement(statement)
        deque(run_statement(self._session, statement, self._monitor).rows, maxlen=0)

    def has_rows(self, where: str) -> bool:
        return bool(self._ask(f"SELECT 1 FROM {self._name} WHERE {where or 'TRUE'}\nLIMIT 1"))

    def _ask(self, sql: str) -> list:
        return list(run_for_display(self._session, sql, self._monitor).rows)

    def delete(self, where: str) -> None:
        self.run(f"DELETE FROM {self._name}{where and f' WHERE {where}'}")

    @property
    def insert_head(self) -> str:
        return f"INSERT INTO {self._filled} ({self._columns}) VALUES "

    def insert(self, rows: bytes) -> int:
        """Returns how many MySQL says it stored."""
        self._monitor.check()
        with self._session.explaining(), self._session.driver.cursor() as cursor:
            stored = cursor.execute(self.insert_head.encode() + rows)  # type: ignore[call-overload]
            is_doubtful = cursor.warning_count
        if is_doubtful:
            reason = self._session.execute("SHOW WARNINGS")[0][2]
            raise Problem("MySQL would not keep a value as it is, so nothing was changed. Widen the column.", reason)
        return stored

    def fingerprints(self) -> list[int]:
        """Of the rows in the table being filled: their number, then a sum for each column that Hive can sum too."""
        sums = [
            expressions.fingerprint(
                expressions.as_text(types.select_expression(s.field, quote(s.target.name)), s.field, type)
            )
            for s in self._slots
            if (type := hive_types.arrow_type(s.source.type))
        ]
        [found] = self._ask(f"SELECT {', '.join(['COUNT(*)', *(f'SUM({s})' for s in sums)])} FROM {self._filled}")
        return [int(value or 0) for value in found]

    def merge(self, inserts: bool = True) -> None:
        """ON DUPLICATE KEY would match on any unique index, and so change the wrong row."""
        same = " AND ".join(f"t.{quote(name)} = s.{quote(name)}" for name in self._key)
        names = [quote(slot.target.name) for slot in self._slots]
        if changes := ", ".join(f"t.{name} = s.{name}" for name in names if name not in map(quote, self._key)):
            self.run(f"UPDATE {self._name} t JOIN {self._filled} s ON {same} SET {changes}")
        if inserts:
            self.run(
                f"INSERT INTO {self._name} ({self._columns}) SELECT {', '.join(f's.{name}' for name in names)} "
                f"FROM {self._filled} s LEFT JOIN {self._name} t ON {same} WHERE t.{quote(self._key[0])} IS NULL"
            )

    def commit(self) -> None:
        with self._session.without_time_limit():
            self._session.execute("COMMIT")
