"""A table or query of any database as the source of a transfer.

The server only selects and filters. Masks and hashes are the worker's, since no two databases share their functions.
"""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors import checksums, column_masks
from connections.connectors.catalog import Table
from connections.connectors.databases import masks
from connections.connectors.databases.fields import Arrival, Field, typed
from connections.connectors.databases.gauge import Computed, DatabaseGauge, Sent, can_measure
from connections.connectors.databases.quoting import enclosable
from connections.connectors.databases.session import Session
from connections.connectors.errors import Problem
from connections.connectors.hive.types import hive_type
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.source import (
    ALWAYS,
    EVERYTHING,
    MOST_CHUNKS,
    NEVER,
    NOT_FOR_CHUNKS,
    BadRow,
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

PARTS_PER_READER = 4
# Each reader would have a clock of its own.
_READS_THE_CLOCK = re.compile(r"(?i)\b(now|today|age|current_\w+|localtime\w*|\w+_timestamp)\b")


class DatabaseSource:
    def __init__(self, session: Session, selection: Selection) -> None:
        self.session, self._selection = session, selection
        dialect = session.connector.dialect
        self._filter = f"({enclosable(selection.where, dialect)})" if selection.where else ""
        self._table: Table | None = None
        self._with = ""
        if selection.table:
            table = session.catalog().describe(*split_table(selection.table, session.connector.default_namespace))
            self._table, self._from = table, session.quote(table.database, table.name)
            session.begin(table)
            declared = session.fields_of(table.database, table.name)
            if self._filter:
                session.describe(self.select("1 AS one", NEVER))
        else:
            self._with, query = session.split_query(enclosable(selection.query or "", dialect))
            self._from = f"({query}) source"
            session.begin()
            declared = session.describe(self.select("*", NEVER))
            check_query_columns([field.name for field in declared])
        self._declared = {field.name: field for field in declared}
        self.available = {field.name: field.declared for field in declared}
        self.key = self._table.key if self._table else []
        self.comment = self._table.comment if self._table else ""
        self.estimated_rows = self._table.estimated_rows if self._table and not self._filter else None
        self.zero_dates = Counter[str]()
        self._plan()

    def _plan(self) -> None:
        selection = self._selection
        self.masks = {find_column(name, self.available): mask for name, mask in selection.mask.items()}
        self.fields = {name: self._declared[name] for name in chosen_columns(selection, self.available)}
        for name in self.masks.keys() & self.fields.keys():
            field = self.fields[name]
            self.fields[name] = replace(field, arrival=masks.arrival(self.masks[name], field.arrival))
        for name in selection.constants:
            self.fields[name] = Field(name, "varchar(255)", Arrival(pa.string(), longest_text=255))
        casts = {find_column(name, self.available): cast for name, cast in selection.cast.items()}
        comments = {column.name: column.comment for column in self._table.columns} if self._table else {}
        self.columns = [_column(field, casts.get(name), comments.get(name, "")) for name, field in self.fields.items()]

    def relation(self, *conditions: str) -> str:
        where = " AND ".join(filter(None, [self._filter, *conditions]))
        return f"{self._from} WHERE {where}" if where else self._from

    def select(self, what: str, *conditions: str) -> str:
        return self.whole(f"SELECT {what} FROM {self.relation(*conditions)}")

    def whole(self, statement: str) -> str:
        return self._with + statement

    def read_as_text(self, name: str) -> None:
        index = list(self.fields).index(name)
        self.columns[index] = _column(self.fields[name], "string", self.columns[index].comment)

    def check_freshness(self) -> None:
        self.session.check_freshness()

    def count(self, monitor: Monitor, conditions: Sequence[str] = ()) -> int:
        return int(self.session.ask(self.select(f"{self.session.count}(*) AS n", *conditions), monitor)[0][0])

    def fingerprint(self, name: str, arrives_as: pa.DataType) -> Computed:
        def compute(sent: Sent, values: Sent) -> pa.Array:
            return checksums.fingerprints(checksums.held_as(values[name], arrives_as))

        return Computed(compute)

    def gauge(self, expression: str) -> DatabaseGauge:
        name = expression.strip().strip('`"[]')
        if re.fullmatch(r"\w+", name) or name.lower() in map(str.lower, self.available):
            field = self._declared[find_column(name, self.available)]
            return DatabaseGauge(self, self.session.quote(field.name), field)
        value = f"({enclosable(expression, self.session.connector.dialect)})"
        [field] = self.session.describe(self.select(f"{value} AS c0", NEVER))
        return DatabaseGauge(self, value, replace(field, name=expression))

    def ranges(self, rows: int, monitor: Monitor) -> list[str]:
        if not self._table or not self.key or not can_measure(self._declared[self.key[0]]):
            raise Problem(NOT_FOR_CHUNKS)
        rows = max(rows, -(-(self.estimated_rows or 0) // MOST_CHUNKS))
        key, cuts = self.session.quote(self.key[0]), self.gauge(self.key[0]).every(rows, monitor)
        if not (cuts := cuts[:: len(cuts) // MOST_CHUNKS + 1]):
            return [ALWAYS]
        inner = [f"{key} >= {low} AND {key} < {high}" for low, high in pairwise(cuts)]
        # SQLite lets a key be NULL.
        return [f"({key} < {cuts[0]} OR {key} IS NULL)", *inner, f"{key} >= {cuts[-1]}"]

    def head(self, rows: int) -> pa.Table:
        def first_rows(what: str) -> str:
            return self.whole(self.session.first_rows(rows, what, self.relation()))

        blocks, shown = list(self.read(self.fields, {}, first_rows, SILENT)), {}
        for column in self.columns:
            parts = [sent[column.name] for sent in blocks] or [pa.nulls(0, pa.string())]
            sent = pa.concat_arrays([part.cast(pa.binary()) for part in parts])
            # A value that could not be copied is still shown.
            tried = (self._typed(column.name, sent, type) for type in (column.type, pa.string(), pa.binary()))
            shown[column.name] = next(values for values, is_bad in tried if not is_bad.true_count)
        return pa.table(shown)

    @contextmanager
    def streams(self, monitor: Monitor, reading: Reading = EVERYTHING) -> Iterator[list[Stream]]:
        with ExitStack() as stack:
            sessions, parts = self._readers(reading, monitor, stack)
            monitor.statement(self.select(self._items(self.fields, {})[0], *reading.conditions))
            waiting = deque(parts)
            yield [self._stream(session, drain(waiting), self.columns, reading, monitor) for session in sessions]

    def stream_of(self, columns: Sequence[str], monitor: Monitor) -> Stream:
        by_name = {column.name: column for column in self.columns}
        # A row whose key cannot be read was never copied.
        reading = Reading(on_bad_row=lambda reason, row: None)
        return self._stream(self.session, [""], [by_name[name] for name in columns], reading, monitor)

    def _readers(self, reading: Reading, monitor: Monitor, stack: ExitStack) -> tuple[list[Session], list[str]]:
        # An index finds the rows that a condition asks for, and each reader would search it again.
        rows = 0 if reading.conditions else self.estimated_rows or 0
        alone, connector = ([self.session], [""]), self.session.connector
        if (wanted := wanted_readers(self._selection, rows)) == 1:
            return alone
        parts = self.session.parts(self._table, wanted * PARTS_PER_READER) if self._table else []
        if not parts or _READS_THE_CLOCK.search(self._filter):
            reason = "the filter reads the clock" if parts else "several could not share this source"
            monitor.log(f"Using one reader, since {reason}.")
            return alone
        if (allowed := monitor.connections(connector, wanted)) < wanted:
            monitor.log(f"Using {allowed} reader(s), to keep within the Connection's limit.")
        sessions = [self.session]
        try:
            while len(sessions) < allowed and self._table:
                self.session.share_snapshot(other := stack.enter_context(connector.connect()), self._table)
                sessions.append(other)
        except Problem as problem:
            monitor.log(f"No more readers could share the snapshot: {problem.detail or problem.message}")
        if len(sessions) == 1:
            return alone
        monitor.log(f"{len(sessions)} readers share one snapshot, in {len(parts)} parts of the table.")
        return sessions, parts

    def _items(self, names: Iterable[str], more: Mapping[str, Field]) -> tuple[str, dict[str, Field]]:
        """`more` holds further fields, each under the SQL of its value."""
        own = {name: self._declared[name] for name in names if name not in self._selection.constants}
        for name, field in own.items():
            if not field.arrival.type:
                raise Problem(
                    f"Column “{name}” is {field.declared}, which HiveHub cannot copy exactly. "
                    "Convert it in a query, or leave it out."
                )
        items = [field.arrival.select.format(self.session.quote(name)) for name, field in own.items()]
        items += [field.arrival.select.format(value) for value, field in more.items()]
        fields = own | {f"\0{value}": field for value, field in more.items()}
        return ", ".join(f"{item} AS c{index}" for index, item in enumerate(items)), fields

    def read(
        self,
        names: Iterable[str],
        more: Mapping[str, Field],
        statement: Callable[[str], str],
        monitor: Monitor,
        session: Session | None = None,
    ) -> Iterator[Sent]:
        """Those columns as they were sent, and then masked. `statement` makes a SELECT of the list that it is given."""
        what, fields = self._items(names, more)
        for block in (session or self.session).blocks(statement(what), list(fields.values()), monitor):
            sent = dict(zip(fields, block, strict=True))
            sent |= {name: column_masks.apply(mask, sent[name]) for name, mask in self.masks.items() if name in sent}
            yield sent | {name: pa.repeat(text, len(block[0])) for name, text in self._selection.constants.items()}
            monitor.pace(self.session.connector, len(block[0]))

    def _stream(
        self, session: Session, parts: Iterable[str], columns: list[SourceColumn], reading: Reading, monitor: Monitor
    ) -> Stream:
        names, extras = [column.name for column in columns], reading.extras
        more = {value: field for extra in extras.values() for value, field in extra.needs.items()}
        for part in parts:

            def statement(what: str, part: str = part) -> str:
                return self.select(what, *reading.conditions, part)

            for as_sent in self.read(names, more, statement, monitor, session):
                sent, values = self._decoded(as_sent, columns, reading.on_bad_row)
                yield pa.record_batch(values | {name: extra.compute(sent, values) for name, extra in extras.items()})

    def _typed(self, name: str, sent: pa.Array, type: pa.DataType) -> tuple[pa.Array, pa.Array]:
        return typed(sent, type, self.fields[name].arrival.has_offset)

    def _decoded(self, sent: Sent, columns: list[SourceColumn], on_bad_row: BadRow | None) -> tuple[Sent, Sent]:
        """The good rows, as they were sent and as typed values."""
        values: Sent = {}
        for column in columns:
            values[column.name], is_bad = self._typed(column.name, sent[column.name], column.type)
            if is_bad.true_count:
                for row in pa.record_batch({c.name: sent[c.name] for c in columns}).filter(is_bad).to_pylist():
                    self._set_aside(column, row, on_bad_row)
                sent, values = ({k: v.filter(pc.invert(is_bad)) for k, v in each.items()} for each in (sent, values))
        return sent, values

    def _set_aside(self, column: SourceColumn, row: dict[str, Any], on_bad_row: BadRow | None) -> None:
        shown = {k: v.decode(errors="backslashreplace") if isinstance(v, bytes) else v for k, v in row.items()}
        name = column.name
        is_bytes = row[name] not in (shown[name], shown[name].encode())
        what = f"“{shown[name][:300]}”, which Hive's {hive_type(column.type)} cannot hold"
        reason = f"Column “{name}” holds {'bytes that are not valid text' if is_bytes else what}"
        if not on_bad_row:
            key = ", ".join(f"{part} = {shown[part]}" for part in self.key if part in row)
            raise Problem(
                f"{reason}{key and ', in the row with '}{key}. Correct the row, or copy the column as it is with "
                f"“cast: {{{name}: {'binary' if is_bytes else 'string'}}}”."
            )
        on_bad_row(reason, shown)


def _column(field: Field, cast: str | None, comment: str) -> SourceColumn:
    arrival = field.arrival
    if not arrival.type:
        # It is refused only when it is read, so that the wizard can offer to leave it out.
        return SourceColumn(field.name, field.declared, pa.string(), remark="Cannot be copied. Untick it.")
    column = SourceColumn(field.name, field.declared, arrival.type, arrival.longest_text, arrival.remark, comment)
    if cast == "string" and arrival.type != pa.binary():
        return replace(column, type=pa.string(), remark="Copied as text.")
    if cast == "binary" and arrival.type in (pa.string(), pa.binary()):
        return replace(column, type=pa.binary(), remark="Copied as bytes.")
    if cast:
        raise Problem(f"Column “{field.name}” is {field.declared}, which cannot be cast to {cast}. Remove the cast.")
    return column
