"""A MySQL table or query as the source of a transfer."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa
from pymysql.constants import FIELD_TYPE as T

from connections.connectors.catalog import Column, Table
from connections.connectors.errors import Problem, Transient
from connections.connectors.monitor import Monitor
from connections.connectors.mysql import chunks, expressions, replicas, types
from connections.connectors.mysql.catalog import MySQLCatalog
from connections.connectors.mysql.decoding import Decoder, display_schema
from connections.connectors.mysql.gauge import MySQLGauge
from connections.connectors.mysql.quoting import SQL, quote
from connections.connectors.mysql.reader import Reader, run_for_display
from connections.connectors.mysql.session import Session
from connections.connectors.mysql.snapshot import share_snapshot
from connections.connectors.mysql.wire import Field
from connections.connectors.source import (
    EVERYTHING,
    MOST_CHUNKS,
    NOT_FOR_CHUNKS,
    Reading,
    Selection,
    SourceColumn,
    Stream,
    check_query_columns,
    chosen_columns,
    drain,
    find_column,
    wanted_readers,
)
from connections.connectors.table_names import split_table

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
        self.key: list[str] = self._table.key if self._table else []
        self.comment = self._table.comment if self._table else ""
        self.available = {column.name: column.type for column in declared}
        by_name = {column.name: column for column in declared}
        self._plan([by_name[name] for name in chosen_columns(selection, by_name)])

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
        check_query_columns([field.name for field in fields])
        return [Column(field.name, types.type_name(field)) for field in fields]

    def _plan(self, declared: list[Column]) -> None:
        selection, reader = self._selection, Reader(self._session)
        masks = {find_column(name, self.available): expressions.MASKS[mask] for name, mask in selection.mask.items()}
        self._values = {c.name: masks.get(c.name, "{0}").format(quote(c.name)) for c in declared}
        for name, text in selection.constants.items():
            self._values[name] = f"CAST({self._session.driver.escape(text)} AS CHAR({max(len(text), 255)}))"
            declared = [*declared, Column(name, "varchar(255)")]
        fields = reader.describe(self._filtered(plain := self._select()))
        self._values = {
            name: types.select_expression(field, value)
            for (name, value), field in zip(self._values.items(), fields, strict=True)
        }
        as_read = fields if self._select() == plain else reader.describe(self._select())
        self._fields = dict(zip(self._values, as_read, strict=True))
        casts = {find_column(name, self.available): cast for name, cast in selection.cast.items()}
        self._declared = {column.name: (column, field) for column, field in zip(declared, fields, strict=True)}
        self.columns = [_source_column(*pair, casts.get(name)) for name, pair in self._declared.items()]

    def _select(self, values: Mapping[str, str] | None = None, must_wrap: bool = False) -> str:
        values = values or self._values
        items = [value if value == quote(name) else f"{value} AS {quote(name)}" for name, value in values.items()]
        if not self._table and not must_wrap and items == list(map(quote, self.available)):
            # Sent as written where possible: wrapping it can change its order and its plan.
            return self._query
        return f"SELECT {', '.join(items)} FROM {self._from}"

    def _filtered(self, select: str, *conditions: str) -> str:
        where = " AND ".join(filter(None, [self._filter, *conditions]))
        return f"{select} WHERE {where}" if where else select

    def selected(self, name: str) -> tuple[str, Field]:
        return self._values[name], self._fields[name]

    def read_as_text(self, name: str) -> None:
        self.columns[list(self._declared).index(name)] = _source_column(*self._declared[name], "string")

    def check_freshness(self) -> None:
        replicas.check_freshness(self._session)

    def as_text(self, name: str, arrives_as: pa.DataType) -> str:
        return expressions.as_text(*self.selected(name), arrives_as)

    def fingerprint(self, name: str, arrives_as: pa.DataType) -> str:
        return expressions.fingerprint(self.as_text(name, arrives_as))

    def gauge(self, expression: str) -> MySQLGauge:
        name = expression.strip().strip("`")
        is_column = re.fullmatch(r"\w+", name) or name.lower() in map(str.lower, self.available)
        value = quote(find_column(name, self.available)) if is_column else f"({SQL.one_statement(expression)})"
        [field] = Reader(self._session).describe(f"SELECT {value} FROM {self._from}")
        return MySQLGauge(self, self._session, value, field)

    def ask(self, what: Sequence[str], monitor: Monitor, conditions: Sequence[str] = (), tail: str = "") -> list[Any]:
        items = ", ".join(f"{item} AS `#{index}`" for index, item in enumerate(what))
        select = self._filtered(f"SELECT {items} FROM {self._from}", *conditions)
        return list(run_for_display(self._session, f"{select} {tail}", monitor).rows)

    def count(self, monitor: Monitor, conditions: Sequence[str] = ()) -> int:
        return self.ask(["COUNT(*)"], monitor, conditions)[0][0]

    def ranges(self, rows: int, monitor: Monitor) -> list[str]:
        if not self._table or not self._is_splittable:
            raise Problem(NOT_FOR_CHUNKS)
        count = min(-(-(self._table.estimated_rows or 1) // rows), MOST_CHUNKS)
        return chunks.split(self._session, self._from, quote(self.key[0]), count)

    def head(self, rows: int) -> pa.Table:
        reader = Reader(self._session)
        self._session.execute(f"SET sql_select_limit = {rows:d}")
        fields = reader.start(self._filtered(self._select()))
        schema = display_schema(fields)
        # A query's own LIMIT overrides the session's, so only the first block is read.
        first = next(reader.batches(Decoder(fields, schema, key=[])), None)
        return pa.Table.from_batches([] if first is None else [first], schema).slice(0, rows)

    @contextmanager
    def streams(self, monitor: Monitor, reading: Reading = EVERYTHING) -> Iterator[list[Stream]]:
        select = self._select({**self._values, **reading.extras}, must_wrap=bool(reading.conditions))
        with ExitStack() as stack:
            sessions = share_snapshot(self._session, self._from, self._readers(reading, monitor), stack, monitor)
            monitor.statement(self._filtered(select, *reading.conditions))
            ranges = [""]
            if len(sessions) > 1:
                count = len(sessions) * chunks.CHUNKS_PER_READER
                ranges = chunks.split(sessions[0], self._from, quote(self.key[0]), count)
                monitor.log(f"{len(sessions)} readers share one snapshot, in {len(ranges)} ranges of “{self.key[0]}”.")
            waiting = deque(self._filtered(select, *reading.conditions, part) for part in ranges)
            yield [self._stream(session, drain(waiting), self.columns, reading, monitor) for session in sessions]

    def stream_of(self, columns: Sequence[str], monitor: Monitor) -> Stream:
        select = self._filtered(self._select({name: self._values[name] for name in columns}))
        by_name = {column.name: column for column in self.columns}
        # A row whose key cannot be read was never copied.
        reading = Reading(on_bad_row=lambda reason, row: None)
        return self._stream(self._session, [select], [by_name[name] for name in columns], reading, monitor)

    def _readers(self, reading: Reading, monitor: Monitor) -> int:
        rows = reading.expected_rows
        rows = (self._table and self._table.estimated_rows) or 0 if rows is None else rows
        if (wanted := wanted_readers(self._selection, rows)) == 1:
            return 1
        if reason := self._why_one_reader():
            monitor.log(f"Using one reader, since {reason}.")
            return 1
        # One more holds the lock.
        allowed = max(monitor.connections(self._session.connector, wanted + 1) - 1, 1)
        if allowed < wanted:
            monitor.log(f"Using {allowed} reader(s), to keep within the Connection's limit.")
        return allowed

    @property
    def _is_splittable(self) -> bool:
        if not self.key:
            return False
        return Reader(self._session).describe(f"SELECT {quote(self.key[0])} FROM {self._from}")[0].code in SPLITTABLE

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
        if not self._is_splittable:
            return "the table has no primary key that starts with an integer or a date"
        return ""

    def _stream(
        self, session: Session, selects: Iterable[str], columns: list[SourceColumn], reading: Reading, monitor: Monitor
    ) -> Stream:
        reader = Reader(session, monitor)
        schema = pa.schema([*((c.name, c.type) for c in columns), *((name, pa.int64()) for name in reading.extras)])
        expected = [types.arrow_type(self._fields[column.name]) for column in columns]
        for select in selects:
            fields = reader.start(select)
            if list(map(types.arrow_type, fields[: len(fields) - len(reading.extras)])) != expected:
                raise Transient("The source's columns changed while the transfer was starting. Try again.")
            self._decoders.append(decoder := Decoder(fields, schema, self.key, reading.on_bad_row))
            for batch in reader.batches(decoder):
                yield batch
                monitor.pace(session.connector, len(batch))


def _source_column(declared: Column, field: Field, cast: str | None) -> SourceColumn:
    column = SourceColumn(
        declared.name,
        declared.type,
        types.arrow_type(field),
        types.longest_text(field),
        types.remark(field),
        declared.comment,
    )
    if cast == "string" and column.type != pa.binary():
        was_float = types.type_name(field) if pa.types.is_floating(column.type) else ""
        return replace(column, type=pa.string(), remark="Copied as text.", was_float=was_float)
    if cast == "binary" and (field.code in types.TEXT or column.type == pa.binary()):
        return replace(column, type=pa.binary(), remark="Copied as bytes.")
    if cast:
        raise Problem(f"Column “{declared.name}” is {declared.type}, which cannot be cast to {cast}. Remove the cast.")
    return column
