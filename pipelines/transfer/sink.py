"""Writes one reader's batches as Parquet files, a row group at a time."""

from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from connections.connectors.hive import parquet
from pipelines.transfer.staging import Staging

DICTIONARY_TRIAL_ROWS = 2000


def row_groups(batches: Iterable[pa.RecordBatch], schema: pa.Schema, group_bytes: int) -> Iterator[pa.Table]:
    """Gather batches into tables with the target's names and types."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        held.append(batch)
        size += batch.get_total_buffer_size()
        if size >= group_bytes:
            yield _conform(held, schema)
            held, size = [], 0
    if held:
        yield _conform(held, schema)


def _conform(batches: list[pa.RecordBatch], schema: pa.Schema) -> pa.Table:
    table = pa.Table.from_batches(batches).rename_columns(schema.names)
    return table if table.schema == schema else table.cast(schema)


def write_files(
    groups: Iterator[pa.Table], staging: Staging, hive_version: int, on_written: Callable[[int], None]
) -> None:
    group = next(groups, None)
    while group is not None:
        with (
            staging.create() as file,
            parquet.open_writer(file, group.schema, hive_version, _repetitive(group)) as writer,
        ):
            while group is not None and file.tell() < staging.file_bytes:
                writer.write_table(group, row_group_size=len(group))
                on_written(len(group))
                group = None  # freed before the next one is gathered
                group = next(groups, None)


def _repetitive(group: pa.Table) -> list[str]:
    """Elsewhere, building a dictionary costs more time than it saves."""
    trial = group.slice(0, DICTIONARY_TRIAL_ROWS)
    return [
        name
        for name, column in zip(trial.column_names, trial.columns, strict=True)
        if column.type != pa.bool_() and pc.count_distinct(column).as_py() * 10 <= len(trial)
    ]
