"""A MySQL table or query as the source of a transfer."""

import os
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pyarrow as pa
from pymysql.constants import FIELD_TYPE as T

from connections.connectors.catalog import Column, Table
from connections.connectors.errors import Problem, Transient
from connections.connectors.monitor import Monitor
from connections.connectors.mysql import chunks, types
from connections.connectors.mysql.catalog import MySQLCatalog
from connections.connectors.mysql.decoding import Decoder, display_schema
from connections.connectors.mysql.quoting import quote, split_table
from connections.connectors.mysql.reader import Reader
from connections.connectors.mysql.session import Session
from connections.connectors.mysql.snapshot import share_snapshot
from connections.connectors.mysql.wire import Field
from connections.connectors.source import Selection, SourceColumn, Stream, find_column

SMALL_TABLE_ROWS = 50_000
MOST_READERS_BY_DEFAULT = 4
# Text keys sort by collation and TIMESTAMP repeats an hour, so ranges of them could overlap.
SPLITTABLE = {T.TINY, T.SHORT, T.INT24, T.LONG, T.LONGLONG, T.DATE, T.DATETIME}


class MySQLSource:
    def __init__(self, session: Session, selection: Selection) -> None:
        self._session, self._selection = session, selection
        self._table: Table | None = None
        self._decoders: list[Decoder] = []
        self._filter = f"({selection.where}\n)" if selection.where else ""
        self.estimated_rows: int | None = None
        declared = self._declare_table(selection.table) if selection.table else self._declare_query()
        self.available = {column.name: column.type for column in declared}
        chosen = [find_column(name, self.available) for name in selection.columns or []]
        if len(set(chosen)) < len(chosen):
            raise Problem("“columns” lists a column twice. List each one once.")
        by_name = {column.name: column for column in declared}
        self._plan([by_name[name] for name in chosen] or declared)

    @property
    def zero_dates(self) -> Counter[str]:
        return sum((decoder.zero_dates for decoder in self._decoders), Counter())

    def _declare_table(self, name: str) -> list[Column]:
        database, table = split_table(name, self._session.connector.database)
        self._table = MySQLCatalog(self._session).describe(database, table)
        self._from = quote(database, table)
        if self._filter:
            # Valid both bare and in parentheses, it cannot break out of them and escape a chunk's range.
            Reader(self._session).describe(f"SELECT 1 FROM {self._from} WHERE {self._selection.where}")
        else:
            self.estimated_rows = self._table.estimated_rows
        return self._table.columns

    def _declare_query(self) -> list[Column]:
        self._query = (self._selection.query or "").strip().rstrip("; \t\r\n")
        self._from = f"({self._query}\n) AS source"
        fields = Reader(self._session).describe(self._query)
        if not fields:
            raise Problem("The source query returns no columns. It must be one SELECT, without INTO.")
        for name, count in Counter(field.name.lower() for field in fields).items():
            if count > 1:
                raise Problem(f"The query returns two columns named “{name}”. Give each its own name with AS.")
        return [Column(field.name, types.type_name(field)) for field in fields]

    def _plan(self, declared: list[Column]) -> None:
        reader = Reader(self._session)
        names = [quote(column.name) for column in declared]
        plain = f"SELECT {', '.join(names)} FROM {self._from}"
        if not self._table and not self._selection.columns:
            # Sent as written where possible: wrapping it can change its order and its plan.
            plain = self._query
        fields = reader.describe(self._filtered(plain))
        expressions = [types.select_expression(field, name) for field, name in zip(fields, names, strict=True)]
        self._select = plain if expressions == names else f"SELECT {', '.join(expressions)} FROM {self._from}"
        self._fields = fields if expressions == names else reader.describe(self._select)
        casts = {find_column(name, self.available): cast for name, cast in self._selection.cast.items()}
        self._declared = {column.name: (column, field) for column, field in zip(declared, fields, strict=True)}
        self.columns = [_source_column(*pair, casts.get(name)) for name, pair in self._declared.items()]

    def read_as_text(self, name: str) -> None:
        self.columns[list(self._declared).index(name)] = _source_column(*self._declared[name], "string")

    def _filtered(self, select: str, chunk: str = "") -> str:
        conditions = " AND ".join(filter(None, [self._filter, chunk]))
        return f"{select} WHERE {conditions}" if conditions else select

    def head(self, rows: int) -> pa.Table:
        reader = Reader(self._session)
        self._session.execute(f"SET sql_select_limit = {rows:d}")
        fields = reader.start(self._filtered(self._select))
        schema = display_schema(fields)
        # A query's own LIMIT overrides the session's, so only the first block is read.
        first = next(reader.batches(Decoder(fields, schema, key=[])), None)
        return pa.Table.from_batches([] if first is None else [first], schema).slice(0, rows)

    @contextmanager
    def streams(self, monitor: Monitor) -> Iterator[list[Stream]]:
        with ExitStack() as stack:
            sessions = share_snapshot(self._session, self._from, self._readers(monitor), stack, monitor)
            monitor.statement(self._filtered(self._select))
            conditions = [""]
            if len(sessions) > 1 and self._table:
                key = self._table.key[0]
                conditions = chunks.split(sessions[0], self._from, quote(key), len(sessions))
                monitor.log(f"{len(sessions)} readers share one snapshot, in {len(conditions)} ranges of “{key}”.")
            waiting = deque(self._filtered(self._select, condition) for condition in conditions)
            yield [self._stream(session, _drain(waiting), monitor) for session in sessions]

    def _readers(self, monitor: Monitor) -> int:
        asked = self._selection.readers
        if asked == 1 or (not asked and (not self._table or (self._table.estimated_rows or 0) < SMALL_TABLE_ROWS)):
            return 1
        if reason := self._why_one_reader():
            monitor.log(f"Using one reader, since {reason}.")
            return 1
        return asked or min(os.cpu_count() or 1, MOST_READERS_BY_DEFAULT)

    def _why_one_reader(self) -> str:
        table = self._table
        if not table or table.is_view:
            return "a query or view cannot be split"
        if table.format != "InnoDB":
            return f"a {table.format} table has no snapshots"
        if self._session.connector.never_lock:
            return "the Connection says never to lock"
        if re.search(r"\b(select|table)\b", self._filter, re.IGNORECASE):
            return "the filter reads other tables"
        key = table.key and Reader(self._session).describe(f"SELECT {quote(table.key[0])} FROM {self._from}")
        if not key or key[0].code not in SPLITTABLE:
            return "the table has no primary key that starts with an integer or a date"
        return ""

    def _stream(self, session: Session, selects: Iterable[str], monitor: Monitor) -> Stream:
        reader = Reader(session, monitor)
        schema = pa.schema([(column.name, column.type) for column in self.columns])
        for select in selects:
            fields = reader.start(select)
            if list(map(types.arrow_type, fields)) != list(map(types.arrow_type, self._fields)):
                raise Transient("The source's columns changed while the transfer was starting. Try again.")
            decoder = Decoder(fields, schema, self._table.key if self._table else [])
            self._decoders.append(decoder)
            yield from reader.batches(decoder)


def _source_column(declared: Column, field: Field, cast: str | None) -> SourceColumn:
    column = SourceColumn(
        declared.name,
        declared.type,
        types.arrow_type(field),
        types.longest_text(field),
        types.remark(field),
    )
    if cast == "string" and column.type != pa.binary():
        return replace(column, type=pa.string(), remark="Copied as text.")
    if cast == "binary" and (field.code in types.TEXT or column.type == pa.binary()):
        return replace(column, type=pa.binary(), remark="Copied as bytes.")
    if cast:
        raise Problem(f"Column “{declared.name}” is {declared.type}, which cannot be cast to {cast}. Remove the cast.")
    return column


def _drain(waiting: deque[str]) -> Iterator[str]:
    while True:
        try:
            yield waiting.popleft()
        except IndexError:
            return
