"""The files that fit a pattern, as the source of a transfer."""

import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from connections.connectors import checksums
from connections.connectors.casting import convert
from connections.connectors.errors import Problem, Transient
from connections.connectors.files.columns import Sampled, check_header, column_of
from connections.connectors.files.delimited import DelimitedReader
from connections.connectors.files.gauge import FileGauge
from connections.connectors.files.json_lines import JsonLinesReader
from connections.connectors.files.options import LINE, PLACE, FileSelection, folded, format_of
from connections.connectors.files.parquet import ParquetReader
from connections.connectors.files.pieces import Flaw, Parsing, Piece, Reader
from connections.connectors.files.rows import Rows, Shape
from connections.connectors.files.stored import StoredFile
from connections.connectors.hive import types
from connections.connectors.monitor import SILENT, Monitor
from connections.connectors.source import (
    EVERYTHING,
    MOST_READERS_BY_DEFAULT,
    BadRow,
    Extra,
    Reading,
    Selection,
    SourceColumn,
    Stream,
    chosen_columns,
    find_column,
)
from connections.connectors.storage import paths
from connections.connectors.storage.base import Storage

if TYPE_CHECKING:
    from connections.connectors.files.conditions import Condition

READERS: dict[str, Callable[..., Reader]] = {"csv": DelimitedReader, "jsonl": JsonLinesReader, "parquet": ParquetReader}
SMALL_BYTES = 4 << 20
LOGGED_FILES = 200
Job = Callable[[], Rows]


class FileSource:
    key: list[str] = []
    comment = ""
    estimated_rows: int | None = None

    def __init__(self, storage: Storage, selection: Selection) -> None:
        assert isinstance(selection, FileSelection)
        self._storage, self._selection, self._options = storage, selection, selection.options
        if not (entries := selection.only or paths.find(storage, selection.pattern)):
            raise Problem(
                f"No file in {storage.described} fits {selection.pattern}. Check the pattern and its letter case, "
                "or wait for the file with a “wait_for_file” Step."
            )
        self.files = [StoredFile(storage, entry, self._options.encoding) for entry in entries]
        self.zero_dates = Counter[str]()
        self._filter = [selection.where] if selection.where else []
        self._first = next((s for s in map(self._sampled, self.files) if s.reader.names), None)
        self._names = self._find_names()
        self._chosen = chosen_columns(selection, self._names)
        self._masks = {find_column(name, self._names): mask for name, mask in selection.mask.items()}
        declared = {folded(name): types.arrow_type(type) for name, type in self._options.types.items()}
        self._wanted = {name: type for name in self._names if (type := declared.get(folded(name)))}
        self._wanted |= {find_column(name, self._names): types.arrow_type(t) for name, t in selection.cast.items()}
        self._typed: dict[str, SourceColumn] = {}
        self._decide(self._names)

    def _sampled(self, file: StoredFile) -> Sampled:
        return Sampled(
            file.path, READERS[format_of(file.path, self._options.format)](file, self._options), self._options
        )

    def _find_names(self) -> list[str]:
        declared = list(self._options.types)
        if not self._first:
            if not declared:
                raise Problem(f"{self.files[0].path} is empty, so its columns are unknown. Declare them under “types”.")
            return declared
        self._check_declared(self._first)
        written = self._first.reader.names or []
        keys = set(map(folded, written))
        return written + [name for name in declared if folded(name) not in keys]

    def _check_declared(self, file: Sampled) -> None:
        declared = list(self._options.types)
        known = [*declared, *self._selection.leave_out] if self._options.check_header else None
        check_header(file.path, file.reader, declared, known, "“types”")

    def _decide(self, names: Iterable[str]) -> None:
        for name in names:
            type = self._wanted.get(name)
            self._typed[name] = self._first.column(name, type) if self._first else column_of(name, type)
        self.available = {name: column.source_type for name, column in self._typed.items()}
        # A remark may quote a value.
        masked = {
            name: column_of(name, self._typed[name].type if mask == "blank" else pa.string())
            for name, mask in self._masks.items()
        }
        self.columns = [masked.get(name, self._typed[name]) for name in self._chosen]

    @property
    def proposed(self) -> list[str]:
        """The columns whose types only the first rows vouch for."""
        return [] if self.has_own_types else [name for name in self._chosen if name not in self._wanted]

    @property
    def has_own_types(self) -> bool:
        return bool(self._first and self._first.reader.types)

    @property
    def remark(self) -> str:
        return self._first.reader.remark if self._first else ""

    def expect(self, known: Mapping[str, pa.DataType]) -> None:
        """Columns that nobody declared take those types, in place of proposed ones."""
        for name in set(self.proposed) & set(known) - set(self._masks):
            # More decimals than before are a change of the source, for which the table is widened.
            is_number = pa.types.is_integer(known[name]) or pa.types.is_decimal(known[name])
            if not is_number or getattr(self._typed[name].type, "scale", 0) <= getattr(known[name], "scale", 0):
                self._wanted[name] = known[name]
        self._decide(self._wanted)

    def read_as_text(self, name: str) -> None:
        self._wanted[name] = pa.string()
        self._decide([name])

    def check_freshness(self) -> None:
        pass

    def fingerprint(self, name: str, arrives_as: pa.DataType) -> Extra:
        return lambda rows: checksums.fingerprints(convert(rows.column(name), arrives_as)[0])

    def file_order(self, rows: Rows) -> pa.Array:
        return pa.array(np.full(len(rows), rows.file_number))

    def gauge(self, expression: str) -> FileGauge:
        name = find_column(expression.strip().strip("`"), self._names)
        return FileGauge(self, name, self._typed[name].type)

    def ranges(self, rows: int, monitor: Monitor) -> list[str]:
        raise Problem("Chunks are for a database's tables. Remove “chunk_rows”.")

    def head(self, rows: int) -> pa.Table:
        schema = pa.schema((column.name, column.type) for column in self.columns)
        with closing(self._jobs(SILENT)) as jobs:
            first = next((some for job in jobs if len(some := job()) or some.is_flawed), None)
        if first is None:
            return schema.empty_table()
        return pa.Table.from_batches(
            [self._batch(first, self._values(self._chosen), self._conditions([]), None)[:rows]]
        )

    def count(self, monitor: Monitor, conditions: Sequence[str] = ()) -> int:
        unreadable = list[str]()
        batches = self.scan(self._values(self._chosen), monitor, conditions, lambda reason, row: unreadable.append(""))
        return sum(map(len, batches)) + len(unreadable)

    def stream_of(self, columns: Sequence[str], monitor: Monitor) -> Stream:
        return self.scan(self._values(columns), monitor)

    def scan(
        self,
        values: Mapping[str, Extra],
        monitor: Monitor,
        conditions: Sequence[str] = (),
        on_bad_row: BadRow = lambda reason, row: None,
    ) -> Stream:
        """Without the rows that cannot be read, which the transfer itself reports."""
        checks = self._conditions(conditions)
        with closing(self._jobs(monitor)) as jobs:
            yield from (self._batch(job(), values, checks, on_bad_row) for job in jobs)
        self._check_unchanged(monitor)

    @contextmanager
    def streams(self, monitor: Monitor, reading: Reading = EVERYTHING) -> Iterator[list[Stream]]:
        values = {**self._values(self._chosen), **reading.extras, LINE: lambda rows: pa.array(rows.lines)}
        conditions, turn, size = self._conditions(reading.conditions), threading.Lock(), 0
        for number, file in enumerate(self.files):
            size += file.entry.size
            if number < LOGGED_FILES:
                monitor.log(f"Reading {file.path}, {file.entry.size:,} bytes.")
        if len(self.files) > LOGGED_FILES:
            monitor.log(f"Reading {len(self.files) - LOGGED_FILES:,} more.")

        def stream() -> Stream:
            while True:
                with turn:
                    job = next(jobs, None)
                if not job:
                    return
                rows = job()
                yield self._batch(rows, values, conditions, reading.on_bad_row).replace_schema_metadata(
                    {PLACE: rows.place}
                )

        usual = 1 if size < SMALL_BYTES else min(os.cpu_count() or 1, MOST_READERS_BY_DEFAULT)
        with closing(self._jobs(monitor)) as jobs:
            yield [stream() for _ in range(self._selection.readers or usual)]
        self._check_unchanged(monitor)

    def _values(self, names: Sequence[str]) -> dict[str, Extra]:
        return {name: partial(Rows.column, name=name) for name in names}

    def _conditions(self, more: Sequence[str]) -> list[Condition]:
        return list(map(self.condition, [*self._filter, *more]))

    def condition(self, sql: str) -> Condition:
        # Only now, since its parser is large.
        from connections.connectors.files.conditions import Condition

        return Condition(sql)

    def _batch(
        self, rows: Rows, values: Mapping[str, Extra], conditions: list[Condition], on_bad_row: BadRow | None
    ) -> pa.RecordBatch:
        for condition in conditions:
            rows.keep(condition(rows.unmasked, len(rows)))
        return rows.batch({name: value(rows) for name, value in values.items()}, on_bad_row)

    def _jobs(self, monitor: Monitor) -> Generator[Job]:
        """Taken one at a time, and then worked on side by side."""
        column_types = {name: column.type for name, column in self._typed.items()}
        for number, file in enumerate(self.files):
            sampled = self._first if self._first and self._first.path == file.path else self._sampled(file)
            if not self._first or not sampled.reader.names:
                continue
            self._check_declared(sampled)
            known = (
                None
                if self._selection.columns or sampled.reader.is_sparse
                else [*self._names, *self._selection.leave_out]
            )
            check_header(file.path, sampled.reader, self._chosen, known, self._first.path)
            shape, place = Shape(column_types, self._masks, sampled.habits), f"{file.path}, {sampled.reader.unit}"
            with closing(sampled.reader.pieces()) as pieces:
                for parse in pieces:
                    monitor.check()
                    yield partial(self._rows, parse, shape, place, number)

    def _rows(self, parse: Parsing, shape: Shape, place: str, number: int) -> Rows:
        piece = parse()
        return Rows(piece if self._selection.columns else self._without_strangers(piece), shape, place, number)

    def _without_strangers(self, piece: Piece) -> Piece:
        """A key of JSON that first comes late has no column to go to."""
        is_known = np.ones(len(piece.lines), bool)
        for key in piece.columns.keys() - set(map(folded, [*self._names, *self._selection.leave_out])):
            has_it = piece.columns[key].is_valid().to_numpy(zero_copy_only=False) & is_known
            what = f"column “{key}” is not among those of the first rows. Add it to “types”."
            piece.flaws += [Flaw(int(line), what) for line in piece.lines[has_it]]
            is_known &= ~has_it
        if is_known.all():
            return piece
        columns = {key: values.filter(is_known) for key, values in piece.columns.items()}
        return replace(piece, columns=columns, lines=piece.lines[is_known])

    def _check_unchanged(self, monitor: Monitor) -> None:
        now = set(paths.find(self._storage, self._selection.pattern, monitor))
        if changed := next((file.path for file in self.files if file.entry not in now), ""):
            raise Transient(
                f"{changed} changed while it was being read. Nothing was published. Try again once it is whole."
            )
