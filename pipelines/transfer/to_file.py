"""A transfer out of Hive into one file, which appears whole or not at all."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors import checksums
from connections.connectors.casting import convert
from connections.connectors.catalog import Column
from connections.connectors.errors import Problem
from connections.connectors.files import writing
from connections.connectors.files.options import FileOptions, FileSelection
from connections.connectors.hive import types
from connections.connectors.monitor import Monitor
from connections.connectors.storage import paths
from connections.connectors.storage.base import Storage
from pipelines.transfer import hive_rows, sink
from pipelines.transfer.comparing import Comparison, Pair, compare
from pipelines.transfer.hive_rows import HiveRows
from pipelines.transfer.supervisor import Counts, Reporter

ROW_GROUP_BYTES = 32 << 20


@dataclass(frozen=True)
class FileExport(HiveRows):
    storage: Storage
    path: str
    style: writing.Style

    def secrets(self) -> list[str]:
        return self.hive.secrets() + self.storage.secrets()

    @property
    def format(self) -> str:
        return self.style.format_for(self.path)

    def exists(self) -> bool:
        return any(entry.path == self.path for entry in paths.find(self.storage, paths.escaped(self.path)))

    def schema_of(self, columns: list[Column]) -> pa.Schema:
        """Arrays, maps and structs are the JSON that Hive makes of them."""
        return pa.schema(
            (column.name, types.arrow_type(column.type) or pa.string()) for column in self.renamed(columns)
        )


def export_file(request: FileExport, reporter: Reporter) -> None:
    reporter.phase("planning")
    request.storage.check_writable()
    format = request.format
    with (
        request.hive.borrow() as session,
        session.stream(query := request.query(session), reporter) as (columns, pages),
    ):
        reading = _Reading(request, columns, reporter)
        reporter.phase("copying")
        with request.storage.publishing(request.path) as file, closing(reading.batches(pages)) as batches:
            if format == "parquet":
                typed = (_typed(batch, reading.schema) for batch in batches)
                stored = writing.write_parquet(file, reading.schema, sink.row_groups(typed, ROW_GROUP_BYTES))
            else:
                stored = writing.write_csv(file, request.path, request.style, reading.schema, batches)
            reporter.phase("verifying")
            reporter.count(Counts(None, reading.rows, reading.rows, stored))
            _check(request, reading.rows, stored)
            if request.verifies_fully:
                hive_rows.verify([stored, *reading.sums], reading.summed, query, "the file", session, reporter)
            reporter.phase("publishing")
            reporter.check_now()
    reporter.log(f"Wrote {stored:,} row(s) to {request.path} in {request.storage.described}.")


def _check(request: FileExport, read: int, stored: int) -> None:
    if stored != read:
        raise Problem(f"{read:,} rows were read, but the file would hold {stored:,}. It was not written. Try again.")
    if not read and not request.allow_empty and request.exists():
        raise Problem(
            f"The source has no rows, so {request.path} was left as it is. If it should be emptied, set “allow_empty” "
            "on the Step."
        )


class _Reading:
    def __init__(self, request: FileExport, columns: list[Column], reporter: Reporter) -> None:
        self._columns, self._reporter = columns, reporter
        self.schema, self.rows = request.schema_of(columns), 0
        self.summed = [column for column in columns if request.verifies_fully and types.arrow_type(column.type)]
        self.sums = [0] * len(self.summed)

    def batches(self, pages: Iterator[list[pa.Array]]) -> Generator[pa.RecordBatch]:
        """Hive is asked for the next page while this one is written."""
        self._reporter.count(Counts(None, 0, 0))
        with ThreadPoolExecutor(1, "reader") as thread:
            coming = thread.submit(next, pages, None)
            while page := coming.result():
                coming = thread.submit(next, pages, None)
                self._add_up(page)
                yield pa.record_batch(page, self.schema.names)
                self.rows += len(page[0])
                self._reporter.count(Counts(None, self.rows, self.rows))

    def _add_up(self, page: list[pa.Array]) -> None:
        for index, column in enumerate(self.summed):
            values, type = page[self._columns.index(column)], types.arrow_type(column.type)
            values = convert(values, type)[0] if pa.types.is_decimal(type) else values
            self.sums[index] += pc.sum(checksums.fingerprints(values)).as_py()


def _typed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    columns = []
    for field, values in zip(schema, batch.columns, strict=True):
        converted, changed = convert(values, field.type)
        if changed.true_count:
            raise Problem(
                f"Column “{field.name}” holds “{values.filter(changed)[0]}”, which Parquet "
                "cannot hold. No file was written. Cast the column to STRING in a query."
            )
        columns.append(converted)
    return pa.record_batch(columns, schema=schema)


def audit_file(monitor: Monitor, request: FileExport) -> Comparison:
    style, is_csv = request.style, request.format == "csv"
    with request.hive.borrow() as session:
        with session.stream(query := request.query(session), monitor) as (columns, _):
            schema = request.schema_of(columns)
        declared = {field.name: types.hive_type(field.type) for field in schema}
        options = FileOptions(
            request.format,
            style.delimiter_for(request.path),
            style.header,
            null_text=style.null_text,
            decimal_mark=".",
            types=declared,
        )
        # CSV holds bytes as Base64, which has another fingerprint.
        in_hive = {
            name: column
            for name, column in zip(schema.names, columns, strict=True)
            if types.arrow_type(column.type) and not (is_csv and column.type == "binary")
        }
        selection = FileSelection(columns=list(in_hive), pattern=paths.escaped(request.path), options=options)
        opener = partial(request.storage.open_source, selection)
        with opener() as source:
            pairs = list(map(Pair, source.columns, in_hive.values(), strict=True))
        return compare([opener], "the file", pairs, [], f"({query}\n) h", [], session, monitor)
